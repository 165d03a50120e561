"""TextEnv: what it says, and how it reads replies."""

import pickle
import re
import runpy
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo.test import parallel_api_test
from pettingzoo.utils import BaseParallelWrapper, aec_to_parallel

import econ_envs
from econ_envs import Component, one_step_economy_v0, parallel_env
from econ_envs.adapters import RoleView, TextEnv
from econ_envs.adapters._descriptions import _abridged
from econ_envs.adapters._replies import ReplyReader, Unreadable

SCENARIOS = [name for name in econ_envs.__all__ if name.endswith("_v0")]
ROLES = {
    "hours": ("one_step_economy_v0", "worker"),
    "tax": ("one_step_economy_v0", "planner"),
    "builder": ("gather_trade_build_v0", "worker"),
    "commons": ("commons_v0", "planner"),
    "household": ("savings_v0", "household"),
    "employee": ("labor_market_v0", "worker"),
}


@cache
def reader_of(scenario, role):
    return TextEnv(parallel_env(scenario))._readers[role]


def named(reader, reply):
    return "; ".join(names[k] for names, k in zip(reader.heads, reader.read(reply), strict=True) if k)


@pytest.mark.parametrize(
    ("who", "reply", "action"),
    [
        *(
            ("hours", reply, "work 40 h")
            for reply in [
                "work 40 h",
                "40",
                " 40.\n",
                "**Work 40h**",
                "I'll be working for about 40 hours.",
                "I choose 40 hours",
                '```json\n{"action": "work",\n "hours": 40}\n```',
                "My wage is 5.2 and the rate is 22%. Doing nothing earns nothing, so I work 40 h.",
                "If I work 10 h I get 52, and if I work 90 h I lose.\n\n**Action:** work 40 h",
                "Action: work 40 h\nReason: to work 150 h is impossible, and to work 90 h is tiring.",
                "<think>Action: work 9 h? No.</think>work 40 h",
                "The answer is 40",
                "Rather than work 100 h, I work 40 h",
                "Action: work 10 h\nOn second thoughts...\nFinal answer: work 40 h",
            ]
        ),
        ("hours", "I do nothing.", ""),
        ("builder", "Action: nothing\nTo build is too costly.", ""),
        ("builder", "I'd like to buy some wood at a price of 3.", "buy Wood at 3"),
        ("builder", "MOVE_LEFT", "move left"),
        ("builder", "I can't build yet, so I'm moving up", "move up"),
        ("builder", "Build a house!", "build"),
        ("employee", "I will work for firm 1", "work at firm 1"),
        ("tax", "Bracket 0: 10%\nBracket 6: .35", "bracket 0 at 0.1; bracket 6 at 0.35"),
        (
            "tax",
            "Action: bracket 1 at 0.20\nAction: bracket 2 at 55 percent",
            "bracket 1 at 0.2; bracket 2 at 0.55",
        ),
        ("tax", "bracket 0: nothing, and bracket 1 at 1", "bracket 1 at 1"),
        (
            "tax",
            '{"rates": [0,0.1,0.2,0.3,0.4,0.5,0.6]}',
            "; ".join(f"bracket {k} at {k / 10:g}" for k in range(7)),
        ),
        ("commons", "Set the fee to 30% and a quota of 4.", "fee at 0.3; quota of 4"),
        ("commons", "Action:\n1. fee at 0\n2. quota lifted", "fee at 0; quota lifted"),
        ("household", "I work 1.5 hours and save 20% of my coin", "work 1.5 h; save 0.2"),
    ],
)
def test_it_reads_replies_as_models_write_them(who, reply, action):
    assert named(reader_of(*ROLES[who]), reply) == action


@pytest.mark.parametrize(
    ("who", "reply", "reason"),
    [
        ("hours", "", "names no action"),
        ("hours", "Worker 3 has a low wage", "names no action"),
        ("hours", "There are 7 brackets.", "names no action"),
        ("hours", "I should work. 3 things matter", "names no action"),
        ("hours", "To work 10 h is too little.\nAction: dance", "names no action"),
        ("hours", "<think>I could work 10 h", "names no action"),
        ("hours", "work 10 h or work 20 h", "both 'work 10 h' and 'work 20 h'"),
        ("hours", "Action: nothing, work 1 h, work 2 h, ..., work 100 h", "both"),
        ("hours", "work 40.5 h", "no action 'work 40.5'"),
        ("hours", "work -4 h", "no action 'work -4'"),
        ("hours", "work 1,000 hours", "no action 'work 1000'"),
        ("hours", "work " + "9" * 5000, "no action"),
        ("hours", "work 4 h" + " " * 20_000, "longer than 20,000"),
        ("builder", "I will not build.", "names no action"),
        ("builder", "3", "names no action"),
        ("builder", "Wait, I have nothing to go on.", "names no action"),
        ("builder", "buy stones at 3 or 4", "both 'buy Stone at 3' and 'buy Stone at 4'"),
        ("tax", "brackets 0 to 1 at 20%", "names no action"),
        ("builder", "build; move up", "both 'build' and 'move up'"),
        ("tax", "bracket 0 at 0.1; bracket 1 at 20", "no action 'bracket 1 20'"),
        ("tax", "0.1, 0.2", "names no action"),
    ],
    ids=lambda value: value[:30],
)
def test_it_never_guesses(who, reply, reason):
    with pytest.raises(Unreadable, match=reason):
        reader_of(*ROLES[who]).read(reply)


