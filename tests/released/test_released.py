"""What users wrote against a release, and what they stored with it, keeps working. See write.py."""

import csv
import json
import shutil
import signal
from functools import reduce
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
from pytest import approx
from ruamel.yaml import YAML
from sb3_contrib import MaskablePPO
from stable_baselines3 import SAC

from econ_baselines import compare, load_policy, load_recipe, train
from econ_baselines.es import ModelStore
from econ_baselines.report import write_report
from econ_baselines.sb3.vec_env import role_env
from econ_baselines.study.folder import read_results
from econ_baselines.study.stored import results_so_far
from econ_envs import render
from econ_envs.recording import Recording
from released import episodes, names, policies

RELEASE = Path(__file__).with_name("018e5fd")
NAMES, EPISODES, STORE = (
    json.loads((RELEASE / f"{name}.json").read_bytes()) for name in ("names", "episodes", "model_store")
)
every_run = pytest.mark.parametrize("name", sorted(path.stem for path in RELEASE.glob("runs/*.npz")))


def stored(name, part):
    with np.load(RELEASE / "runs" / f"{name}.npz") as arrays:
        return policies.section(arrays, part)


def lines(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_bytes().splitlines()]


def assert_same_tables(new, old):
    """Each CSV file of the folder `old` is in `new`, where it may have more columns."""
    tables = list(old.glob("*.csv"))
    assert tables
    for table in tables:
        assert_holds(rows(new / table.name), rows(table), table.name)


def rows(table):
    with table.open(encoding="utf-8", newline="") as file:
        return [
            {column: number_or_text(cell) for column, cell in row.items()} for row in csv.DictReader(file)
        ]


