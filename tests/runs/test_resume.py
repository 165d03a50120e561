import json
import os
import shutil

import pytest

from econ_baselines import train
from runs.toy import TOY, contents, lines, result


@pytest.mark.parametrize(
    "settings",
    [
        {"checkpoint_seconds": 0},
        {"checkpoint_seconds": 0, "term_cond_max_episodes": 6},
        {"term_cond_avg_score": 3},
    ],
)
def test_a_run_resumes_from_what_a_kill_leaves_at_any_write(tmp_path, monkeypatch, settings):
    left, rename = [], os.replace

    def keep():
        left.append(shutil.copytree(tmp_path / "run", tmp_path / f"killed{len(left)}"))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: keep())
        patch.setattr(os, "replace", lambda *paths: (rename(*paths), keep()))
        expected = result(train(TOY, "run", settings=settings).folder)
    assert len(left) > 15
    for folder in left:
        train(TOY, folder, settings=settings, resume=True)
        assert result(folder) == expected
        assert contents(folder).keys() == contents(tmp_path / "run").keys()


def test_torn_and_repeated_lines_of_metrics_are_dropped(halfway, unbroken, tmp_path):
    (halfway / "metrics.jsonl").write_bytes((tmp_path / "unbroken/metrics.jsonl").read_bytes()[:-20])
    assert result(train(None, halfway, resume=True).folder) == unbroken


def test_a_moved_run_resumes(halfway, unbroken, tmp_path):
    assert result(train(None, halfway.rename(tmp_path / "é lsewhere"), resume=True).folder) == unbroken


def test_a_checkpoint_alone_is_enough(halfway, unbroken, tmp_path):
    (tmp_path / "run").mkdir()
    shutil.copy(halfway / "last_checkpoint", tmp_path / "run")
    assert result(train(None, "run", resume=True).folder)[:2] == unbroken[:2]


def test_resuming_a_finished_run_changes_nothing(econ, toy_file, tmp_path):
    train(TOY, "run")
    before = contents(tmp_path / "run")
    done = econ("train", toy_file, "--out", "run", "--resume")
    assert (done.code, contents(tmp_path / "run")) == (0, before)
    assert "finished already" in done.err


def test_resuming_nothing_needs_a_recipe(tmp_path):
    with pytest.raises(ValueError, match="no run to resume in run"):
        train(None, "run", resume=True)
    assert not (tmp_path / "run").exists()


def test_settings_need_not_be_given_again(stop_at):
    settings = {"lr": 0.5, "build.payment": 3}
    train(TOY, "run", settings=settings, on_round=stop_at(60))
    assert result(train(TOY, "run", resume=True).folder) == result(
        train(TOY, "whole", settings=settings).folder
    )


@pytest.mark.parametrize(
    ("recipe", "settings", "message"),
    [
        (None, {"lr": 0.2}, "lr=0.1, not 0.2"),
        ({**TOY, "env": {"build": {"payment": 1}}}, {}, "env.build.payment=10.0, not 1.0"),
        (None, {"scenario": "untaxed"}, "scenario='gather_trade_build_v0', not 'untaxed'"),
        ("ppo", {}, "learner='runs.toy:ToyRecipe', not 'ppo'"),
    ],
)
def test_a_changed_recipe_is_refused(halfway, recipe, settings, message):
    before = contents(halfway)
    with pytest.raises(ValueError, match=f"the run has {message}"):
        train(recipe, halfway, settings=settings, resume=True)
    assert contents(halfway) == before


def test_an_edited_recipe_is_refused(halfway):
    path = halfway / "recipe.yaml"
    path.write_text(path.read_text().replace("lr: 0.1", "lr: 0.3"))
    with pytest.raises(ValueError, match=r"recipe was edited: it has lr=0\.1, not 0\.3"):
        train(None, halfway, resume=True)


def test_a_finished_run_can_be_made_longer(caplog):
    train(TOY, "run")
    outcome = train(None, "run", settings={"total_steps": 200}, resume=True)
    assert [line["steps"] for line in lines(outcome.folder) if line["kind"] == "training"] == [
        *range(20, 201, 20)
    ]
    assert "total_steps changed midway" in caplog.text
    start = json.loads((outcome.folder / "run.json").read_text())["starts"][-1]
    assert (start["steps"], start["changes"]) == (120, {"total_steps": [120, 200]})
    assert train(None, "run", resume=True) == outcome


def test_other_package_versions_get_a_warning(halfway, caplog):
    manifest = json.loads((halfway / "run.json").read_text())
    manifest["starts"][0]["versions"]["numpy"] = "1.0"
    (halfway / "run.json").write_text(json.dumps(manifest))
    assert train(None, halfway, resume=True).steps == 120
    assert "trained with numpy 1.0" in caplog.text