def test_names_that_differ_only_in_signs_are_read_exactly_or_not_at_all():
    reader = ReplyReader([["nothing", "bid +", "bid -", "do not sell", "+"]])
    assert [reader.read(name) for name in reader.heads[0]] == [[0], [1], [2], [3], [4]]
    with pytest.raises(Unreadable, match="both"):
        reader.read("I bid")


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_action_is_read_in_a_sentence(scenario):
    for role in econ_envs.make_batch(scenario).roles:
        reader = reader_of(scenario, role)
        for name in (name for names in reader.heads for name in names[1:]):
            assert named(reader, f"My choice is this: {name.upper()}.") == name


@pytest.mark.parametrize("multi_action", [False, True])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_replies_play_the_same_episode_as_numbers(scenario, multi_action):
    small = {"n_workers": 4} if "one_step" in scenario else {"max_cycles": 4}
    settings = {
        "multi_action": multi_action or "savings" in scenario,
        "planner_multi_action": not multi_action,
    } | small
    env, plain = TextEnv(parallel_env(scenario, **settings)), parallel_env(scenario, **settings)
    (prompts, _), (seen, _) = env.reset(seed=0), plain.reset(seed=0)
    while env.agents:
        actions, replies = {}, {}
        for agent in env.agents:
            assert env.observation_space(agent).contains(prompts[agent])
            plain.action_space(agent).seed(len(actions))
            actions[agent] = plain.action_space(agent).sample(seen[agent]["action_mask"])
            starts = np.cumsum([0, *getattr(plain.action_space(agent), "nvec", [0])[:-1]])
            replies[agent] = "Action: " + "; ".join(
                plain.action_names(agent)[k] for k in starts + actions[agent]
            )
        (prompts, ours, *_), (seen, theirs, *_) = env.step(replies), plain.step(actions)
        assert ours == theirs and np.array_equal(env.state(), plain.state())
    assert not env.invalid_replies


def test_it_passes_pettingzoos_test_and_pickles():
    env = TextEnv(parallel_env("one_step_economy_v0", n_workers=2, observation="flat"))
    parallel_api_test(pickle.loads(pickle.dumps(env)), 3)
    assert all(
        isinstance(each, spaces.Text)
        for each in [*env.observation_spaces.values(), *env.action_spaces.values()]
    )


def test_a_bad_reply_is_a_counted_no_op_with_its_reason():
    env = TextEnv(parallel_env("one_step_economy_v0", n_workers=3))
    _, infos = env.reset(seed=0)
    assert infos["planner_0"]["has_choice"] and not infos["worker_0"]["has_choice"]
    prompts, *_, infos = env.step({"worker_0": "work 5 h", "planner_0": "bracket 0 at 0.5; bracket 1 at 7"})
    assert (
        infos["worker_0"]["reply_error"] == "'work 5 h' was not legal"
        and "reply_error" not in infos["worker_1"]
    )
    assert "did nothing, because there is no action 'bracket 1 7'" in prompts["planner_0"]
    assert "curr_rates = all 0" in prompts["worker_0"]
    *_, infos = env.step({"worker_0": "¿qué?", "worker_1": "work 5 h"})
    assert env.batch.agent_metrics()["labor"].tolist() == [[0, 5, 0]]
    assert env.invalid_replies == {"worker_0": 2, "planner_0": 1}
    assert infos["worker_2"]["episode_metrics"]["invalid_replies"] == 3
    env.reset()
    assert not env.invalid_replies


def test_the_list_of_actions_is_shortened_only_over_even_runs():
    names = [f"bid {price}" for price in (*range(8), *range(9, 16), 20)]
    assert _abridged(names) == "bid 0, bid 1, ..., bid 7, bid 9, bid 10, ..., bid 15, bid 20"


def test_a_prompt_has_the_rules_the_observation_and_the_legal_actions():
    env = TextEnv(parallel_env("one_step_economy_v0", n_workers=2, tax=[0.25] * 7), repeat_rules=False)
    first, second = env.reset()[0]["worker_1"], env.step({})[0]["worker_1"]
    assert first.startswith(env.rules("worker_1")) and "labor_cost=0.06" in first and "9.7, 39.475" in first
    assert "eta=" not in first and "labor_cost" not in second
    wage = one_step_economy_v0.Solver(env.batch.settings).wages[1]
    assert f"Wage, divided by the highest possible: SimpleLabor-skill = {wage / 10:.4g}\n" in second
    assert "curr_rates = all 0.25" in second and "nothing, work 1 h, work 2 h, ..., work 100 h" in second
    assert env.legal_actions("worker_1") == [env.action_names("worker")]