def number_or_text(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def assert_holds(new, old, where=""):
    """`new` has all that `old` has, and may have more keys."""
    if isinstance(old, dict):
        for key in old:
            assert key in new, f"{where}/{key}"
            assert_holds(new[key], old[key], f"{where}/{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for index, (now, was) in enumerate(zip(new, old, strict=True)):
            assert_holds(now, was, f"{where}/{index}")
    elif isinstance(old, float):
        assert new == approx(old, rel=1e-5, abs=1e-6, nan_ok=True), where
    else:
        assert new == old, where


def test_every_public_name_imports_and_takes_its_arguments():
    broken = []
    for module, entries in NAMES["modules"].items():
        try:
            loaded = import_module(module)
        except ImportError as error:
            broken.append(f"{module}: {error}")
            continue
        for name, signature in entries.items():
            try:
                value = reduce(getattr, name.split("."), loaded)
            except AttributeError:
                broken.append(f"{module}.{name} is gone")
            else:
                if signature and (why := names.refusal(value, signature)):
                    broken.append(f"{module}.{name}{signature}: {why}")
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("now", "fits"),
    [
        (lambda a, b=0, *, c=0: 0, True),
        (lambda a, b=0, more=0, *, c=0, d=0: 0, True),
        (lambda a, b=0, **rest: 0, True),
        (lambda a, renamed=0, *, c=0: 0, False),
        (lambda b, a=0, *, c=0: 0, False),
        (lambda a, b, *, c=0: 0, False),
        (lambda a, *, b=0, c=0: 0, False),
        (lambda a, /, b=0, *, c=0: 0, False),
        (lambda a, b=0: 0, False),
        (lambda a, b=0, *, c=0, needed: 0, False),
    ],
)
def test_a_changed_signature_is_noticed(now, fits):
    assert (names.refusal(now, "(a, b=, *, c=)") is None) == fits


def test_every_command_keeps_its_flags():
    now = names.commands()
    for command, flags in NAMES["commands"].items():
        assert set(flags) <= set(now[command]), command


@pytest.mark.parametrize("name", EPISODES)
def test_a_scenario_keeps_its_episodes(name):
    assert_holds(episodes.digest(name), EPISODES[name])


@pytest.mark.parametrize("name", EPISODES)
def test_a_snapshot_carries_on_as_it_did(name):
    with np.load(RELEASE / "snapshots" / f"{episodes.stem(name)}.npz") as snapshot:
        digest = episodes.digest(name, dict(snapshot))
    assert_holds(digest, json.loads((RELEASE / "snapshots/digests.json").read_bytes())[name])


@pytest.mark.parametrize("scenario", ["gather_trade_build_v0", "one_step_economy_v0", "migration_v0"])
def test_a_recording_opens_whole(scenario, tmp_path):
    path = RELEASE / "recordings" / f"{scenario}.npz"
    recording = Recording.load(path)
    with np.load(path) as kept:
        for name in kept.keys() - {"header"}:
            np.testing.assert_array_equal(recording.arrays[name], kept[name], name)
    recording.save_csv(tmp_path)
    assert_same_tables(tmp_path, path.with_suffix(""))
    assert render.recorded_frame(recording).std() > 0
    render.save_page(recording, tmp_path / "page.html")


@every_run
@pytest.mark.parametrize("checkpoint", ["best", "last"])
def test_a_runs_policy_takes_the_same_actions(name, checkpoint):
    policy = load_policy(RELEASE / "runs" / name, checkpoint)
    np.testing.assert_equal(policies.actions(policy, stored(name, "observations")), stored(name, checkpoint))
    if hasattr(policy, "rates") and checkpoint == "last":
        assert policy.rates == approx(stored(name, "schedule")["rates"], abs=1e-5)


@every_run
def test_a_runs_recipe_loads_with_every_value_that_it_had(name):
    path = RELEASE / "runs" / name / "recipe.yaml"
    recipe = load_recipe(path)
    assert_holds(recipe.model_dump(mode="json"), YAML(typ="safe", pure=True).load(path))
    assert recipe == load_policy(RELEASE / "runs" / name).recipe.model_copy(update={"env": recipe.env})


@every_run
def test_a_run_resumes(name, tmp_path):
    run, seen = shutil.copytree(RELEASE / "runs" / name, tmp_path / name), []
    before, manifest = lines(run), json.loads((run / "run.json").read_bytes())

    def one_round(steps, total):
        seen.append(steps)
        if len(seen) == 2:
            signal.raise_signal(signal.SIGTERM)

    outcome = train(None, run, resume=True, on_round=one_round)
    assert seen[0] == before[-1]["steps"] < seen[1] == outcome.steps
    after, starts = lines(run), json.loads((run / "run.json").read_bytes())["starts"]
    assert_holds(after[: len(before)], before)
    assert after[len(before)]["round"] == before[-1]["round"] + 1
    assert starts[:-1] == manifest["starts"] and starts[-1]["changes"] == {}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("ppo", MaskablePPO),
        ("ppo", "econ_baselines.sb3.ppo:FastPPO"),
        ("two_level", MaskablePPO),
        ("dqn_dropout", "econ_baselines.sb3.dqn:DropoutDQN"),
        ("sac_planner", SAC),
    ],
)
def test_an_sb3_zip_loads(name, kind):
    if isinstance(kind, str):
        module, _, attribute = kind.partition(":")
        kind = getattr(import_module(module), attribute)
    model, kept = kind.load(RELEASE / "sb3" / f"{name}.zip", device="cpu"), stored(name, "sb3")
    assert policies.outputs(model.policy, kept["inputs"]) == approx(kept["outputs"], rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("name", ["ppo", "two_level"])
def test_an_sb3_zip_with_the_old_bounds_loads_onto_an_env(name):
    path, kept = RELEASE / "sb3" / f"{name}.zip", stored(name, "sb3")
    policy = load_policy(RELEASE / "runs" / name)
    env = role_env(policy.recipe, policy.make_batch(2), {"ppo": "planner", "two_level": "worker"}[name])
    with pytest.raises(ValueError, match="Observation spaces do not match"):
        MaskablePPO.load(path, env, device="cpu")
    model = MaskablePPO.load(path, env, "cpu", custom_objects={"observation_space": env.observation_space})
    assert policies.outputs(model.policy, kept["inputs"]) == approx(kept["outputs"], rel=1e-4, abs=1e-5)
    model.learn(1)
    assert policies.outputs(model.policy, kept["inputs"]) != approx(kept["outputs"], rel=1e-4, abs=1e-5)


def test_a_saved_sb3_policy_loads():
    kind = import_module("econ_baselines.sb3.network").Network
    network, kept = kind.load(RELEASE / "sb3/ppo.pth", torch.device("cpu")), stored("ppo", "sb3")
    assert policies.outputs(network, kept["inputs"]) == approx(kept["outputs"], rel=1e-4, abs=1e-5)


def test_a_model_store_opens():
    store = ModelStore(RELEASE / "runs/es_planner/learner", 2)
    assert {str(version): store[version]["parameters"].tolist() for version in store.versions} == STORE


def test_a_study_gives_the_same_report_figures(tmp_path):
    data = write_report(results_so_far(RELEASE / "study"), tmp_path / "report.html")
    kept = RELEASE / "report_data"
    assert_holds(*(json.loads((folder / "figures.json").read_bytes()) for folder in (data, kept)))
    assert_same_tables(data, kept)


def test_a_study_keeps_its_policies_and_does_only_what_it_lacks(tmp_path):
    study = shutil.copytree(RELEASE / "study", tmp_path / "study")
    for path in study.rglob("*.safetensors"):
        assert "worker" in load_policy(path).roles
    (study / "seed-5/us_federal.check.json").unlink()
    others = {path: path.read_bytes() for path in study.glob("*/*")}
    results, kept = compare(None, study, processes=0), read_results(RELEASE / "study")
    assert all(path.read_bytes() == data for path, data in others.items())
    redone, was = (r["seeds"][0]["regimes"]["us_federal"].pop("best_response") for r in (results, kept))
    assert redone.keys() >= was.keys()
    assert_holds(results["seeds"], kept["seeds"])
    assert all("budget" in run["outcome"] for run in results["seeds"][0]["regimes"].values())
