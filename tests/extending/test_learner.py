"""A learner from outside the package gets runs, resume, evaluation and the command line."""

import json
import signal
from pathlib import Path

import pytest

import econ_baselines
from econ_baselines import cli
from econ_envs.core.settings import read_mapping

EXAMPLE = Path(__file__).parents[2] / "examples/linear_learner.py"
RECIPE = read_mapping(EXAMPLE.with_suffix(".yaml")) | {"max_cycles": 48, "evaluations": 2}


@pytest.fixture(autouse=True)
def on_the_path(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE.parent)


def test_it_is_under_100_lines():
    assert len(EXAMPLE.read_text().splitlines()) < 100


@pytest.mark.slow
def test_it_learns_through_the_command_line(tmp_path, capsys):
    scores = []
    for steps in "512", "100000":
        out = str(tmp_path / steps)
        (file := tmp_path / "recipe.json").write_text(json.dumps(RECIPE | {"total_steps": int(steps)}))
        for arguments in ["train", str(file), "--out", out], ["evaluate", out, "--json"]:
            capsys.readouterr()
            with pytest.raises(SystemExit, match="0"):
                cli.main(arguments)
        scores.append(json.loads(capsys.readouterr().out)["score"])
    assert scores[1] > scores[0] + 1


def test_it_resumes_exactly(tmp_path):
    recipe = RECIPE | {"total_steps": 4096}
    econ_baselines.train(recipe, tmp_path / "whole")
    stop = lambda steps, total: steps == 1024 and signal.raise_signal(signal.SIGINT)  # noqa: E731
    assert econ_baselines.train(recipe, tmp_path / "parts", on_round=stop).ended_by is None
    econ_baselines.train(None, tmp_path / "parts", resume=True)
    whole, parts = (next((tmp_path / run).glob("last*")).read_bytes() for run in ("whole", "parts"))
    assert whole == parts
