"""Reading and editing a world between steps."""

import numpy as np
import pytest

import econ_envs
from extending.worlds import PLAIN, act, coins, plain, seen


def cells(grid):
    return [tuple(cell) for cell in np.argwhere(grid).tolist()]


def test_a_world_reads_as_its_map():
    world = plain().world
    assert (world.time, world.shape) == (0, (4, 5))
    assert [entity.name for entity in world.entities] == ["Stone", "Wood", "House", "Water"]
    assert [cells(world.map(name)) for name in ("Stone", "Wood", "House", "Water")] == [
        [(0, 4)],
        [(0, 0)],
        [],
        [(2, 2)],
    ]
    assert world.agents == {"worker_0": 0, "worker_1": 1, "worker_2": 2}
    assert cells(~world.open_cells("worker_0")) == [(1, 1), (1, 2), (2, 2)]


def test_a_house_keeps_others_out_until_it_is_removed():
    env = plain()
    world = env.world
    world.place("House", 2, 0, owner="worker_1", amount=9)
    assert (world.map("House")[2, 0], world.owners()[2, 0]) == (9, 1)
    assert [world.open_cells(agent)[2, 0] for agent in world.agents] == [False, True, False]
    act(env, worker_0="move down")
    assert world.position("worker_0") == (1, 0)
    world.remove(2, 0)
    act(env, worker_0="move down")
    assert world.position("worker_0") == (2, 0) and (world.owners() == -1).all()


def test_a_placed_source_regrows_and_a_removed_one_does_not():
    env = plain(regrowth={"probability": 1})
    world = env.world
    world.place("Wood", 3, 3, amount=0)
    world.remove(0, 0)
    assert (cells(world.cells("Wood")), cells(world.map("Wood"))) == ([(3, 3)], [])
    act(env)
    assert (cells(world.map("Wood")), cells(world.map("Stone"))) == ([(3, 3)], [(0, 4)])
    env.reset()
    assert cells(world.cells("Wood")) == [(0, 0)]


def test_a_move_is_free_and_the_next_step_shows_it():
    env = plain()
    env.world.move("worker_0", 0, 4)
    observations = act(env)[0]
    assert seen(env, observations, "worker_0", "world-loc-col") == pytest.approx([4 / 5])
    assert env.world.holdings("worker_0") == {"Coin": 0, "Stone": 1, "Wood": 0}
    assert env.world.array("agents.labor").tolist() == [1, 0, 0]  # for collecting
    assert env.world.open_cells("worker_1")[1, 0]


def test_a_gift_is_rewarded_on_the_next_step():
    env = plain(utility={"eta": 0})
    env.world.give("worker_1", "Coin", 7.5)
    env.world.give("worker_1", "Coin", -2)
    assert act(env)[1] == pytest.approx({"worker_0": 0, "worker_1": 5.5, "worker_2": 0})
    assert coins(env) == [0, 5.5, 0]


def test_an_edit_touches_one_world_and_observe_shows_it():
    batch = econ_envs.make_batch("gather_trade_build_v0", 3, seed=0, **PLAIN)
    batch.reset()
    before = batch.snapshot()
    batch.world(1).give("worker_0", "Wood", 2)
    batch.world(1).remove(2, 2)
    for name, array in batch.snapshot().items():
        np.testing.assert_array_equal(array[[0, 2]], before[name][[0, 2]])
    sell = batch.action_names("worker").index("sell Wood at 3")
    assert batch.observe()["worker"]["action_mask"][:, 0, sell].tolist() == [0, 1, 0]
    assert [batch.world(index).cells("Water").sum() for index in range(3)] == [1, 0, 1]


def test_what_is_read_is_a_copy():
    world = plain().world
    for read in (lambda: world.map("Wood"), world.owners, lambda: world.array("agents.coin")):
        read()[...] = 5
        assert not (read() == 5).any()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda world: world.place("Hose", 3, 3), "did you mean 'House'"),
        (lambda world: world.place("House", 3, 3), "needs an owner"),
        (lambda world: world.place("House", 3, 3, owner="worker_7"), "unknown agent 'worker_7'"),
        (lambda world: world.place("Water", 3, 3, owner="worker_0"), "cannot be owned"),
        (lambda world: world.place("Water", 0, 0), "already holds Wood"),
        (lambda world: world.place("Water", 1, 0), "where an agent stands"),
        (lambda world: world.place("House", 1, 0, owner="worker_1"), "where an agent stands"),
        (lambda world: world.place("Water", 3, 3, amount=0), "amount=0 is out of range"),
        (lambda world: world.place("Wood", 3, 3, amount=255), "amount=255 is out of range"),
        (lambda world: world.place("Wood", 3, 3), "spare_sources"),
        (lambda world: world.place("Water", -1, 0), "row=-1 is out of range"),
        (lambda world: world.remove(0, 5), "col=5 is out of range"),
        (lambda world: world.move("worker_0", 2, 2), "not open"),
        (lambda world: world.move("worker_0", 1, 1), "not open"),
        (lambda world: world.move("worker_0", 0.5, 1), "whole number"),
        (lambda world: world.give("worker_0", "coin", 1), "did you mean 'Coin'"),
        (lambda world: world.give("worker_0", "Coin", -1), "has 0 coin"),
        (lambda world: world.give("worker_0", "Coin", np.nan), "cannot be given nan"),
        (lambda world: world.give("worker_0", "Coin", "5"), "amount must be a number"),
        (lambda world: world.give("worker_0", "Wood", -1), "out of range"),
        (lambda world: world.give("worker_0", "Wood", 1.5), "whole number"),
        (lambda world: world.add_agent("worker"), "max_arrivals is 0"),
        (lambda world: world.add_agent("planner"), "unknown role"),
        (lambda world: world.remove_agent("planner_0"), "unknown agent"),
        (lambda world: world.array("agents.coins"), "did you mean 'agents.coin'"),
    ],
)
def test_a_refused_edit_changes_nothing(edit, message):
    env = plain(spare_sources=0)
    before = env.batch.snapshot()
    with pytest.raises((ValueError, TypeError), match=message):
        edit(env.world)
    np.testing.assert_equal(env.batch.snapshot(), before)


def test_a_finished_world_can_be_read_but_not_edited():
    env = plain(max_cycles=1, max_arrivals=1)
    act(env)
    assert env.world.open_cells("worker_0")[0, 0]
    for edit in (lambda: env.world.add_agent("worker"), lambda: env.world.give("worker_0", "Coin", 1)):
        with pytest.raises(ValueError, match="has ended"):
            edit()


def test_a_world_needs_a_reset_an_index_and_for_cells_a_map():
    batch = econ_envs.make_batch("one_step_economy_v0", 2, n_workers=2)
    with pytest.raises(ValueError, match=r"call reset\(\)"):
        batch.world(0)
    batch.reset()
    with pytest.raises(ValueError, match="index=2 is out of range"):
        batch.world(2)
    assert batch.world(1).holdings("worker_1") == {"Coin": 0}
    with pytest.raises(ValueError, match="no map"):
        batch.world(1).position("worker_1")
