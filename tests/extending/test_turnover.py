"""Agents join and leave, by a call or by a rule."""

import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test

import econ_envs
from econ_envs import Component, rule
from extending.worlds import PLAIN, act, coins, extended, plain, seen

HALF = {"cutoffs": [0], "rates": [0.5], "period": 4}


class Shifts(Component):
    """On each even step one worker is invited, and the one who came first is told to leave."""

    @rule
    def step(self):
        if self.clock.time % 2 == 0:
            agents, first = self.agents, -1
            for i in range(agents.slots):
                if agents.active[i] and (first < 0 or agents.serial[i] < agents.serial[first]):
                    first = i
            if first >= 0:
                agents.dismiss(first)
            agents.invite(0)


class NumpyShifts(Component):
    def step(self):
        agents, even = self.agents, self.clock.time % 2 == 0
        serials = np.where(agents.active, agents.serial, 10**6)
        agents.dismiss(even[:, None] & (serials == serials.min(axis=1, keepdims=True)))
        agents.invited[:, 0] += even


def shifts(component, **settings):
    return extended(components=[component])(**PLAIN | {"max_arrivals": 3, "max_workers": 4} | settings)


def test_a_newcomer_joins_at_the_end_of_the_next_step():
    env = plain(max_arrivals=2, starting_coin=5)
    assert env.possible_agents == [f"worker_{n}" for n in range(5)]
    assert env.world.add_agent("worker") == "worker_3" and "worker_3" not in env.agents
    observations, rewards, terminations, _, _ = act(env)
    assert env.agents == list(observations) == [f"worker_{n}" for n in range(4)]
    assert (rewards["worker_3"], terminations["worker_3"], coins(env)) == (0, False, [5] * 4)
    assert env.observation_space("worker_3").contains(observations["worker_3"])
    assert act(env)[1]["worker_3"] == 0  # its starting coin is no reward
    env.reset()
    assert len(env.agents) == 3


def test_newcomers_take_any_cell_but_water_others_and_their_houses():
    settings = PLAIN | {"n_workers": 2, "max_arrivals": 1, "layout": {"rows": ["@...", "..@@"]}}
    batch = econ_envs.make_batch("gather_trade_build_v0", 60, seed=0, **settings)
    batch.reset()
    free = []
    for world in map(batch.world, range(60)):
        empty = {*map(tuple, np.argwhere(~world.cells("Water")).tolist())} - {
            *map(world.position, world.agents)
        }
        house, *others = sorted(empty)
        world.place("House", *house, owner="worker_0")
        world.add_agent("worker")
        free.append(others)
    batch.step({})
    chosen = [cells.index(batch.world(index).position("worker_2")) for index, cells in enumerate(free)]
    assert 15 < sum(chosen) < 45


def test_a_newcomer_who_finds_no_cell_is_turned_away():
    env = econ_envs.parallel_env(
        "gather_trade_build_v0", **PLAIN | {"n_workers": 2, "max_arrivals": 1, "layout": {"rows": ["@.."]}}
    )
    env.reset(seed=0)
    env.world.add_agent("worker")
    assert list(act(env)[0]) == env.agents == ["worker_0", "worker_1"]
    assert (env.metrics()["population"], env.metrics()["arrivals"]) == (2, 0)


def test_a_leavers_orders_houses_and_coin_go_with_it():
    env = plain(starting_coin=10)
    world = env.world
    world.give("worker_0", "Wood", 1)
    world.give("worker_1", "Stone", 1)
    world.place("House", 3, 0, owner="worker_0")
    world.place("House", 3, 1, owner="worker_1")
    act(env, worker_0="buy Stone at 6", worker_2="buy Stone at 3")
    act(env, worker_0="sell Wood at 2")
    world.remove_agent("worker_0")
    observations, rewards, terminations, truncations, _ = act(
        env, worker_0="move up", worker_1="sell Stone at 1", worker_2="buy Wood at 5"
    )
    assert (rewards["worker_0"], terminations["worker_0"], truncations["worker_0"]) == (0, True, False)
    assert env.agents == ["worker_1", "worker_2"]
    assert coins(env) == [10 + 3, 10 - 3 - 5]  # the stone goes to the next bid, and no wood is on offer
    assert world.array("agents.coin_escrow").tolist() == [0, 0, 5]
    assert not world.array("agents.goods_escrow").any()
    assert not any(seen(env, observations, "worker_1", "ContinuousDoubleAuction-available_bids-Stone"))
    assert world.owners()[3].tolist() == [-1, 1, -1, -1, -1] and world.open_cells("worker_1")[[1, 3], 0].all()
    assert world.map("Wood")[0, 0] == 1
    assert [env.metrics()[name] for name in ("coin_taken_away", "productivity", "departures")] == [10, 20, 1]
    assert "worker_0" not in act(env)[0]


