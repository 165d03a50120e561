"""018e5fd stored settings that had no effect. They are refused today, but what holds them still opens."""

import json
import shutil
from pathlib import Path

import pytest

from econ_baselines import compare, load_policy, load_recipe, train
from econ_envs import render
from econ_envs.recording import Recording

RELEASE = Path(__file__).with_name("018e5fd")
RUN = RELEASE / "unused_settings/run"


def test_a_recording_opens_with_the_setting(tmp_path):
    recording = Recording.load(RUN.with_name("recording.npz"))
    assert recording.header.settings["utility"]["eta"] == 0.5
    render.save_page(recording, tmp_path / "page.html")


def test_a_run_opens_and_resumes(tmp_path):
    assert load_policy(RUN).make_batch(2).n_worlds == 2
    run = shutil.copytree(RUN, tmp_path / "run")
    assert train(None, run, resume=True, settings={"total_steps": 200}).steps >= 200


def test_its_recipe_loads_with_a_warning_but_the_setting_is_refused_when_given():
    with pytest.warns(UserWarning, match=r"utility.eta=0.5 has no effect, and is left out"):
        load_recipe(RUN / "recipe.yaml")
    with pytest.raises(ValueError, match=r"utility.eta=0.4 has no effect"):
        load_recipe(RUN / "recipe.yaml", settings={"utility.eta": 0.4})


def test_a_study_carries_on(tmp_path):
    study = shutil.copytree(RELEASE / "study", tmp_path / "study")
    manifest = json.loads((study / "study.json").read_bytes())
    manifest["study"]["env"]["tax"]["n_brackets"] = 3
    (study / "study.json").write_text(json.dumps(manifest))
    with pytest.warns(UserWarning, match=r"tax.n_brackets=3 has no effect"):
        assert compare(None, study, processes=0)["seeds"]
