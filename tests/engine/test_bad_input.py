"""Bad input gets an error that names the cause, and changes nothing."""

import numpy as np
import pytest

import econ_envs
from econ_envs import make_batch
from stage import GTB, assert_same, play

ERRORS = (ValueError, TypeError)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_worker": 4}, "did you mean 'n_workers'"),
        ({"n_workers": 1}, "n_workers=1.*nearest valid value is 2"),
        ({"n_workers": 2.5}, "n_workers=2.5"),
        ({"n_workers": True}, "n_workers=True"),
        ({"n_workers": 10**9}, "nearest valid value is 20000"),
        ({"n_workers": 600}, "592 open cells, too few for 600 workers"),
        ({"layout": {"rows": ["@@", "@."]}}, "1 open cells, too few for 4 workers"),
        ({"layout": "open_quadrent"}, "did you mean 'open_quadrant'"),
        ({"layout": "missing/map.txt"}, "cannot read the map file missing/map.txt"),
        ({"layout": 5}, "layout=5"),
        ({"layout": {"kind": "unifrom"}}, "did you mean 'uniform'"),
        ({"layout": {"kind": "uniform", "wood_coverage": 0.49}}, "under half of the map"),
        ({"layout": {"kind": "multi_zone", "block_rows": 1}}, "16 zones, but only 8 blocks"),
        ({"layout": {"kind": "split", "water_row": 24}}, "water_row=24"),
        ({"layout": {"kind": "split", "top_ranks": [4]}}, "top_ranks has 4"),
        ({"tax": "us_fedral"}, "did you mean 'us_federal'"),
        ({"tax": [0.1, 0.2]}, "7 brackets but 2 rates"),
        ({"tax": [10] * 7}, "rates.0=10.*nearest valid value is 1"),
        ({"tax": {"perod": 5}}, "tax: unknown setting 'perod'; did you mean 'period'"),
        ({"tax": {"cutoffs": [0, 5, 5]}}, "cutoffs must start at 0 and rise"),
        ({"tax": {"rate_min": 0.5, "rate_max": 0.2}}, "rate_min=0.5 is above"),
        ({"utility": {"eta": 25}}, "eta=25.*nearest valid value is 20"),
        ({"starting_coin": float("nan")}, "starting_coin=nan"),
        ({"regrowth": {"goods": {"Wod": {}}}}, "did you mean 'Wood'"),
        ({"observation": "flatt"}, "did you mean 'flat'"),
        ({"device": "gpu"}, "unknown device 'gpu'"),
        ({"threads": 0}, "threads=0"),
        ({"seed": -1}, "seed=-1"),
        ({"n_worlds": 0}, "n_worlds=0"),
        ({"n_worlds": 10**10}, "10,000,000,000 worlds do not fit in memory"),
        (
            {
                "n_workers": 20_000,
                "layout": {"kind": "uniform", "height": 4000, "width": 4000},
                "vision": {"whole_map": True},
            },
            "memory",
        ),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ERRORS, match=message):
        make_batch(GTB, **settings)


def test_a_misspelt_scenario():
    with pytest.raises(ValueError, match="did you mean 'gather_trade_build_v0'"):
        make_batch("gather_trade_build")


