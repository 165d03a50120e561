import json
import pstats
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from econ_baselines import load_policy, train
from econ_baselines.runs import interrupts
from runs.toy import TOY, contents, lines, result


def evaluated_at(folder):
    return [line["steps"] for line in lines(folder) if line["kind"] == "evaluation"]


def test_a_run_folder_says_what_made_it(tmp_path):
    outcome = train(TOY, "run", settings={"seed": 7})
    assert (outcome.steps, outcome.episodes, outcome.best_score, outcome.ended_by) == (
        120,
        12,
        3,
        "total_steps",
    )
    assert set(contents(tmp_path / "run")) == {
        *("run.json", "recipe.yaml", "best_checkpoint", "last_checkpoint", "metrics.jsonl"),
        "tensorboard/events.out.tfevents.econ",
    }
    manifest = json.loads((tmp_path / "run/run.json").read_text())
    assert (manifest["seed"], manifest["scenario"]) == (7, "gather_trade_build_v0")
    assert manifest["starts"][0]["versions"]["numpy"] == np.__version__


def test_the_folders_recipe_repeats_the_run(unbroken):
    first = train(TOY, "first", settings={"lr": 1e-7, "tax": "no", "seed": 3}).folder
    assert result(train(first / "recipe.yaml", "second").folder) == result(first) != unbroken


@pytest.mark.parametrize(
    ("scores", "best"), [((1, 3, 2), 80), ((2, 2, 1), 40), ((None, -5, None), 80), ((None,) * 3, 40)]
)
def test_the_best_checkpoint_has_the_highest_score(scores, best):
    train(TOY, "run", settings={"scores": scores})
    assert (load_policy("run").steps, load_policy("run", "last").steps) == (best, 120)


@pytest.mark.parametrize(
    ("settings", "ended_by", "steps"),
    [
        ({"evaluations": 1}, "total_steps", [120]),
        ({"total_steps": 1}, "total_steps", [20]),
        ({"term_cond_max_episodes": 6}, "term_cond_max_episodes", [40, 60]),
        ({"term_cond_avg_score": 2.5}, "term_cond_avg_score", [40, 80]),
    ],
)
def test_every_ending_is_evaluated_once(settings, ended_by, steps):
    outcome = train(TOY, "run", settings=settings)
    assert (outcome.ended_by, outcome.steps, evaluated_at(outcome.folder)) == (ended_by, steps[-1], steps)


def test_metrics_are_strict_json_and_tensorboard_draws_them(halfway):
    train(None, halfway, resume=True)
    records = lines(halfway)
    assert records[0]["equality"] is None
    assert records[-1] == {
        **{"schema_version": 1, "kind": "evaluation", "round": 6, "steps": 120, "episodes": 12},
        **{"score": 2, "tax_rates": [0.25, None]},
    }
    curves = EventAccumulator(str(halfway / "tensorboard")).Reload()
    rewards = [(line["steps"], line["reward"]) for line in records if line["kind"] == "training"]
    assert [(point.step, point.value) for point in curves.Scalars("training/reward")] == rewards
    assert [point.value for point in curves.Scalars("evaluation/tax_rates/0")] == [0.25] * 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("step", [0, 20])
def test_a_signal_saves_and_stops(number, step, stop_at, unbroken, caplog):
    handler = signal.getsignal(number)
    outcome = train(TOY, "run", on_round=stop_at(step, number))
    assert (outcome.steps, outcome.ended_by, signal.getsignal(number)) == (step, None, handler)
    assert load_policy("run").steps == step
    assert "has no best_checkpoint yet" in caplog.text
    assert result(train(None, "run", resume=True).folder) == unbroken


def test_only_a_later_second_ctrl_c_stops_at_once(monkeypatch):
    with interrupts.stop_requests() as requested:
        monkeypatch.setattr(interrupts, "_ECHO_SECONDS", 1e9)
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        assert requested()
        monkeypatch.setattr(interrupts, "_ECHO_SECONDS", -1)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_a_run_trains_in_another_thread(unbroken):
    with ThreadPoolExecutor() as pool:
        assert result(pool.submit(train, TOY, "run").result().folder) == unbroken


def test_an_existing_run_is_never_overwritten(halfway):
    before = contents(halfway)
    with pytest.raises(ValueError, match=r"already holds a run.*--resume"):
        train(TOY, halfway)
    assert contents(halfway) == before


@pytest.mark.parametrize("resume", [False, True])
def test_a_users_own_recipe_is_never_overwritten(tmp_path, toy_file, resume):
    own = toy_file.rename(tmp_path / "recipe.yaml")
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=r"holds .*recipe\.yaml"):
        train(own, tmp_path, resume=resume)
    assert contents(tmp_path) == before


def test_other_files_in_the_folder_are_left_alone(tmp_path):
    (tmp_path / "job.log").write_text("started")
    assert train(TOY, tmp_path).steps == 120
    assert (tmp_path / "job.log").read_text() == "started"


@pytest.mark.parametrize("resume", [False, True])
def test_one_folder_takes_one_trainer_at_a_time(resume, unbroken):
    def intrude(steps, total):
        with pytest.raises(ValueError, match="another process is training in run"):
            train(TOY, "run", resume=resume)

    assert result(train(TOY, "run", on_round=intrude).folder) == unbroken


@pytest.mark.parametrize("flag", [True, False])
def test_profiles_split_rollouts_from_training(econ, toy_file, tmp_path, monkeypatch, unbroken, flag):
    monkeypatch.setenv("IS_PROFILER_ON", "false" if flag else "True")
    done = econ("train", toy_file, "--out", "run", *["--profile"] * flag)
    assert "Where the time went" in done.out
    for name, called in ("rollout", "collect"), ("training", "update"):
        stats = pstats.Stats(f"run/{name}_worker_profiler.pstats").stats
        assert {key[2]: row[0] for key, row in stats.items() if key[0].endswith("toy.py")} == {called: 6}
    assert result(tmp_path / "run") == unbroken


def test_profiling_is_off_unless_asked_for(econ, toy_file, tmp_path, monkeypatch):
    monkeypatch.setenv("IS_PROFILER_ON", "False")
    assert econ("train", toy_file, "--out", "run").code == 0
    assert not list(tmp_path.glob("run/*.pstats"))
