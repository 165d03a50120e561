"""Replays cannot test the random draws, so their distributions are tested here."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import econ_envs
from econ_envs.layouts import MultiZoneLayout, QuadrantLayout, UniformLayout
from stage import GTB

LEVEL = 1e-4  # a right distribution fails a test once in 10,000 seeds
WORLDS = 3000


def started(n_worlds=WORLDS, **settings):
    batch = econ_envs.make_batch(GTB, n_worlds, seed=0, observation="compact", **settings)
    batch.reset()
    return batch


def assert_uniform(outcomes, kinds):
    counts = np.unique(outcomes, axis=0, return_counts=True)[1]
    assert len(counts) == kinds
    assert stats.chisquare(counts).pvalue > LEVEL


def assert_chance(hits, chance):
    assert stats.binomtest(int(hits.sum()), hits.size, chance).pvalue > LEVEL


@pytest.mark.parametrize(
    ("skills", "build", "gather"),
    [
        ("pareto", stats.lomax(4), stats.lomax(3)),
        ("lognormal", stats.lognorm(0.5, scale=np.exp(-1)), stats.lognorm(0.938, scale=np.exp(-2.022))),
    ],
)
def test_skills(skills, build, gather):
    state = started(start="random", build={"skills": skills}, gather={"skills": skills}).snapshot()
    skill, bonus = state["Build.skill"].ravel(), state["Gather.bonus_chance"].ravel()
    assert stats.kstest(skill, build.cdf).pvalue > LEVEL
    np.testing.assert_allclose(state["Build.pay"].ravel(), 10 * np.minimum(3, 1 + 2 * skill))
    assert stats.kstest(bonus[bonus < 1], lambda x: gather.cdf(2 * x) / gather.cdf(2)).pvalue > LEVEL
    assert_chance(bonus == 1, gather.sf(2))
    assert stats.spearmanr(skill, bonus).pvalue > LEVEL
    assert stats.spearmanr(skill[:-1], skill[1:]).pvalue > LEVEL


def test_random_starts_are_uniform_over_open_cells():
    positions = started(layout={"rows": ["W@.", ".@S"]}, n_workers=2, start="random").snapshot()[
        "Grid.position"
    ]
    assert_uniform(positions.reshape(WORLDS, 4), 4 * 3)


def test_starts_are_uniform_when_open_cells_are_rare():
    rows = ["." + "@" * 19] + ["@" * 20] * 8 + ["@" * 18 + ".."]
    assert_uniform(started(layout={"rows": rows}, n_workers=2, start="random").snapshot()["Grid.position"], 6)


def test_ranks_are_dealt_at_random_and_decide_the_corner():
    state = started().snapshot()
    by_pay = state["Build.pay"].argsort(axis=1)
    assert_uniform(by_pay, len(list(permutations(range(4)))))
    corners = np.take_along_axis(state["Grid.position"], by_pay[..., None], axis=1)
    assert (corners == [(0, 24), (24, 0), (0, 0), (24, 24)]).all()


def test_split_sends_the_chosen_ranks_above_the_water():
    state = started(layout={"kind": "split", "rows": ["..."] * 5, "top_ranks": [0, 2]}).snapshot()
    best_first = np.take_along_axis(
        state["Grid.position"], (-state["Build.pay"]).argsort(axis=1)[..., None], axis=1
    )
    assert ((best_first[..., 0] < 2) == [True, False, True, False]).all()
    assert_uniform(best_first[:, 1], 6)


def test_whoever_moves_first_is_a_fair_draw():
    batch = started(layout={"rows": ["@.@", "...", "@.@"]}, start="random")
    saved = batch.snapshot()
    saved["Grid.position"][:] = cells = [(1, 0), (1, 2), (0, 1), (2, 1)]
    saved["Grid.ids"][:] = 0
    for slot, (row, col) in enumerate(cells):
        saved["Grid.ids"][:, row, col, 1] = slot + 2
    batch.restore(saved)
    inward = [batch.action_names("worker").index(f"move {way}") for way in ("right", "left", "down", "up")]
    batch.step({"worker": np.tile(inward, (WORLDS, 1))})
    assert_uniform(batch.snapshot()["Grid.ids"][:, 1, 1, 1], 4)


def test_bonus_units_come_at_each_workers_chance():
    batch = started(layout={"rows": ["WWWW"]}, start="random")
    chances = [0, 0.1, 0.5, 1]
    batch.restore(batch.snapshot() | {"Gather.bonus_chance": np.tile(chances, (WORLDS, 1))})
    batch.step({})
    for units, chance in zip(batch.snapshot()["agents.goods"][..., 1].T, chances, strict=True):
        assert_chance(units == 2, chance)


def test_regrowth_follows_the_stock_nearby():
    regrowth = {
        "probability": 0.9,
        "halfwidth": 1,
        "max_units": 3,
        "goods": {"Stone": {"halfwidth": 0, "probability": 0.2}},
    }
    batch = started(layout={"rows": ["WW.SS", "W...."]}, start="random", gather=None, regrowth=regrowth)
    saved = batch.snapshot()
    saved["Grid.amount"][:] = [[0, 3, 0, 0, 2], [1, 0, 0, 0, 0]]
    batch.restore(saved)
    batch.step({})
    grown = batch.snapshot()["Grid.amount"] - saved["Grid.amount"]
    for cell, chance in {
        (0, 0): 0.9 * 5 / 9,
        (1, 0): 0.9 * 5 / 9,
        (0, 1): 0,
        (0, 3): 0.2,
        (0, 4): 0.4,
    }.items():
        assert_chance(grown[:, *cell], chance)
    assert_chance(grown[:, 0, 0] & grown[:, 1, 0], 0.25)


def test_saez_rates_are_uniform_while_the_memory_is_short():
    batch = started(500, tax={"model": "saez", "rate_min": 0.2, "rate_max": 0.7})
    batch.step({})
    assert (
        stats.kstest(batch.snapshot()["PeriodicBracketTax.rates"].ravel(), stats.uniform(0.2, 0.5).cdf).pvalue
        > LEVEL
    )


def test_sampled_actions_are_uniform_over_the_legal_ones():
    batch = started(starting_coin=3)
    mask, actions = batch.observe()["worker"]["action_mask"], batch.sample_actions()
    assert np.take_along_axis(mask, actions["worker"][..., None], axis=2).all()
    top_left = (batch.snapshot()["Grid.position"] == 0).all(axis=2)
    assert_uniform(actions["worker"][top_left], 1 + 4 + 4 + 2)
    assert_uniform(actions["planner"].ravel(), 22)
    assert (batch.sample_actions()["worker"] != actions["worker"]).mean() > 0.8


def maps(layout, count=30):
    return np.stack([layout.draw(np.random.default_rng(seed)) for seed in range(count)])


def test_uniform_maps_have_their_coverage_on_their_side():
    drawn = maps(UniformLayout(wood_coverage=0.03, stone_coverage=60))
    for symbol, coverage, side in (("W", 0.03, slice(13, None)), ("S", 60 / 625, slice(12))):
        shares = (drawn == symbol).mean(axis=(1, 2))
        assert ((shares >= coverage) & (shares <= 1.4 * coverage)).all()
        assert (drawn[:, side] == symbol).sum() > 0.9 * (drawn == symbol).sum()


def test_clumpiness_brings_sources_together():
    def neighbours(clumpiness):
        wood = (
            maps(
                UniformLayout(
                    wood_coverage=0.15, stone_coverage=0.15, wood_clumpiness=clumpiness, steepness=1
                ),
                8,
            )
            == "W"
        )
        return (wood[:, :, 1:] & wood[:, :, :-1]).sum() / wood.sum()

    assert neighbours(0.6) > 1.3 * neighbours(0)


def test_checkered_sources_keep_to_odd_cells():
    _, rows, cols = np.nonzero(maps(UniformLayout(checkered=True), 5) != ".")
    assert len(rows) > 100
    assert ((rows + cols) % 2 == 1).all()


def test_quadrant_maps_have_wood_on_top_and_stone_to_the_left():
    drawn = maps(QuadrantLayout(), 10)
    assert "".join(drawn[0, 12]) == "@@@@@....@@@@@@@....@@@@@" == "".join(drawn[0, :, 12])
    assert (drawn[:, :12] == "W").sum() > 0.9 * (drawn == "W").sum()
    assert (drawn[:, :, :12] == "S").sum() > 0.9 * (drawn == "S").sum()


def test_zones_hold_one_good_each_and_lie_anywhere():
    zones = {"block_rows": 2, "block_cols": 2, "wood_zones": 1, "stone_zones": 1, "mixed_zones": 0}
    drawn = maps(MultiZoneLayout(height=12, width=12, wood_clumpiness=0, stone_clumpiness=0, **zones), 300)
    blocks = drawn.reshape(-1, 2, 6, 2, 6)
    wood, stone = ((blocks == symbol).any(axis=(2, 4)).reshape(-1, 4) for symbol in "WS")
    assert (wood.sum(axis=1) == 1).all() and (stone.sum(axis=1) == 1).all()
    assert_uniform(np.stack([wood.argmax(axis=1), stone.argmax(axis=1)], axis=1), 12)


def test_a_generated_map_is_new_in_each_world_and_episode():
    batch = started(3, layout="uniform")
    first = batch.snapshot()["Grid.kind"]
    batch.reset()
    assert len(np.unique(np.concatenate([first, batch.snapshot()["Grid.kind"]]), axis=0)) == 6
    assert "Water" not in econ_envs.make_batch(GTB, layout="uniform").map_channels("worker")
