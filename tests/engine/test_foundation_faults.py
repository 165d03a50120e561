"""Foundation's faults, each with the right value. docs/foundation.md describes them."""

import copy
import math

import numpy as np
import pytest

import econ_envs
from econ_envs import economics
from econ_envs.components import TaxSettings
from econ_envs.layouts import QuadrantLayout, UniformLayout
from stage import GTB, act, assert_same, play, small_env

ONE_STEP = "one_step_economy_v0"


def seen(env, observations, agent, name):
    place = next(field.slice for field in env.fields(agent) if field.name == name)
    return observations[agent]["observation"]["flat"][place].tolist()


def rates(env):
    return env.world.array("PeriodicBracketTax.rates").tolist()


def test_log_utility():
    assert small_env(utility={"eta": 1}, starting_coin=10).metrics()["util/0"] == pytest.approx(math.log(10))


def test_gini_of_thirty():
    env = econ_envs.parallel_env(GTB, n_workers=30)
    env.reset(seed=0)
    assert env.metrics()["equality"] == 1
    env.world.give("worker_3", "Coin", 50)
    assert env.metrics()["equality"] == 0


def skills(seed, **settings):
    batch = econ_envs.make_batch(ONE_STEP, n_workers=4, **settings)
    batch.reset(seed)
    return batch.agent_metrics()["skill"][0].tolist()


def test_pareto_param_counts():
    assert skills(0, labor={"pareto_param": 1.5})[0] > skills(0)[0] + 0.5


def test_ranked_skills_are_the_same_for_every_seed():
    assert skills(1, labor={"max_multiplier": 3}) == skills(2, labor={"max_multiplier": 3})
    assert skills(1, labor={"max_multiplier": 3})[3] == pytest.approx(2.226, abs=1e-3)


def test_a_second_environment_leaves_the_first_alone():
    first, again = (econ_envs.make_batch(GTB, seed=0) for _ in range(2))
    first.reset()
    expected = play(first, 30)[0]
    again.reset()
    np.random.seed(5)
    econ_envs.make_batch(GTB, seed=1).reset()
    assert_same(play(again, 30)[0], expected)


def test_observed_skill_matches_ranked_pay():
    env = econ_envs.parallel_env(GTB)
    observations, _ = env.reset(seed=0)
    for agent in env.agents[:4]:
        [pay] = seen(env, observations, agent, "Build-build_payment")
        assert seen(env, observations, agent, "Build-build_skill") == pytest.approx([(pay - 1) / 2])


@pytest.mark.parametrize(("height", "width"), [(10, 6), (6, 10)])
def test_the_best_start_in_the_far_corner_of_any_shape(height, width):
    batch = econ_envs.make_batch(GTB, layout={"rows": ["." * width] * height})
    batch.reset(0)
    assert batch.world().position(f"worker_{batch.agent_metrics()['skill'].argmax()}") == (
        height - 1,
        width - 1,
    )


def test_a_blocked_corner_is_never_passed_over_in_silence():
    layout = {"rows": ["...", "...", "..@"]}
    with pytest.raises(ValueError, match=r"\(2, 2\), is blocked by water"):
        econ_envs.parallel_env(GTB, layout=layout, start="corners")
    with pytest.warns(UserWarning, match="blocked by water, so workers keep their ranked pay"):
        econ_envs.parallel_env(GTB, layout=layout)