def test_taxes_and_welfare_count_those_present():
    env = plain(tax=HALF, max_arrivals=2, starting_coin=4)
    world = env.world
    world.give("worker_0", "Coin", 100, income=True)
    world.give("worker_1", "Coin", 24, income=True)
    world.remove_agent("worker_0")
    world.add_agent("worker")
    act(env, steps=4)
    # The leaver pays nothing, a newcomer's starting coin is not income, and three share the tax of 12.
    assert coins(env) == [4 + 12 + 4, 4 + 4, 4 + 4]
    metrics = env.metrics()
    assert [metrics[name] for name in ("tax_collected", "coin_taken_away", "population")] == [12, 104, 3]
    assert [metrics["equality"], metrics["welfare"]] == pytest.approx([2 / 3, 2 / 3 * 12])


def test_a_slot_is_reused_after_a_step_and_keeps_nothing():
    env = plain(tax=HALF, max_arrivals=2, max_workers=3)
    world = env.world
    for item in ("Coin", "Wood", "Stone"):
        world.give("worker_0", item, 8)
    act(env, worker_0="build")
    world.remove_agent("worker_0")
    with pytest.raises(ValueError, match="capacity of 3"):
        world.add_agent("worker")
    act(env)
    assert world.add_agent("worker") == "worker_3"
    act(env, steps=2)
    assert (world.agents["worker_3"], world.holdings("worker_3")["Coin"]) == (0, 0)
    figures = env.batch.agent_metrics()
    assert [figures[name][0, 0] for name in ("houses", "tax_paid")] == [0, 0]
    assert figures["labor"][0, 0] == sum(world.holdings("worker_3").values())  # it may stand on a source
    assert env.metrics()["tax_collected"] == 0


@pytest.mark.parametrize(("tax", "remaining"), [("none", []), ("planner", ["planner_0"])])
def test_when_all_leave_only_a_planner_goes_on(tax, remaining):
    env = plain(tax={"model": tax, "period": 1}, wealth_tax={"period": 1}, government={"period": 1})
    for agent in env.world.agents:
        env.world.remove_agent(agent)
    _, rewards, terminations, _, _ = act(env)
    assert env.agents == remaining and sum(terminations.values()) == 3
    assert not any(rewards.values()) and env.metrics()["welfare"] == 0


@pytest.mark.parametrize("component", [Shifts(), NumpyShifts()])
def test_a_rule_turns_the_population_over_in_a_batch(component):
    batch = econ_envs.make_batch(shifts(component), 2, seed=0)
    batch.reset()
    story = []
    for _ in range(9):
        observations, rewards, _ = batch.step(batch.sample_actions())
        active, left = batch.active["worker"], batch.left["worker"]
        story.append("".join(np.select([active, left], ["x", "-"], ".")[1]))
        assert not rewards["worker"][~active].any()
        assert not any(observations["worker"][name][~active].any() for name in ("flat", "map", "idx_map"))
        assert (observations["worker"]["action_mask"][~active].sum(axis=1) == 1).all()
    assert story == ["xxx.", "xxxx", "-xxx", "xxxx", "x-xx", "xxxx", "xx-x", "xx.x", "xx.-"]
    assert list(batch.world(1).agents) == ["worker_4", "worker_5"]


def test_the_aec_form_gives_newcomers_turns_and_leavers_a_last_one():
    env = econ_envs.env(shifts(Shifts(), max_cycles=5))
    env.reset(seed=0)
    turns = []
    for agent in env.agent_iter():
        _, _, terminated, truncated, _ = env.last()
        turns.append(agent[-1] + "!" * terminated + "." * truncated)
        env.step(None if terminated or truncated else 0)
    assert " ".join(turns[:18]) == "0 1 2 0 1 2 0 1 2 3 0! 1 2 3 4 1 2 3"
    assert sorted(turns[18:]) == ["1!", "2.", "3.", "4."]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("tax", ["none", "planner"])
def test_pettingzoos_checks_pass_while_agents_come_and_go(tax):
    settings = shifts(Shifts(), max_cycles=20, tax=tax)
    parallel_api_test(econ_envs.parallel_env(settings), 30)
    api_test(econ_envs.env(settings), 30)
