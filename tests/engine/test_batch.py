"""The batch's contract: shapes, clocks, streams, parameters and buffers."""

import multiprocessing
import pickle

import numpy as np
import pytest

import econ_envs
from econ_envs import make_batch
from stage import GTB, SCENARIOS, act, assert_same, play, small_env


def started(n_worlds=3, **settings):
    batch = make_batch(GTB, n_worlds, seed=0, **settings)
    batch.reset()
    return batch


def rates(batch):
    return batch.snapshot()["PeriodicBracketTax.rates"]


def test_the_default_economy_has_the_papers_shapes():
    batch = started()
    observed, rewards, done = batch.step(actions := batch.sample_actions())
    assert {
        role: {name: array.shape[1:] for name, array in arrays.items()} for role, arrays in observed.items()
    } == {
        "worker": {
            "map": (4, 7, 11, 11),
            "idx_map": (4, 2, 11, 11),
            "flat": (4, 136),
            "action_mask": (4, 50),
        },
        "planner": {"flat": (1, 86 + 4 * 6), "action_mask": (1, 154)},
    }
    assert (actions["worker"].shape, actions["planner"].shape) == ((3, 4), (3, 1, 7))
    assert (rewards["worker"].shape, rewards["planner"].shape, done.shape) == ((3, 4), (3, 1), (3,))
    assert batch.state_bytes < 8000


@pytest.mark.parametrize("role", ["worker", "planner"])
def test_fields_tile_the_vector_in_the_order_of_their_names(role):
    batch = started(1)
    fields = batch.fields(role)
    assert [field.slice.start for field in fields] == [0] + [field.slice.stop for field in fields[:-1]]
    assert fields[-1].slice.stop == batch.observation_space(role)["flat"].shape[0]
    own = [field.name for field in fields if "." not in field.name]
    assert own == sorted(own)


@pytest.mark.parametrize("tax", ["none", "us_federal", "saez", [0.1] * 7, np.full(7, 0.1)])
def test_only_the_planner_depends_on_who_sets_the_rates(tax):
    batch, default = make_batch(GTB, tax=tax), make_batch(GTB)
    assert batch.roles == ("worker",)
    assert batch.observation_space("worker") == default.observation_space("worker")
    assert batch.action_names("worker") == default.action_names("worker")


def test_the_flat_mode_holds_the_structured_observation():
    structured, flat = (play(started(observation=mode), 40)[0]["worker"] for mode in ("structured", "flat"))
    parts = [structured[name].reshape(3, 4, -1) for name in ("flat", "map", "idx_map")]
    assert_same(flat["flat"], np.concatenate(parts, axis=2))


def test_compact_observations_do_not_grow_with_the_population():
    few, many = (make_batch(GTB, n_workers=n, start="random", observation="compact") for n in (4, 200))
    for role in few.roles:
        assert few.observation_space(role) == many.observation_space(role)


def test_the_compact_observation_points_to_goods_and_prices():
    env = small_env(["..W", "...", "S@."], at=((1, 1), (2, 2)), observation="compact", starting_coin=9)
    act(env, worker_1="buy Wood at 4")
    vector = act(env, worker_0="buy Wood at 5")[0]["worker_0"]["observation"]
    seen = {field.name.partition("-")[2]: vector[field.slice].tolist() for field in env.fields("worker")}
    assert seen["nearest-Wood"] == pytest.approx([1 / 3, -1, 1])
    assert seen["nearest-Stone"] == pytest.approx([1 / 3, 1, -1])
    assert seen["blocked"][:4] == [0, 0, 0, 1]
    assert (seen["best-bid-Wood"], seen["best-ask-Wood"], seen["my-bid-Wood"]) == (
        pytest.approx([1, 0.4]),
        [0, 0],
        [1],
    )


def test_each_world_has_its_own_clock_and_stands_still_when_done():
    batch = started(max_cycles=5, starting_coin=5)
    play(batch, 2)
    batch.reset(worlds=[1])
    assert play(batch, 3)[2].tolist() == batch.truncated.tolist() == [True, False, True]
    metrics, seen = batch.metrics(), batch.observe()["worker"]["flat"].copy()
    observed, rewards, done = play(batch, 2)
    assert done.all() and not rewards["worker"][[0, 2]].any() and not rewards["planner"][[0, 2]].any()
    assert_same(batch.metrics(), metrics, [0, 2], [0, 2])
    assert_same(observed["worker"]["flat"], seen, [0, 2], [0, 2])


def test_the_one_step_economy_has_a_true_ending():
    batch = make_batch("one_step_economy_v0", max_cycles=50)
    batch.reset()
    assert play(batch, 2)[2].all() and not batch.truncated.any()


def test_a_partial_reset_leaves_the_other_worlds_alone():
    batch, twin = started(), started()
    play(batch, 10)
    assert_same(play(twin, 10)[0], batch.reset(worlds=np.array([False, True, False])), [0, 2], [0, 2])
    assert_same(play(batch, 10)[0], play(twin, 10)[0], [0, 2], [0, 2])


