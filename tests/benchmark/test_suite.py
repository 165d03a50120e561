"""`econ suite`: its files, resuming, its statistics, and marl-eval's reader."""

import json
import shutil
from pathlib import Path

import pytest
from distributed import LocalCluster

from browser import chromium, visit  # noqa: F401
from econ_baselines import score, suite
from econ_baselines._benchmark.summary import interquartile_mean

TASKS = ["savings_households_v0", "labor_market_firms_v0"]
SMALL = {"settings": {"total_steps": 640, "n_worlds": 4}, "quick": True}
OWN = "<b>_mine & $1$"
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    (recipe := folder / f"{OWN}.yaml").write_text("learner: ppo\nhidden: [8]\n")
    suite(folder / "out", learners=["ppo", str(recipe)], tasks=TASKS, seeds=2, processes=0, **SMALL)
    return folder / "out"


@pytest.fixture
def copied(finished, tmp_path):
    return Path(shutil.copytree(finished, tmp_path / "out"))


def read(folder, name):
    return json.loads((folder / name).read_text())


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    found = interquartile_mean([[0, 1, 2, 3], [4, 5, 6, 1000]])
    assert (found["mean"], found["n"]) == (3.5, 8) and found["low"] < 3.5 < found["high"]
    assert interquartile_mean([[0], [1]]) == {"mean": 0.5, "low": None, "high": None, "n": 2}
    stratified = interquartile_mean([[0, 0, 0], [1, 1, 1]])  # Tasks differ, and seeds do not.
    assert stratified["low"] == stratified["high"] == 0.5


def test_a_stored_policy_has_its_stored_score(finished):
    runs = read(finished, "results.json")["runs"]
    assert len(runs) == 8 and len({run["score"] for run in runs}) == 8
    run = runs[-1]
    file = finished / f"runs/{run['learner']}/{run['task']}/seed-{run['training_seed']}.safetensors"
    assert score(file, run["task"], quick=True)["score"] == run["score"]


def test_it_resumes_and_extends(copied, econ):
    kept, lost = (copied / f"runs/ppo/{TASKS[0]}/seed-{seed}.safetensors" for seed in (0, 1))
    weights, written = lost.read_bytes(), kept.stat().st_mtime_ns
    lost.write_bytes(weights[:-1])
    shown = econ("suite", "--out", copied, "--processes", 0)
    assert shown.code == 0 and "7 have finished" in shown.err and OWN in shown.out
    assert (lost.read_bytes(), kept.stat().st_mtime_ns) == (weights, written)
    results = suite(copied, learners="ppo", tasks=TASKS[0], seeds=3, processes=0)
    assert [run["training_seed"] for run in results["runs"]] == [0, 1, 2]


def test_a_failed_run_leaves_the_others_and_a_page_that_says_so(copied, monkeypatch):
    def fail_on_firms(policy, task, quick):
        return score(policy, task, quick=quick) if task == TASKS[0] else 1 / 0

    monkeypatch.setattr("econ_baselines._benchmark.learners.score", fail_on_firms)
    with pytest.raises(ChildProcessError, match="ZeroDivisionError"):
        suite(copied, learners=["ppo"], seeds=3, processes=0)
    assert "has not finished" in (copied / "report.html").read_text()
    assert read(copied, "results.json")["learners"]["ppo"]["seeds"] == [0, 1]
    assert list(read(copied, "marl_eval.json")["econ_envs"][TASKS[0]]["ppo"]) == ["seed_0", "seed_1"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--set", "lr=0.1"), "was run with settings"),
        (("--learner", "recurent"), "did you mean 'recurrent'"),
        (("--learner", "PPO.yaml"), "another learner called ppo"),
        (("--learner", "es_planner"), "task"),
        (("--task", "commons"), "unknown task"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(copied, econ, arguments, cause):
    Path("PPO.yaml").write_text("learner: ppo\n")
    before = read(copied, "suite.json")
    assert cause in econ("suite", "--out", copied, *arguments).err
    assert read(copied, "suite.json") == before


def test_it_refuses_a_foreign_folder_and_settings_that_it_cannot_honour(econ):
    Path("notes").mkdir(), Path("notes/mine.txt").touch()
    assert "holds mine.txt" in econ("suite", "--out", "notes").err
    assert "start untrained" in econ("suite", "--out", "new", "--set", "init_from=runs/long").err
    assert "--seeds" in econ("suite", "--out", "new", "--set", "seed=3").err
    assert "no effect" in econ("suite", "--out", "new", "--task", TASKS[0], "--set", "planner.lr=0.1").err


@pytest.mark.parametrize("where", ["processes", "cluster"])
def test_processes_and_a_cluster_give_the_same_weights(finished, where):
    one = {"learners": ["ppo"], "tasks": TASKS[:1], "seeds": 1, **SMALL}
    if where == "processes":
        suite("far", processes=1, **one)
    else:
        here = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "processes": False}
        no_pages = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=1, protocol="tcp", scheduler_kwargs=no_pages, **here) as far:
            suite("far", cluster=far.scheduler_address, **one)
    name = f"runs/ppo/{TASKS[0]}/seed-0.safetensors"
    assert Path("far", name).read_bytes() == (finished / name).read_bytes()


def test_the_page_shows_the_figures_and_keeps_names_as_text(finished, visit):  # noqa: F811
    page = visit(finished / "report.html")
    mean = read(finished, "results.json")["learners"]["ppo"]["score"]["mean"]
    assert f"{abs(mean):.2f} (" in page.inner_text("#overall") and OWN in page.inner_text("#overall")
    assert page.locator("figure svg").count() == 3 and "total_steps=640" in page.inner_text("#settings")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
