"""Episodes recorded from Foundation replay exactly. The larger ones need the reference folder."""

import json
from pathlib import Path

import numpy as np
import pytest

from econ_envs.foundation import replay

TESTS = Path(__file__).parents[1]
FOLDERS = [TESTS.parents[1] / "shared/reference/episodes", TESTS / "data"]
EPISODES = {path.stem: path for folder in FOLDERS for path in sorted(folder.glob("*.npz"))}
INPUTS = {
    *("config", "meta", "layout", "water", "source", "source_cells", "map_steps", "labor_skill"),
    *("build_payment", "build_skill", "bonus_gather_prob", "saez_buffer0", "saez_average0"),
    *("actions_workers", "actions_planner", "order_gather", "order_build", "order_simple_labor"),
    *("gather_bonus", "regen_hit", "saez_random_rates"),
}


def load(name):
    with np.load(EPISODES[name]) as file:
        recorded = dict(file)
    inputs = {key: value for key, value in recorded.items() if key in INPUTS}
    inputs |= {key: recorded[key][:1] for key in ("pos", "saez_elasticity") if key in recorded}
    return inputs, {key: value for key, value in recorded.items() if key not in INPUTS}


def assert_close(name, ours, theirs, tolerance):
    assert ours.shape == theirs.shape, name
    wrong = ~(np.abs(ours - theirs) <= tolerance * np.maximum(1, np.abs(theirs))) & ~(
        np.isnan(ours) & np.isnan(theirs)
    )
    assert not wrong.any(), f"{name} at {np.argwhere(wrong)[:1]}: {ours[wrong][0]}, not {theirs[wrong][0]}"


@pytest.mark.parametrize("name", sorted(EPISODES))
def test_episode_replays_exactly(name):
    inputs, expected = load(name)
    results = replay(inputs)
    assert results.keys() - {"map_steps"} == expected.keys()
    tolerance = 1e-6 if "saez_buffer0" in inputs else 1e-9
    ours, theirs = (json.loads(str(entries.pop("metrics"))) for entries in (results, expected))
    for key, recorded in expected.items():
        allowed = {"float64": tolerance, "float32": 1e-6}.get(recorded.dtype.name, 0)
        assert_close(key, results[key].astype(float), recorded.astype(float), allowed)
    assert ours.keys() == theirs.keys()
    for key, value in theirs.items():
        assert_close(key, np.array(ours[key], float), np.array(value, float), tolerance)


def test_replay_follows_its_inputs():
    inputs, expected = load("18_build_gather_only")
    results = replay(inputs | {"actions_workers": np.zeros_like(inputs["actions_workers"])})
    assert expected["coin"][-1].sum() > 0
    assert results["coin"].sum() == 0


@pytest.mark.parametrize(
    ("entry", "change", "message"),
    [
        ("actions_workers", lambda actions: actions + 50, "outside the action space"),
        ("order_gather", lambda order: order + 1, "each worker once"),
        ("pos", lambda pos: pos + 50, "off the map"),
        ("pos", lambda pos: pos[:, [0, 0]], "on another worker"),
        ("regen_hit", None, "no 'regen_hit'"),
    ],
)
def test_a_damaged_recording_is_refused(entry, change, message):
    inputs, _ = load("18_build_gather_only")
    value = inputs.pop(entry)
    with pytest.raises(ValueError, match=message):
        replay(inputs | ({entry: change(value)} if change else {}))