@pytest.mark.parametrize("width", [18, 20])
def test_quadrant_of_any_shape(width):
    rows, cols = np.nonzero(QuadrantLayout(height=10, width=width).draw(np.random.default_rng(0)) == "@")
    assert ((rows == 5) | (cols == width // 2)).all() and len(rows) > 15


def test_stone_affinity_has_its_own_coverage():
    wood, stone = UniformLayout()._affinities(None, 0.02, 0.1)
    assert (wood.mean(), stone.mean()) == pytest.approx((0.02, 0.1))


def test_rounding_loses_no_rate():
    assert TaxSettings(rate_max=0.3, rate_step=0.1).rate_grid().tolist() == [0, 0.1, 0.2, 0.3]
    env = small_env(tax={"annealing": (-3, 0.1)})
    env.step({"planner_0": [7] * 7})
    assert rates(env) == [0.3] * 7


def test_a_masked_rate_is_no_choice():
    env = small_env(tax={"annealing": (0, 0.1)})
    env.step({"planner_0": [21] * 7})
    assert rates(env) == [0] * 7
    assert env.metrics()["masked_actions"] == 7


def test_rates_in_force_are_observed_at_reset():
    env = econ_envs.parallel_env(GTB, max_cycles=1, tax={"model": "us_federal", "annealing": (0, 0.2)})
    env.reset(seed=0)
    env.step({})
    observed = seen(env, env.reset()[0], "worker_0", "PeriodicBracketTax-curr_rates")
    assert observed == pytest.approx([0.1, 0.12] + [0.2] * 5)


def test_close_cutoffs_keep_their_own_heads_and_metrics():
    env = small_env(tax={"usd_scaling": 20_000})
    env.step({"planner_0": [2, 3, 0, 0, 0, 0, 0]})
    assert rates(env)[:2] == [0.05, 0.1]
    assert sum("avg_bracket_rate" in name for name in env.metrics()) == 7


@pytest.mark.parametrize(("masked", "hours"), [(True, 1), (False, 101)])
def test_masked_hours_are_ignored_and_others_add_up(masked, hours):
    batch = econ_envs.make_batch(ONE_STEP, n_workers=2, tax="none", labor={"mask_first_step": masked})
    batch.reset(0)
    batch.step({"worker": [[100, 0]]})
    batch.step({"worker": [[1, 0]]})
    figures = batch.agent_metrics()
    assert (figures["labor"][0, 0], figures["wealth"][0, 0]) == pytest.approx(
        (hours, hours * figures["skill"][0, 0])
    )


def test_redistribution_shares_only_what_is_free():
    env = small_env(at=((0, 0), (1, 1), (2, 2), (3, 3)), redistribution=True)
    env.world.give("worker_0", "Coin", 13)
    act(env, worker_0="buy Wood at 10")
    assert env.world.array("agents.coin").tolist() == [0, 1, 1, 1]


def test_observations_stay_as_returned():
    env = small_env(starting_coin=5)
    returned = act(env, worker_0="buy Wood at 1")[0]
    kept = copy.deepcopy(returned)
    act(env, worker_0="buy Wood at 4", worker_1="move up")
    env.reset()
    assert_same(returned, kept)


def test_pay_keeps_its_fractions_and_cannot_be_zero():
    batch = econ_envs.make_batch(GTB, build={"payment": 7.9, "max_multiplier": 2.5})
    batch.reset(0)
    assert np.sort(batch.world().array("Build.pay")) == pytest.approx(
        7.9 * economics.ranked_multipliers(4, 2.5)
    )
    with pytest.raises(ValueError, match="payment=0"):
        econ_envs.make_batch(GTB, build={"payment": 0})


def test_pooled_saez_counts_each_pair_once():
    batch = econ_envs.make_batch(
        GTB, 3, max_cycles=4, tax={"model": "saez", "period": 4, "saez": {"pooled": True}}
    )
    for episode in range(3):
        batch.reset(0 if episode == 0 else None)
        for world in range(3):
            for worker in range(4):
                batch.world(world).give(
                    f"worker_{worker}", "Coin", 1 + 12 * episode + 4 * world + worker, income=True
                )
        for _ in range(4):
            batch.step({})
    state = batch.snapshot()
    assert state["PeriodicBracketTax.n_pairs"].tolist() == [36] * 3
    assert (state["PeriodicBracketTax.pairs"][:, :36, 0] == np.arange(1, 37)).all()


def test_steps_past_the_end_add_no_completions():
    env = small_env(max_cycles=1)
    env.step({})
    with pytest.raises(ValueError, match="ended"):
        env.step({})
    env.reset()
    assert env.world.array("clock.completions") == 1


def test_an_income_lost_to_rounding_is_zero():
    env = small_env(starting_coin=1.1, tax=[0.2] * 7)
    env.world.give("worker_0", "Coin", 7, income=True)
    env.world.give("worker_0", "Coin", -7, income=True)
    assert env.world.holdings("worker_0")["Coin"] < 1.1
    assert seen(env, env.step({})[0], "worker_0", "PeriodicBracketTax-marginal_rate") == pytest.approx([0.2])


def test_log_cutoffs_are_round():
    env = small_env(tax={"spacing": "log", "top_cutoff": 24})
    assert env.batch.settings.tax.bracket_cutoffs().tolist() == [0, 3, 6, 12, 24]
    assert "PeriodicTax/avg_bracket_rate/024" in env.metrics()
