"""The run layer with a real learner and the real engine."""

import resource
import shutil
import signal
from pathlib import Path

import pytest

from econ_baselines import load_policy, train
from econ_baselines.evaluation import evaluate
from econ_baselines.runs.checkpoint import FORMAT_VERSION, Checkpoint
from runs.kills import ROUND, TINY, interrupt
from runs.toy import lines, result

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.slow
def test_a_killed_run_ends_as_an_unbroken_one(tmp_path):
    rounds, broken = 100, tmp_path / "broken"
    whole = train(TINY, "whole", settings={"total_steps": rounds * ROUND}).folder
    assert interrupt(broken, rounds, 3, "save")[0] == -signal.SIGKILL
    assert any(broken.glob(".*_checkpoint.partial"))
    assert interrupt(broken, rounds, 15, "training", delay=0.01)[0] == -signal.SIGKILL
    code, output = interrupt(broken, rounds, 30, "training", number=signal.SIGTERM)
    assert (code, "Resuming at step" in output, "Stopped and saved" in output) == (0, True, True)
    assert result(train(None, broken, resume=True).folder) == result(whole)


def test_a_disk_that_fills_during_a_save_loses_nothing(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(steps, total):
        if steps == 96:
            resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, limits[1]))

    try:
        with pytest.raises(OSError, match="cannot write run/last_checkpoint: File too large"):
            train(TINY, "run", on_round=fill)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Checkpoint.read(tmp_path / "run/last_checkpoint").progress.steps == 96
    assert result(train(None, "run", resume=True).folder) == result(train(TINY, "whole").folder)


@pytest.mark.parametrize("key", ["layout", "layout.file"])
def test_a_run_holds_its_map_and_repeats_without_the_file(tmp_path, stop_at, key):
    (tmp_path / "map.txt").write_text("W....S\n......\n..@@..\n......\nS....W\n")
    settings = {key: "map.txt", "start": "random", "total_steps": 48}
    train(TINY, "first", settings=settings, on_round=stop_at(16))
    train(TINY, "first", settings=settings, on_round=stop_at(32), resume=True)
    (tmp_path / "map.txt").unlink()
    first = train("ppo", "first", resume=True).folder
    assert result(train(first / "recipe.yaml", "second").folder) == result(first)


def test_a_deepracer_file_sets_the_run(econ, tmp_path):
    clean = FIXTURES / "deepracer.json"
    (tmp_path / "windows.json").write_bytes(clean.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    for file in clean, tmp_path / "windows.json":
        done = econ("train", "ppo", "--hyperparameters", file, "--set", "max_cycles=20", "--out", file.stem)
        assert [line for line in done.err.splitlines() if "warning" in line] == [
            "warning: sac_alpha has no effect: ppo has no use for it"
        ]
        assert "Reached term_cond_max_episodes at step 160 (8 episodes)" in done.out
    assert [line["episodes"] for line in lines(tmp_path / "windows") if line["kind"] == "training"] == [4, 8]
    assert result(tmp_path / "windows") == result(tmp_path / "deepracer")


def test_metrics_hold_the_economys_figures():
    records = lines(train(TINY, "run").folder)
    figures = {"productivity", "equality", "welfare"}
    assert records[-1].keys() >= {*figures, "rewards", "tax_rates"}
    assert any(
        record.keys() >= {*figures, "reward/worker", "reward/planner", "tax_rate_0"}
        for record in records
        if record["kind"] == "training"
    )


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_checkpoint_of_every_format_opens_evaluates_and_resumes(tmp_path, version):
    kept = FIXTURES / f"format_{version}.safetensors"
    assert len(evaluate(load_policy(kept), 2, 0)["utility"]) == 4
    (tmp_path / "run").mkdir()
    shutil.copy(kept, tmp_path / "run/last_checkpoint")
    steps = []
    train(None, "run", resume=True, on_round=lambda step, total: steps.append(step))
    assert steps == [80, 96, 112, 128, 144, 160]