def test_equal_streams_meet_equal_luck_under_other_taxes():
    batch = make_batch(GTB, 3, tax="none", start="random")
    batch.set(worlds=[1], tax_rates=[0.5] * 7)
    batch.reset(seed=4, streams=[8, 8, 9])
    for _ in range(2):  # the streams outlast an episode
        moves = np.random.default_rng(0).integers(46, 50, (150, 1, 4))
        for move in moves:
            batch.step({"worker": np.repeat(move, 3, axis=0)})
        goods = batch.snapshot()["agents.goods"]
        assert (goods[0] == goods[1]).all() and (goods[0] != goods[2]).any()
        batch.reset()


def test_a_seed_clears_what_survives_a_reset():
    batch = started(max_cycles=6, tax={"model": "saez", "period": 2})
    fresh = batch.snapshot()
    play(batch, 6)
    batch.reset()
    assert batch.snapshot()["PeriodicBracketTax.n_pairs"].tolist() == [12] * 3
    assert (batch.snapshot()["Gather.bonus_chance"] != fresh["Gather.bonus_chance"]).all()
    batch.reset(seed=0)
    assert_same(batch.snapshot(), fresh)


def test_unseeded_batches_differ():
    first, second = (make_batch(GTB).reset()["worker"]["flat"] for _ in range(2))
    assert (first != second).any()


def test_new_rates_and_caps_wait_for_the_next_period_and_survive_resets():
    batch = started(tax={"model": "us_federal", "period": 3})
    batch.step({})
    batch.set(worlds=[0], tax_rates=[0.5] * 7)
    batch.set(tax_cap=[0.4, 0.11, 1])
    play(batch, 2)
    assert rates(batch)[:, 6].tolist() == [0.37] * 3
    batch.step({})
    assert rates(batch)[:, 6].tolist() == [0.4, 0.11, 0.37]
    saved = batch.snapshot()
    batch.set(tax_rates=None, tax_cap=None)
    batch.reset()
    assert rates(batch)[:, 6].tolist() == [0.37] * 3
    batch.restore(saved)
    batch.reset(seed=1)
    assert rates(batch)[:, 6].tolist() == [0.4, 0.11, 0.37]


def test_a_cap_masks_the_planners_rates():
    batch = make_batch(GTB, 2)
    batch.set(tax_cap=[0.1, 1])
    assert batch.reset()["planner"]["action_mask"].sum(axis=(1, 2)).tolist() == [7 * 4, 7 * 22]


def test_new_pay_waits_for_the_next_reset():
    batch = started()
    before = np.sort(batch.snapshot()["Build.pay"])
    batch.set(worlds=[2], build_payment=30)
    batch.step({})
    assert_same(np.sort(batch.snapshot()["Build.pay"]), before)
    batch.reset()
    np.testing.assert_allclose(np.sort(batch.snapshot()["Build.pay"]), before * [[1], [1], [3]])


def test_a_new_labor_weight_causes_no_reward_spike():
    env = small_env()
    env.batch.set(labor_weight=0)
    assert act(env, worker_0="move right")[1]["worker_0"] == 0
    env.batch.set(labor_weight=0.5)
    assert env.step({})[1]["worker_0"] == 0
    assert act(env, worker_0="move right")[1]["worker_0"] == pytest.approx(-0.105)


def test_writing_to_returned_arrays_changes_nothing():
    batch, twin = (started(vision={"planner_sees_map": True}) for _ in range(2))
    for _ in range(5):
        actions = twin.sample_actions()
        kept = {role: array.copy() for role, array in actions.items()}
        observed, rewards, done = batch.step(actions)
        assert_same(actions, kept)
        assert_same(observed, twin.step(actions)[0])
        for array in (*observed["worker"].values(), *observed["planner"].values(), *rewards.values(), done):
            array[...] = 1
        batch.metrics()["productivity"][:] = -1
    assert_same(batch.metrics(), twin.metrics())


def test_a_masked_action_is_tried_and_counted():
    env = small_env(at=((0, 0), (0, 1)))
    env.batch.observe()
    act(env, worker_0="move up", worker_1="build")
    assert env.metrics()["masked_actions"] == 2
    assert env.world.array("agents.labor").tolist() == [0, 0]


def test_a_pickled_batch_carries_on():
    batch = started(threads=2)
    play(batch, 20)
    twin = pickle.loads(pickle.dumps(batch))
    assert_same(play(twin, 20)[0], play(batch, 20)[0])


def _productivity(batch):
    play(batch, 50)
    return batch.metrics()["mean_utility"]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_threads_work_after_a_fork():
    batch = started(threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(_productivity, [batch]).get(60), _productivity(batch))


def test_settings_survive_json():
    for name in SCENARIOS:
        settings = econ_envs.scenario_settings(name)
        assert (
            econ_envs.scenario_settings(name, **settings.model_dump(mode="json")).model_dump()
            == settings.model_dump()
        )
    for layout in ("uniform", "quadrant", "multi_zone", "split"):
        stored = econ_envs.scenario_settings(GTB, layout=layout, tax=[0.2] * 7).model_dump(mode="json")
        assert econ_envs.scenario_settings(GTB, **stored).model_dump(mode="json") == stored