@pytest.mark.parametrize("observation", ["structured", "flat"])
def test_the_map_is_drawn_around_the_agent(observation):
    settings = {"layout": {"rows": ["W@...", "..S..", "....."]}, "vision": {"radius": 2}, "n_workers": 2}
    env = TextEnv(
        parallel_env(
            "gather_trade_build_v0",
            observation=observation,
            start="random",
            regrowth={"probability": 0},
            **settings,
        )
    )
    env.reset(seed=0)
    world = env.world
    for agent, cell in ("worker_0", (0, 4)), ("worker_1", (2, 2)), ("worker_0", (1, 1)):
        world.move(agent, *cell)
    world.place("House", 1, 0, owner="worker_0")
    world.place("House", 2, 0, owner="worker_1")
    prompt = env.step({})[0]["worker_0"]
    assert "\n# # # # #\n# W A . .\n# h @ S .\n# H . & .\n# # # # #\n" in prompt
    assert "S Stone, W Wood, H House, h your House, A Water, # off the map, & another agent, @ you" in prompt


class Singing(Component):
    """Agents may sing, for no reward. It comes after `Utility`."""

    def setup(self, world):
        self.choice, self.allowed = world.mobile.head("sing", ["doucement", "à tue-tête"])
        self.sees = world.mobile.field("last", "Dernière chanson")

    def observe(self):
        self.allowed[:], self.sees[:] = 1, self.choice


def test_it_describes_a_users_own_component():
    class Choir(one_step_economy_v0.Settings):
        """Workers who sing."""

        def economy(self):
            return super().economy().adding(components=[Singing()])

    env = TextEnv(parallel_env(Choir, n_workers=2))
    env.reset()
    prompt = env.step({"worker_0": "I sing à tue-tête!"})[0]["worker_0"]
    assert "Workers who sing." in prompt and "- Singing: Agents may sing, for no reward.\n" in prompt
    assert "Dernière chanson: Singing-last = 2" in prompt and env.observation_space("worker_0").contains(
        prompt
    )


def test_it_follows_newcomers():
    env = TextEnv(parallel_env("migration_v0", max_cycles=120, observation="compact"), repeat_rules=False)
    known = set(env.reset(seed=1)[0])
    founders = len(known)
    while env.agents:
        prompts = env.step(dict.fromkeys(env.agents, "nothing"))[0]
        assert {agent for agent in prompts if prompts[agent].startswith("You are")} == prompts.keys() - known
        known |= prompts.keys()
    assert len(known) > founders and not env.invalid_replies


class Blind(BaseParallelWrapper):
    def reset(self, seed=None, options=None):
        observations, infos = self.env.reset(seed, options)
        return {agent: 0 * seen for agent, seen in observations.items()}, infos


def test_it_sees_through_views_and_wrappers_and_says_what_they_show():
    settings = {"n_workers": 2, "observation": "flat"}
    view = TextEnv(Blind(RoleView(parallel_env("one_step_economy_v0", **settings), "worker")))
    prompts, infos = view.reset()
    assert list(prompts) == ["worker_0", "worker_1"] and "skill = 0\n" in prompts["worker_1"]
    assert "action_mask" not in infos["worker_1"]
    assert TextEnv(aec_to_parallel(econ_envs.env("one_step_economy_v0", **settings))).reset()[0]


def test_bad_input_is_refused():
    class Narrow(BaseParallelWrapper):
        def action_space(self, agent):
            return spaces.Discrete(2)

    economy = parallel_env("one_step_economy_v0", n_workers=2)
    with pytest.raises(ValueError, match="changed the action_space"):
        TextEnv(Narrow(economy))
    with pytest.raises(TypeError, match="not a AecEconomy"):
        TextEnv(econ_envs.env("one_step_economy_v0"))
    env = TextEnv(economy)
    with pytest.raises(ValueError, match=r"call reset\(\)"):
        env.step({})
    env.reset()
    with pytest.raises(TypeError, match="worker_0 must be text"):
        env.step({"worker_0": 3})
    with pytest.raises(ValueError, match="did you mean 'worker_0'"):
        env.step({"wroker_0": "nothing"})


def test_the_example_scores_exact_regret():
    play = runpy.run_path(str(Path(__file__).parents[2] / "examples/language_model.py"))["play"]
    best = one_step_economy_v0.Solver(n_workers=20, tax="us_federal").best_response(None)
    assert play(lambda prompt: f"{best[int(re.findall(r'[0-9]+', prompt)[0])]} hours") == {
        "regret": 0,
        "invalid_replies": 0,
    }
    assert play(lambda prompt: "Hello!") == {"regret": 1, "invalid_replies": 20}
