import numpy as np
import pytest

import econ_envs
from gridworlds import Case, random_steps, scripted_means

WORKS = "public_works_v0"
ROWS = ("..==++WW", "..@@^^SS")


def valley(at=(0, 1), period=10, **settings):
    """One worker. The bridge costs 30 and the road 8."""
    defaults = {
        "n_workers": 1,
        "haul": {"skills": "none", "move_labor": 1, "collect_labor": 0},
        "build": {"skills": "none"},
        "regrowth": {"probability": 0},
        "tax": {"period": period},
    }
    return Case(WORKS, ROWS, {"worker_0": at}, **defaults | settings)


def test_a_bridge_opens_the_river_and_is_paid_for_on_credit():
    case = valley()
    assert "move right" not in case.allowed("worker_0")
    case.step(["fund bridge 0"])
    assert np.argwhere(case.world.cells("Bridge")).tolist() == [[0, 2], [0, 3]]
    assert (case.metric("government_spending"), case.metric("deficit")) == (30, 30)
    assert case.metric("net_output") == -30
    case.step(["fund road 0"], worker_0="move right")
    assert case.world.position("worker_0") == (0, 2)
    assert not case.world.cells("Road").any(), "the planner decides only when a period opens"


def test_rough_ground_takes_three_steps_and_a_road_one():
    case = valley(at=(1, 4))
    case.step(["fund road 0"], worker_0="move right")
    for _ in range(2):
        assert not case.allowed("worker_0")
        case.step(worker_0="move up")
    assert case.world.position("worker_0") == (1, 5)
    case.step(worker_0="move up")
    case.step(worker_0="move left")
    assert case.world.position("worker_0") == (0, 4)
    assert case.batch.agent_metrics()["labor"][0, 0] == 3 + 1 + 1


def test_a_full_load_collects_no_more_of_that_good():
    case = valley(at=(0, 6))
    case.world.give("worker_0", "Wood", 1)
    for action in ("nothing", "move right", "move down"):
        case.step(worker_0=action)
    assert case.world.holdings("worker_0") == {"Coin": 0, "Stone": 1, "Wood": 2}
    assert case.world.map("Wood")[0, 6:].tolist() == [0, 1]


def test_works_wear_out_with_time_and_faster_under_traffic():
    case = valley(at=(0, 4), works={"lifetime": 8, "traffic_wear": 1})
    case.step(["fund bridge 0", "fund road 0"])
    health = []
    for _ in range(8):
        case.step()
        health.append((case.world.map("Bridge")[0, 2], case.world.map("Road")[0, 4]))
    assert health == [(4, 3), (3, 2), (3, 1), (2, 0), (2, 0), (1, 0), (1, 0), (0, 0)]
    assert case.world.cells("Water")[0, 2:4].all()
    assert case.world.cells("Rough")[0, 4:6].all()


def test_a_worn_out_bridge_holds_until_it_is_empty():
    case = valley(works={"lifetime": 3})
    case.step(["fund bridge 0"])
    case.step(worker_0="move right")
    case.wait(5)
    assert case.sees("worker_0", "Works-state-bridge 0") == [1, 0]
    case.step(worker_0="move right")
    assert case.metric("works_standing") == 1
    case.step(worker_0="move right")
    assert case.world.position("worker_0") == (0, 4)
    assert case.metric("works_standing") == 0


def test_a_repair_costs_the_share_that_has_worn():
    case = valley(period=11, works={"lifetime": 40})
    case.step(["fund bridge 0"])
    case.wait(10)
    case.step(["fund bridge 0"])
    assert case.metric("government_spending") == 30 + 30 * 10 / 40
    assert case.sees("planner_0", "Works-state-bridge 0") == [1, 1]


def test_credit_is_limited_and_taxes_restore_it():
    case = valley(period=2, works={"credit": 35})
    case.step(["fund bridge 0", "fund road 0", *(f"bracket {b} at 0.5" for b in range(7))])
    assert case.metric("government_spending") == 30
    case.step()
    assert "fund road 0" not in case.allowed("planner_0")
    case.world.give("worker_0", "Coin", 100, income=True)
    case.wait(2)
    assert case.metric("deficit") == 0
    assert case.coin("worker_0") == [50 + 20]
    assert "fund road 0" in case.allowed("planner_0")


def test_a_sold_house_is_open_to_all_and_decays():
    case = valley(house_decay=2)
    for good in ("Wood", "Stone"):
        case.world.give("worker_0", good, 1)
    case.step(worker_0="build")
    assert case.coin("worker_0") == [10]
    assert case.world.owners().max() == -1
    case.wait(6)
    assert case.world.map("House")[0, 1] == 1
    case.step()
    assert not case.world.cells("House").any()


def test_coin_is_conserved_and_nobody_ends_up_in_the_river():
    worlds = np.arange(16)[:, None]
    for batch in random_steps(WORKS, works={"lifetime": 30, "credit": 1e4}):
        state, metrics = batch.snapshot(), batch.metrics()
        made = state["agents.production"].sum(axis=1) - metrics["government_spending"]
        np.testing.assert_allclose(metrics["productivity"] - metrics["deficit"], made, atol=1e-8)
        water = 1 + [entity.name for entity in batch.world().entities].index("Water")
        assert (state["Grid.kind"][worlds, *state["Grid.position"].transpose(2, 0, 1)] != water).all()
    assert metrics["government_spending"].min() > 0
    assert metrics["tax_collected"].max() > 0


@pytest.mark.parametrize("seed", (0, 1, 2))
def test_the_right_works_raise_net_output_by_over_a_fifth(seed):
    everything = ("bridge 0", "bridge 1", "bridge 2", "road 0", "road 1")
    none, sensible, lavish = (
        scripted_means(WORKS, seed, **options) for options in ({"sites": ()}, {}, {"sites": everything})
    )
    assert none["government_spending"] == 0 < sensible["government_spending"]
    assert sensible["net_output"] > 1.3 * none["net_output"]
    assert sensible["net_output"] > lavish["net_output"]


@pytest.mark.parametrize(
    ("layout", "cause"),
    [("uniform", "a drawn map"), ("open_quadrant", "not 0"), ({"rows": ["=." * 65]}, "not 65")],
)
def test_a_map_needs_sites(layout, cause):
    with pytest.raises(ValueError, match=cause):
        econ_envs.scenario_settings(WORKS, layout=layout)
