"""A snapshot that does not fit is refused, and the batch stays as it was."""

import numpy as np
import pytest
from safetensors.numpy import load, save

import econ_envs
from stage import GTB, SCENARIOS, assert_same, play

BOOK = "ContinuousDoubleAuction.book"


def under_way(scenario=GTB, steps=60, **settings):
    batch = econ_envs.make_batch(scenario, 2, seed=0, **settings)
    batch.reset()
    for _ in range(min(steps, batch.max_cycles - 1)):
        play(batch, 1)
    return batch


def assert_refused(batch, saved, message):
    before = batch.snapshot()
    with pytest.raises(ValueError, match=message):
        batch.restore(saved)
    assert_same(batch.snapshot(), before)


def power(exponent):
    return lambda wealth, utility, present: (wealth**exponent).sum(axis=1)


@pytest.mark.parametrize(
    ("theirs", "ours", "name"),
    [
        ({"tax": "none"}, {"tax": "us_federal"}, "tax"),
        ({"tax": [0.1] * 7}, {"tax": [0.1] * 6 + [0.2]}, "tax.rates"),
        ({"build": {"payment": 20}}, {}, "build.payment"),
        ({"build": {"recipe": {"Wood": 1}}}, {}, "build.recipe"),
        ({"regrowth": {"goods": {"Wood": {"probability": 0.5}}}}, {}, "regrowth.goods"),
        ({"welfare": power(1)}, {"welfare": power(2)}, "welfare.function"),
    ],
)
def test_other_settings_are_refused_by_name(theirs, ours, name):
    assert_refused(
        under_way(steps=1, **ours), under_way(steps=2, **theirs).snapshot(), f"settings: its {name}"
    )


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_stored_snapshot_fits_stored_settings(scenario):
    batch = under_way(scenario)
    twin = econ_envs.make_batch(scenario, 2, **batch.settings.model_dump(mode="json"))
    assert_same(twin.restore(load(save(batch.snapshot()))), batch.observe())


def test_observations_may_differ_and_worlds_may_be_rearranged():
    batch, twin = under_way(), under_way(steps=0, observation="compact")
    twin.restore({name: array[[1, 1]] for name, array in batch.snapshot().items()})
    assert_same(twin.agent_metrics(), batch.agent_metrics(), other_rows=[1, 1])


@pytest.mark.parametrize("as_setting", [True, False])
def test_a_snapshot_brings_its_own_max_cycles(as_setting):
    short, batch = under_way(steps=5, max_cycles=8 if as_setting else 1000), under_way(steps=0)
    short.max_cycles = 8
    batch.restore(short.snapshot())
    assert [batch.step({})[2].all() for _ in range(3)] == [False, False, True]


def test_without_its_settings_a_snapshot_goes_to_any_batch_of_its_shape():
    saved, dearer = under_way().snapshot(), under_way(steps=0, build={"labor": 20})
    del saved["settings"]
    dearer.restore(saved)
    assert dearer.world().time == 60


@pytest.mark.parametrize(
    ("name", "index", "value"),
    [
        ("Grid.position", (0, 0), 25),
        ("Grid.position", (0, 1), -1),
        ("Grid.kind", (0, 0), 200),
        ("Grid.ids", (0, 0, 0), 1),
        ("Grid.ids", (0, 0, 0), 6),
        ("Grid.start_area", (0, 1), 30_000),
        ("Grid.n_sources", (), 10**6),
        ("Grid.sources", (0, 0), 999),
        ("agents.count", (), 9),
        ("agents.coin", (0,), np.nan),
        ("Rewards.previous", (-1,), np.inf),
        ("clock.time", (), 2**31),
        ("PeriodicBracketTax.day", (), 101),
        ("PeriodicBracketTax.rates", (0,), np.nan),
        ("PeriodicBracketTax.records.n_sorted", (), 10**6),
        (f"{BOOK}.used", (), 10**6),
        (f"{BOOK}.posted", (0,), 0),
        (f"{BOOK}.owner", (1,), 4),
        (f"{BOOK}.depth", (0, 0), 99),
        (f"{BOOK}.n_open", (0, 0), -1),
    ],
)
def test_an_impossible_value_is_refused_by_name(name, index, value):
    batch = under_way()
    saved = batch.snapshot()
    saved[name][1, *index] = value
    batch.step({})
    assert_refused(batch, saved, f"world 1: .*{name}")


def test_a_list_of_orders_that_loops_is_refused():
    batch = under_way()
    saved = batch.snapshot()
    order = saved[f"{BOOK}.first"][1].max()
    saved[f"{BOOK}.next"][1, order] = order
    assert_refused(batch, saved, "each order once")


def test_orders_that_should_have_traded_are_refused():
    """They would make more trades in a step than there is room for."""
    batch = under_way(steps=0, starting_coin=10)
    names = batch.action_names("worker")
    for world in range(2):
        batch.world(world).give("worker_1", "Stone", 1)
    batch.step({"worker": [[names.index("buy Stone at 3"), names.index("sell Stone at 4"), 0, 0]] * 2})
    saved = batch.snapshot()
    for name in "first", "last", "depth", "own":
        asks = saved[f"{BOOK}.{name}"][..., 1, :]
        asks[...] = np.roll(asks, -1, axis=-1)
    assert_refused(batch, saved, "no bid that meets")


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        *((name, {}) for name in SCENARIOS),
        (GTB, {"multi_action": True, "auction": {"order_duration": 1}, "starting_coin": 20, "tax": "saez"}),
    ],
)
def test_every_state_that_play_reaches_is_accepted(scenario, settings):
    batch = under_way(scenario, steps=0, observation="compact", **settings)
    for _ in range(300):
        play(batch, 1)
        batch.restore(batch.snapshot())
        batch.reset(worlds=batch.done)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        *((name, {}) for name in SCENARIOS),
        (GTB, {"tax": {"model": "saez", "period": 2}, "observation": "compact"}),
    ],
)
def test_an_edit_that_is_accepted_never_reaches_another_world(scenario, settings):
    """Under NUMBA_BOUNDSCHECK=1, any index out of range raises too."""
    batch, rng = under_way(scenario, **settings), np.random.default_rng(0)
    saved, refused = batch.snapshot(), 0

    def future(snapshot):
        batch.restore(snapshot)
        for _ in range(12):
            if not batch.done[1]:
                play(batch, 1)
        with np.errstate(all="ignore"):
            batch.metrics()
        return {name: array[1] for name, array in batch.snapshot().items()}

    expected = future(saved)
    for name, array in saved.items():
        kind = array.dtype.kind
        extremes = [np.iinfo(array.dtype).min, np.iinfo(array.dtype).max] if kind in "iu" else []
        values = [0, 1] if kind == "b" else [0, 1, 2, 7, *(extremes or [np.nan, 1e308, -1e308])]
        for value in values * 4 if array.size else ():
            edited, filled = array.copy(), np.flatnonzero(array[0])
            places = filled if len(filled) and rng.random() < 0.5 else np.arange(array[0].size)
            edited.reshape(2, -1)[0, rng.choice(places)] = value
            try:
                batch.restore(saved | {name: edited})
            except ValueError:
                refused += 1
            else:
                np.testing.assert_equal(future(saved | {name: edited}), expected, f"{name}={value}")
    assert refused
