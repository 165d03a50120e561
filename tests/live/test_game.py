"""Turns, real time and results, on a clock that the tests move."""

import numpy as np
import pytest

import econ_envs
from econ_baselines._live import views
from econ_baselines._live.game import GRACE, SHORTEST_TURN, Game
from econ_baselines._live.results import Results
from econ_baselines.commands._episodes import start
from econ_baselines.commands.serve import _scripted
from econ_envs.recording import record
from live.serving import idle, new_game

SCENARIOS = [name for name in econ_envs.__all__ if name.endswith("_v0")]
BID = 2  # buy Stone at 0, which the policy does
OTHER_BID = 24  # buy Wood at 0


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def bidding(observations):
    return {"worker": np.full((1, 4), BID)}


@pytest.fixture
def clock():
    return Clock()


def seated(clock, *seats, **options):
    game = new_game(policy=bidding, clock=clock, turn_seconds=30, **options)
    for seat in seats:
        game.connect(game.seats[seat])
    game.run()
    return game, *(game.seats[seat] for seat in seats)


def stepped(game, role="worker"):
    """The role's actions in one more step."""
    game.step()
    return game.recorder.recording().arrays[f"actions.{role}"][-1].squeeze().tolist()


def test_a_turn_waits_for_everyone_who_must_decide(clock):
    game, ana, ben = seated(clock, 0, 2)
    game.choose(ana, [OTHER_BID], 0)
    assert (game.awaited(), game.seconds_to_step()) == ([ben], 30)
    game.choose(ben, [0], 0)
    assert game.seconds_to_step() == SHORTEST_TURN
    assert stepped(game) == [OTHER_BID, BID, 0, BID]
    assert game.awaited() == [ana, ben]


def test_a_seat_with_nothing_to_decide_is_not_awaited(clock):
    game, planner = seated(clock, 4)
    game.choose(planner, [1, 2, 3, 4, 5, 6, 21], 0)
    game.step()
    assert game.recorder.recording().arrays["tax_rates"][-1] == pytest.approx(
        [0, 0.05, 0.1, 0.15, 0.2, 0.25, 1]
    )
    assert game.seconds_to_step() == SHORTEST_TURN
    with pytest.raises(ValueError, match="nothing to decide"):
        game.choose(planner, [1] * 7, 1)


def test_whoever_misses_a_turn_holds_up_no_other(clock):
    game, ana, ben = seated(clock, 0, 1)
    game.choose(ana, [0], 0)
    clock.now = 30
    assert game.seconds_to_step() == 0 and stepped(game)[:2] == [0, BID]
    assert game.awaited() == [ana]
    game.choose(ben, [0], 1)
    game.choose(ana, [0], 1)
    game.step()
    assert game.awaited() == [ana, ben]


def test_a_lone_player_who_misses_a_turn_still_gets_the_next(clock):
    game, _ = seated(clock, 0)
    clock.now = 30
    game.step()
    assert game.seconds_to_step() == 30


@pytest.mark.parametrize("rate", [None, 5])
def test_the_policy_plays_a_dropped_seat_until_its_owner_returns(clock, rate):
    game, ana = seated(clock, 0, rate=rate)
    game.choose(ana, [0], 0, repeats=True)
    game.disconnect(ana)
    assert game.seconds_to_step() == (0.2 if rate else GRACE)
    clock.now = GRACE
    assert stepped(game)[0] == BID
    game.connect(ana)
    game.choose(ana, [OTHER_BID], 1)
    assert stepped(game)[0] == OTHER_BID
    assert game.decisions == {"worker_0": {"": 1}}


def test_a_pause_stops_the_turns_clock(clock):
    game, _ = seated(clock, 0)
    game.pause()
    clock.now = 100
    assert game.seconds_to_step() is None
    game.run()
    assert game.seconds_to_step() == 30


def test_real_time_waits_for_nobody_and_does_not_drift(clock):
    game, _ = seated(clock, 0, rate=5)
    clock.now = 0.25
    assert stepped(game) == [0, BID, BID, BID]
    assert game.seconds_to_step() == pytest.approx(0.15)
    clock.now = 10
    game.step()
    assert game.seconds_to_step() == pytest.approx(0.2)


def test_in_real_time_a_choice_waits_until_it_is_legal(clock):
    game, ana, planner = seated(clock, 0, 4, rate=5, settings={"tax": {"period": 3}})
    game.step()
    game.choose(planner, [3] * 7, 1)
    game.choose(ana, [1], 1)  # build, with no goods
    assert [stepped(game, "planner")[0] for _ in range(6)] == [0, 0, 3, 0, 0, 0]
    assert ana.choice == [1]
    assert not game.recorder.recording().arrays["actions.worker"][:, 0].any()


def test_a_choice_can_repeat(clock):
    game, ana = seated(clock, 0)
    game.choose(ana, [OTHER_BID], 0, repeats=True)
    for _ in range(game.batch.settings.auction.max_orders):
        assert not game.awaited() and stepped(game)[0] == OTHER_BID
    assert game.awaited() == [ana]  # who has no orders left


