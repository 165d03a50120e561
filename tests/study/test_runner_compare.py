"""`econ compare` on toy jobs: resuming, extending, refusing, signals and a cluster."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from econ_baselines import compare, load_policy
from econ_baselines.runs.folder import Folder
from econ_baselines.study import plan
from econ_baselines.study.folder import read_results
from econ_baselines.study.summary import summarize
from econ_envs.layouts import read_map
from study import toy_jobs

HERE = ("--processes", "0", "--out", "study")
ONE_SEED = ["seed-0/base", "seed-0/taxed"]
WITH_TESTS = {"PYTHONPATH": str(Path(__file__).parents[1])}


@pytest.fixture(autouse=True)
def starts(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_TRACES", str(tmp_path))
    monkeypatch.setattr(plan, "jobs", toy_jobs.jobs)
    monkeypatch.setattr(plan, "collect", toy_jobs.collect)
    return lambda: toy_jobs.starts(tmp_path)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_command_makes_a_folder_and_prints_a_table_or_json(econ, starts):
    table = econ("compare", "--seeds", 2, "--processes", 0)
    (folder,) = Path("runs").glob("study-*")
    assert table.code == 0 and "US federal" in table.out and "(4 of 4)" in table.err
    assert read_results(folder)["study"]["seeds"] == [0, 1]
    for flags in (), ("--resume",), ("--seeds", 2):
        again = econ("compare", "--out", folder, "--json", *flags)
        assert json.loads(again.out)["regimes"]["flat"]["product"]["n"] == 2
    assert len(starts()) == 4


def test_studies_that_start_together_stay_apart(econ, stopped_clock):
    assert [econ("compare", "--seeds", n, "--processes", 0).code for n in (1, 2)] == [0, 0]
    assert sorted(read_results(folder)["study"]["seeds"] for folder in Path("runs").iterdir()) == [
        [0],
        [0, 1],
    ]


@pytest.mark.parametrize(
    "study",
    [
        {"scenario": "one_step_economy_v0", "tax": {"rate_step": 0.1}, "training": {"planner": {"lr": 0.01}}},
        {"scenario": "commons_v0"},
        {"scenario": "public_works_v0", "tax.period": 25},
        {"scenario": "migration_v0", "regimes": {"v1.5": {"tax": "saez", "tax.saez.elasticity": 2}}},
        {"layout": "quadrant", "layout.height": 20, "regimes.split.layout": "split", "adapting.lr": 0.001},
    ],
)
def test_the_same_settings_again_are_no_change(starts, study):
    first = compare(study, "study", quick=True, processes=0)
    count = len(starts())
    assert compare(study, "study", quick=True, processes=0) == compare(None, "study", processes=0) == first
    assert len(starts()) == count


def test_more_seeds_and_regimes_extend_a_study(econ, starts):
    Path("mine.yaml").write_text("base_steps: 500000\nregimes:\n  low: {env: {tax: us_federal}}\n")
    assert econ("compare", "mine.yaml", "--quick", *HERE).code == 0
    assert econ("compare", "mine.yaml", "--quick", *HERE).code == 0
    assert econ("compare", "--set", "regimes.even.env.redistribution=true", *HERE).code == 0
    assert starts() == [*ONE_SEED, "seed-0/low", "seed-0/even"]
    assert econ("compare", "--set", "seeds=[0, 7]", *HERE).code == 0
    assert starts()[4:] == ["seed-7/base", "seed-7/taxed", "seed-7/low", "seed-7/even"]
    assert read_results("study")["study"]["base_steps"] == 500_000


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--set", "base_steps=700000"), "has base_steps=500000, not 700000"),
        (("--set", "n_workers=5"), "has env.n_workers=4, not 5"),
        (("--set", "scenario=commons_v0"), "has scenario='gather_trade_build_v0', not 'commons_v0'"),
        (("--set", "regimes.low.env.tax=saez"), "has regimes.low.env.tax"),
        (("--seeds", 1), "has seeds=[0, 1], not [0]"),
        (("--quick",), "was started without --quick"),
        (("--set", "layout=map.txt"), "has another map in env.layout.rows"),
    ],
)
def test_any_other_change_is_refused_by_name_and_nothing_is_lost(econ, flags, message):
    Path("map.txt").write_text("\n".join(rows := read_map("open_quadrant")))
    study = {"base_steps": 500_000, "seeds": [0, 1], "layout": "map.txt"}
    compare(study | {"regimes": {"low": {"env": {"tax": "us_federal"}}}}, "study", processes=0)
    before = contents("study")
    Path("map.txt").write_text("\n".join(rows).replace("W", "S", 1))
    refused = econ("compare", *flags, *HERE)
    assert (refused.code, refused.out) == (1, "") and message in refused.err
    assert contents("study") == before


def test_a_regime_that_failed_may_be_mended(econ, starts):
    Path("seed-0.mine.raises").touch()
    failed = econ("compare", "--seeds", 1, "--set", "regimes.mine.env.tax=saez", *HERE)
    assert failed.code == 1 and "error: the job seed-0/mine failed: Awkward: no luck" in failed.err
    Path("seed-0.mine.raises").unlink()
    assert econ("compare", "--set", "regimes.mine.env.tax=us_federal", *HERE).code == 0
    assert starts() == [*ONE_SEED, "seed-0/mine", "seed-0/mine"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--out", "notes"), "notes holds draft.txt but no study.json"),
        (("--out", "notes/draft.txt"), "draft.txt: Not a directory"),
        (("--out", "s3://bucket/study"), "should be a folder"),
        (("--out", "new", "--resume"), "there is no study to resume in new"),
        (("--resume",), "--resume needs"),
        (("missing.yaml",), "cannot read the file missing.yaml"),
        (("--out", "new", "--set", "base_step=1"), "did you mean 'base_steps'"),
        (("--seeds", 2, "--set", "seeds=[4]"), "not both"),
        (("--processes", 2, "--cluster", "tcp://127.0.0.1:1"), "not both"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(econ, tmp_path, flags, message):
    Path("notes").mkdir()
    Path("notes/draft.txt").write_text("mine")
    refused = econ("compare", *flags)
    assert refused.code == 1 and message in refused.err and len(refused.err.splitlines()) == 1
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["draft.txt", "notes"]


def test_one_process_at_a_time_works_in_a_folder():
    with Folder(Path("study")).locked(), pytest.raises(ValueError, match="another process is training"):
        compare(None, "study", processes=0)


def test_a_stored_study_imports_no_module_by_itself(econ, tmp_path, monkeypatch):
    Path("their_rules.py").write_text("from econ_envs import Component\nclass Idle(Component): ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    named = ("--set", "regimes.theirs.components=[their_rules:Idle]")
    assert econ("compare", "--seeds", 1, *named, *HERE).code == 0
    for flags in (), ("--seeds", 2), named, ("--import", "their_rules"):
        sys.modules.pop("their_rules", None)
        done = econ("compare", *flags, *HERE)
        trusted = "their_rules" in str(flags)
        assert ("their_rules" in sys.modules, done.code == 0) == (trusted, trusted)
        assert trusted or "if you trust it, import it first (--import their_rules)" in done.err
    del sys.modules["their_rules"]


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_the_running_job_and_the_study_resumes(econ, starts, number):
    """The job would wait for ever, so a stop that waited for it would never come."""
    Path("seed-0.taxed.waits").touch()
    command = [sys.executable, "-m", "study.toy_jobs", "compare", "--seeds=1", "--processes=1", "--out=study"]
    process = psutil.Popen(command, env=os.environ | WITH_TESTS, stderr=subprocess.PIPE, text=True)
    try:
        wait_for(lambda: starts() == ONE_SEED or process.poll() is not None)
        process.send_signal(number)
        err = process.communicate(timeout=300)[1]  # The job's process holds the pipe too.
    finally:
        Path("seed-0.taxed.waits").unlink()
    if number == signal.SIGINT:
        assert process.returncode == 130 and err.endswith("resume with --out study\n")
    assert econ("compare", *HERE).code == 0
    assert starts() == [*ONE_SEED, "seed-0/taxed"]


def test_sigterm_stops_a_job_in_this_process(econ, monkeypatch):
    monkeypatch.setattr(toy_jobs, "work", lambda *arguments: signal.raise_signal(signal.SIGTERM))
    assert econ("compare", *HERE).code == 130


def test_a_process_has_one_thread_and_the_users_modules_and_is_replaced_if_it_dies(starts, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    Path("seed-0.taxed.dies").touch()
    figures = compare({"seeds": [0]}, "study", processes=1, imports=["tabnanny"])["jobs"]["seed-0/taxed"]
    assert starts() == [*ONE_SEED, "seed-0/taxed"]
    assert (figures["threads"], figures["has_module"], figures["needed"]) == ("1", True, ["seed-0/base"])
    assert os.environ["OPENBLAS_NUM_THREADS"] == "8"


def test_a_cluster_gives_the_same_files(econ, starts):
    here = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "processes": False}
    no_pages = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=1, threads_per_worker=2, protocol="tcp", scheduler_kwargs=no_pages, **here
    ) as far:
        assert econ("compare", "--seeds", 2, "--out", "far", "--cluster", far.scheduler_address).code == 0
        assert sum(worker.state.executed_count for worker in far.workers.values()) == 4
    compare({"seeds": [0, 1]}, "near", processes=0)
    for name in "study.json", "seed-1/taxed.safetensors":
        assert Path("far", name).read_bytes() == Path("near", name).read_bytes()


def test_a_study_of_format_1_still_opens_and_carries_on(econ, starts):
    shutil.copytree(Path(__file__).parent / "format_1", "study")
    summary = summarize(read_results("study"))
    assert list(summary["regimes"]) == ["free_market", "us_federal", "Half"]
    assert load_policy("study/seed-0/base.safetensors").recipe.env["n_workers"] == 4
    assert econ("compare", *HERE).code == 0
    assert starts() == ["seed-0/taxed", "seed-0/Half"]
    assert read_results("study")["study"]["adapting"] == {"labor_ramp": [0, 0]}  # Not today's defaults.
