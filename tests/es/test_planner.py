"""`econ train es_planner`."""

import json
import shutil
import signal
import sys

import pytest

from econ_baselines import cli, load_policy, train
from econ_baselines.es import ModelStore

SMALL = {"n_workers": 4, "tax.rate_step": 0.5, "evaluators": 0, "evaluations": 2}
QUICK = SMALL | {"synchronous": True, "batch_size": 4, "total_steps": 320, "max_to_keep": 3}


def lines(run, kind):
    records = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [record for record in records if record["kind"] == kind]


@pytest.mark.slow
@pytest.mark.parametrize("welfare", ["inverse_income_utility", "equality_times_productivity"])
def test_it_closes_most_of_the_gap(tmp_path, welfare):
    train("es_planner", tmp_path, settings={"welfare.function": welfare, "evaluators": 0, "evaluations": 1})
    assert lines(tmp_path, "evaluation")[-1]["gap_closed"] > 0.9


@pytest.mark.parametrize("store", ["in step", "ahead", "lost"])
def test_a_synchronous_run_resumes_exactly(tmp_path, store):
    def stop(steps, total):
        if steps == 96:
            signal.raise_signal(signal.SIGTERM)

    whole = train("es_planner", tmp_path / "whole", settings=QUICK).folder
    broken = train("es_planner", tmp_path / "broken", settings=QUICK, on_round=stop).folder
    assert ModelStore(broken / "learner", 99).versions == [4, 5, 6]
    if store != "in step":
        shutil.rmtree(broken / "learner")
    if store == "ahead":  # As a kill between checkpoints leaves it.
        shutil.copytree(whole / "learner", broken / "learner")
    train(None, broken, resume=True)
    assert (broken / "last_checkpoint").read_bytes() == (whole / "last_checkpoint").read_bytes()
    assert ModelStore(broken / "learner", 99).versions == [18, 19, 20]


def test_by_default_it_is_asynchronous_on_local_processes(tmp_path):
    train(
        "es_planner", tmp_path, settings=QUICK | {"evaluators": 1, "synchronous": False, "tax.rate_max": 0.5}
    )
    updates = lines(tmp_path, "training")
    assert [line["version"] for line in updates] == list(range(1, 21))
    assert any(line["staleness"] for line in updates)
    assert 0 <= load_policy(tmp_path).rates.min() <= load_policy(tmp_path).rates.max() <= 0.5


def test_episode_counts(tmp_path):
    settings = QUICK | {"num_episodes_between_training": 10, "term_cond_max_episodes": 30}
    train("es_planner", tmp_path, settings=settings)
    assert [line["episodes"] for line in lines(tmp_path, "training")] == [10, 20, 30]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--set", "scenario=commons_v0"], "best responses are known"),
        (["--set", "tax=saez"], "needs tax=planner"),
        (["--set", "planner_multi_action=false"], "7 rates at once"),
        (["--cluster", "ADDRESS"], "pip install '.[cluster]'"),
    ],
)
def test_refusals_leave_no_run(tmp_path, capsys, monkeypatch, options, reason):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SystemExit, match="1"):
        cli.main(["train", "es_planner", "--out", str(tmp_path / "run"), *options])
    assert reason in capsys.readouterr().err
    assert not (tmp_path / "run").exists()
