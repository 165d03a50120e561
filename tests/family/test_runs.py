"""What all three recipes owe the run layer."""

import json
import signal
import subprocess
import sys

import pytest

from econ_baselines import cli, load_policy, load_recipe, recipes_available, train
from econ_envs import parallel_env
from family.tiny import TINY, learner_of
from runs.toy import lines, result
from training.small import advance, differences

SHARED = {"batch_size": 8, "lr": 0.01, "num_epochs": 8, "num_episodes_between_training": 2}
TEAMS = {"stack_size": 2, "discount_factor": 0.5, "exploration_type": "e-greedy", "loss_type": "huber"}
E_GREEDY = {"e_greedy_value": 0.6, "epsilon_steps": 20}
KEYS = {
    "two_level": SHARED | TEAMS | E_GREEDY | {"beta_entropy": 0.5},
    "dqn_dropout": SHARED | TEAMS | E_GREEDY | {"loss_type": "mean squared error"},
    "sac_planner": SHARED | {"sac_alpha": 1.5},
}
every_recipe = pytest.mark.parametrize("name", TINY)


def weights(name, **settings):
    learner = learner_of(name, total_steps=48 if name == "sac_planner" else 60, **settings)
    advance(learner)
    return b"".join(array.tobytes() for key, array in learner.state().items() if "weights/" in key)


def test_the_recipes_are_listed_and_load_without_torch():
    assert set(TINY) <= set(recipes_available())
    script = (
        f"import sys, econ_baselines as e; [*map(e.load_recipe, {list(TINY)})]; print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@every_recipe
def test_a_stopped_run_ends_as_an_unbroken_one_and_evaluates(name, capsys):
    whole = train(name, "whole", settings=TINY[name]).folder
    steps = [line["steps"] for line in lines(whole) if line["kind"] == "training"]

    def stop(step, total):
        if step == steps[8]:
            signal.raise_signal(signal.SIGTERM)

    assert len(lines(train(name, "broken", settings=TINY[name], on_round=stop).folder)) < len(lines(whole))
    assert result(train(None, "broken", resume=True).folder) == result(whole)
    capsys.readouterr()
    with pytest.raises(SystemExit) as exit:
        cli.main(["evaluate", "whole", "--json", "--worlds", "2"])
    assert not exit.value.code
    assert json.loads(capsys.readouterr().out)["score"] >= 0

    policy = load_policy(whole)
    env = parallel_env(policy.recipe.scenario, **policy.recipe.env)
    seen, _ = env.reset(seed=0)
    while env.agents:
        seen, *_ = env.step({agent: policy(agent, seen[agent]) for agent in env.agents})
    assert env.batch.metrics()["masked_actions"] == 0


@pytest.mark.slow
@every_recipe
def test_state_is_all_there_is_after_every_round(name):
    extra = {} if name == "sac_planner" else {"stack_size": 2}
    unbroken, resumed = learner_of(name, **extra), learner_of(name, **extra)
    while unbroken.steps < unbroken.total_steps:
        state, resumed = resumed.state(), learner_of(name, **extra)
        resumed.load_state(state)
        assert advance(resumed, 1) == advance(unbroken, 1)
    assert not differences(resumed.state(), unbroken.state())


@pytest.mark.slow
@every_recipe
def test_every_deepracer_key_has_an_effect(name):
    plain = weights(name)
    assert weights(name) == plain != weights(name, seed=1)
    for key, value in KEYS[name].items():
        base = {"exploration_type": "e-greedy", "epsilon_steps": 40} if key in E_GREEDY else {}
        assert weights(name, **base | {key: value}) != (weights(name, **base) if base else plain), key


@pytest.mark.parametrize(
    ("name", "unused"),
    [("two_level", "sac_alpha"), ("dqn_dropout", "beta_entropy"), ("sac_planner", "discount_factor")],
)
def test_a_key_that_has_no_use_warns(name, unused, caplog):
    load_recipe(name, settings={unused: 0.5})
    assert caplog.messages == [f"{unused} has no effect: {name} has no use for it"]


@every_recipe
def test_an_episode_budget_shortens_the_run(name):
    folder = train(name, "run", settings=TINY[name] | {"term_cond_max_episodes": 4}).folder
    last = lines(folder)[-1]
    assert (last["kind"], last["episodes"]) == ("evaluation", 4)
    assert last["score"] is not None