GOOD = np.full((2, 4), 46)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda batch: batch.step({"worker": GOOD + 0.5}), "whole numbers, not 46.5"),
        (lambda batch: batch.step({"worker": GOOD * np.nan}), "whole numbers, not nan"),
        (lambda batch: batch.step({"worker": GOOD[0]}), r"shape \(2, 4\)"),
        (lambda batch: batch.step({"worker": [[1, 2], [3]]}), "ragged"),
        (lambda batch: batch.step({"worker": GOOD.astype(str)}), "must be integers"),
        (lambda batch: batch.step({"worker": GOOD + 4}), "action 50 .* outside the action space"),
        (lambda batch: batch.step({"worker": GOOD - 47}), "action -1 .* outside"),
        (lambda batch: batch.step({"worker": GOOD + 2**32}), "outside"),
        (lambda batch: batch.step({"worker": GOOD * 1e300}), "outside"),
        (lambda batch: batch.step({"worker": GOOD, "planner": np.full((2, 1, 7), 22)}), "planner action 22"),
        (lambda batch: batch.step({"workers": GOOD}), "did you mean 'worker'"),
        (lambda batch: batch.step(GOOD), "dict from role"),
        (lambda batch: batch.reset(worlds=[2]), "index 2"),
        (lambda batch: batch.reset(worlds=[True]), "mask of worlds"),
        (lambda batch: batch.reset(worlds=[1, 1]), "more than once"),
        (lambda batch: batch.reset(seed=1.5), "seed must be a whole number"),
        (lambda batch: batch.reset(seed=1, streams=[1, 2, 3]), "streams must have the shape"),
        (lambda batch: batch.set(labor_weight=0.5, tax_cap=2), "tax_cap must be from 0 to 1, not 2"),
        (lambda batch: batch.set(labor_weight=np.nan), "labor_weight must be"),
        (lambda batch: batch.set(build_payment=0), "build_payment must be"),
        (lambda batch: batch.set(tax_rates=[0.1] * 6), "tax_rates must have the shape"),
        (lambda batch: batch.set(labour_weight=1), "did you mean 'labor_weight'"),
        (lambda batch: batch.restore({}), "another economy"),
        (lambda batch: batch.restore({k: v[:1] for k, v in batch.snapshot().items()}), "another batch"),
    ],
)
def test_a_bad_call_changes_nothing(call, message):
    batch, twin = (make_batch(GTB, 2, seed=0) for _ in range(2))
    batch.reset(), twin.reset()
    observed, expected = play(batch, 5)[0], play(twin, 5)[0]
    with pytest.raises(ERRORS, match=message):
        call(batch)
    assert_same(observed, expected)
    assert_same(batch.snapshot(), twin.snapshot())
    assert_same(batch.step({})[0], twin.step({})[0])


def test_whole_floats_and_small_integers_are_actions():
    batch = make_batch(GTB, 2, seed=0)
    batch.reset()
    batch.step({"worker": GOOD.astype(np.float32)})
    batch.step({"worker": GOOD.astype(np.uint8)})
    assert (batch.agent_metrics()["labor"].sum(axis=1) == 4).all()  # two of the corners can go left


@pytest.mark.parametrize("make", [make_batch, econ_envs.parallel_env])
def test_stepping_outside_an_episode(make):
    env = make(GTB, max_cycles=1)
    with pytest.raises(ValueError, match=r"call reset\(\) before step"):
        env.step({})
    env.reset()
    env.step({})
    with pytest.raises(ValueError, match="every episode has ended"):
        env.step({})


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"worker_2": 1.5}, "worker_2 .* fractional"),
        ({"worker_2": 50}, "50 of worker_2 is outside"),
        ({"worker_2": -1}, "-1 of worker_2 is outside"),
        ({"worker_2": 2**70}, "worker_2"),
        ({"worker_2": [1, 2]}, "worker_2 must be one whole number"),
        ({"worker_2": "left"}, "worker_2 must be one whole number"),
        ({"planner_0": [1] * 6}, "planner_0 must be 7 whole numbers"),
        ({"planner_0": 3}, "planner_0 must be 7 whole numbers"),
        ({"planer_0": [0] * 7}, "did you mean 'planner_0'"),
    ],
)
def test_a_bad_action_names_its_agent(actions, message):
    env = econ_envs.parallel_env(GTB)
    env.reset(seed=0)
    before = env.batch.snapshot()
    with pytest.raises(ERRORS, match=message):
        env.step({"worker_0": 46} | actions)
    assert_same(env.batch.snapshot(), before)


def test_the_aec_form_refuses_a_bad_action_on_its_turn():
    env = econ_envs.env(GTB)
    with pytest.raises(ValueError, match="reset"):
        env.step(0)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="worker_0 is outside"):
        env.step(50)
    assert env.agent_selection == "worker_0"