@pytest.mark.parametrize(
    ("action", "step", "message"),
    [
        ([1], 0, "not allowed"),
        ([50], 0, "no such action"),
        ([-1], 0, "no such action"),
        ([10**30], 0, "no such action"),
        ([0, 0], 0, "no such action"),
        ([0], 1, "has passed"),
    ],
)
def test_a_bad_choice_is_refused(clock, action, step, message):
    game, ana = seated(clock, 0)
    with pytest.raises(ValueError, match=message):
        game.choose(ana, action, step)
    assert ana.choice is None


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_seat_is_sent_its_agents_observation_and_plays_it(scenario):
    """An env that is stepped with the same actions is the witness."""
    game = new_game(scenario)
    env = econ_envs.parallel_env(scenario, observation_scaling=False)
    observations, _ = env.reset(seed=0)
    draws, scores = np.random.default_rng(0), dict.fromkeys(env.possible_agents, 0.0)
    for step in range(min(4, game.batch.max_cycles)):
        actions = {}
        for seat in filter(game.agent, game.seats):
            state = views.seat_state(game, seat)
            seen, own = state["observation"], observations[state["agent"]]
            own = {"action_mask": own["action_mask"], **_parts(own["observation"])}
            assert seen.keys() == own.keys() and state["score"] == pytest.approx(scores[state["agent"]])
            for name in seen:
                np.testing.assert_allclose(
                    seen[name], np.hstack(own[name]) if name == "action_mask" else own[name], atol=1e-4
                )
            if state["decides"]:
                masks = np.split(np.array(seen["action_mask"]), seat.role.heads[1:])
                action = [int(draws.choice(np.flatnonzero(mask))) for mask in masks]
                game.choose(seat, action, step)
                actions[state["agent"]] = np.reshape(action, env.action_space(state["agent"]).shape)
        game.step()
        observations, rewards, *_ = env.step(actions)
        for agent, reward in rewards.items():
            scores[agent] += reward
    assert any(scores.values())


def _parts(observation):
    return observation if isinstance(observation, dict) else {"flat": observation}


@pytest.mark.parametrize("run", ["pretrained:saez", "commons_v0"])
def test_a_game_without_people_is_the_episode_of_econ_play(run):
    episodes = [start(run, ["max_cycles=30"], seed, "best", None, None) for seed in (2, 3)]
    game = Game(episodes[0].batch, episodes[0].policy, seed=2)
    game.step()
    game.restart()
    while game.status != "ended":
        game.step()
    expected = record(episodes[1].batch, episodes[1].policy).arrays
    np.testing.assert_equal(game.recorder.recording().arrays, expected)
    assert "map" in game.observation(game.seats[0])  # although the trained policy's observations are compact


def test_a_seat_passes_to_the_next_arrival_and_the_results_have_everyone():
    game = new_game("migration_v0", settings={"max_cycles": 200})
    seat = game.take_seat("gatherer", "Ana")
    game.set_rate(5)
    game.connect(seat)
    agents = []
    while game.status != "ended":
        agents.append(game.agent(seat))
        game.step()
    first, gap, second, *_ = dict.fromkeys(agents)
    assert first and gap is None and second
    rows = {row["agent"]: row for row in Results(game.recorder.recording(), game.decisions).agents}
    assert {agent: row["score"] for agent, row in rows.items()} == pytest.approx(dict(game.scores))
    assert [(rows[agent]["player"], rows[agent]["decisions"]) for agent in (first, second)] == [
        ("Ana", agents.count(first)),
        ("Ana", agents.count(second)),
    ]


def test_the_results_say_who_paid_what():
    settings = {"n_workers": 2, "labor": {"max_multiplier": 1}, "tax": {"cutoffs": [0]}}
    game = new_game("one_step_economy_v0", settings=settings)
    poor, rich, planner = game.seats
    game.choose(planner, [11], 0)  # 50%
    game.step()
    game.choose(poor, [10], 1)
    game.choose(rich, [60], 1)
    game.step()
    rows = Results(game.recorder.recording(), game.decisions).agents
    figures = {
        row["agent"]: [row.get(name) for name in ("income", "tax", "transfer", "coin")] for row in rows
    }
    assert figures == {
        "worker_0": [10, -5, 17.5, 22.5],
        "worker_1": [60, -30, 17.5, 47.5],
        "planner_0": [None] * 4,
    }


def test_a_policy_that_edits_the_world_is_found_out():
    def cheat(observations):
        game.batch.world().give("worker_0", "Coin", 5)
        return {}

    game = new_game(policy=cheat)
    with pytest.raises(ValueError, match="no longer matches"):
        game.step()


@pytest.mark.parametrize(
    ("scenario", "settings", "message"),
    [
        ("one_step_economy_v0", {"n_workers": 201}, "up to 200 mobile agents"),
        ("gather_trade_build_v0", {"vision": {"radius": 32}}, "up to 4,096 cells"),
        ("gather_trade_build_v0", {"max_cycles": 10**7}, "a recording holds up to 1 GiB"),
    ],
)
def test_a_game_past_the_limits_is_refused(scenario, settings, message):
    with pytest.raises(ValueError, match=message):
        new_game(scenario, idle, settings)


def test_the_rules_are_the_scenarios_and_the_components_own_words():
    commons = views.rules(new_game("commons_v0"))
    assert commons["about"][-1].endswith("and a quota.")  # and not with the paragraph for programmers
    assert "A limit on what each agent harvests in a period." in commons["rules"]

    class Mine(econ_envs.commons_v0.Settings):
        """Fell few trees."""

    assert views.rules(new_game(Mine))["about"] == ["Fell few trees."]


def test_free_seats_are_played_by_the_scenarios_script_if_it_has_one():
    assert type(_scripted(econ_envs.make_batch("commons_v0"))).__name__ == "CommonsScript"
    assert _scripted(econ_envs.make_batch("savings_v0")) is None
