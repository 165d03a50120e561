"""The package as users install it. Its folders are read-only throughout. Run by `make test-install`."""

import json
import socket
import subprocess
from pathlib import Path

import pytest

from installed.environment import Environment, pip, set_writable

ROOT = Path(__file__).parents[2]
PACKAGES = {"econ_envs": "", "econ_baselines": "baselines"}
SHORT = ("--set", "max_cycles=10")
STEP_ALONE = """
import econ_envs

class Idle(econ_envs.Scenario):
    def economy(self):
        return econ_envs.Economy([econ_envs.Role("worker", 2)], [])

batch = econ_envs.make_batch(Idle)
batch.reset()
print(batch.step({})[1]["worker"].tolist())
"""


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree as it is now, without what git ignores."""
    folder = tmp_path_factory.mktemp("clone")
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (
        ["init", "--quiet"],
        ["--work-tree", ROOT, "add", "--all"],
        ["commit", "--quiet", "--message", "Snapshot"],
        ["checkout", "--quiet", "--", "."],
    ):
        subprocess.run([*git, *command], check=True)
    return folder


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """One for both sources, so that the rules are compiled once."""
    environment = Environment(tmp_path_factory.mktemp("user"))
    yield environment
    set_writable(environment.site.glob("econ_*"), True)


@pytest.fixture(scope="module")
def user(request, environment, clone, tmp_path_factory):
    """The environment, with the package installed from a wheel or from a git URL."""
    if request.param == "wheel":
        wheels = tmp_path_factory.mktemp("wheels")
        pip("wheel", "--no-deps", "--wheel-dir", wheels, clone)
        environment.install(next(wheels.glob("*.whl")))
    else:
        environment.install(f"econ-envs @ git+file://localhost{clone}")
    return environment


from_both = pytest.mark.parametrize("user", ["wheel", "git"], indirect=True)
from_wheel = pytest.mark.parametrize("user", ["wheel"], indirect=True)


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in paths}


@from_both
def test_every_file_is_installed(user, clone):
    for package, parent in PACKAGES.items():
        assert files(user.site / package) == files(clone / parent / package)
    assert list(user.site.glob("econ_envs-*.dist-info/licenses/LICENSE"))


@from_wheel
def test_without_extras_it_plays_and_caches_outside_the_package(user):
    user.provide()
    assert "ModuleNotFoundError" in user.run("python", "-c", "import torch", status=1).stderr
    write = "import econ_envs; open(econ_envs.__path__[0] + '/__pycache__/probe', 'w')"
    assert "PermissionError" in user.run("python", "-c", write, status=1).stderr

    assert "gather_trade_build_v0" in user.run("econ", "list").stdout
    for name, start in ("random.gif", b"GIF"), ("random.html", b"<!doctype html"):
        assert user.run("econ", "play", *SHORT, "--out", name).stderr == ""
        assert Path(name).read_bytes().lower().startswith(start.lower())
    assert list(user.home.rglob("*.nbc")) and not list(user.site.glob("econ_*/**/*.nbc"))


@from_wheel
@pytest.mark.parametrize(
    ("installed", "command", "extra"),
    [
        ((), "train ppo", "train"),
        ((), f"evaluate {ROOT}/tests/released/018e5fd/runs/dqn_dropout", "train"),
        ((), "compare --quick --out study", "train"),
        ((), "bench --only training", "train"),
        ((), "bench --only cuda", "cuda"),
        (("train",), "train ppo --out s3://bucket/run --s3-endpoint http://{address}", "s3"),
        (("train",), "train es_planner --cluster tcp://{address}", "cluster"),
    ],
)
def test_a_command_names_the_extra_that_it_needs(user, installed, command, extra):
    user.provide(*installed)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        arguments = command.format(address=f"127.0.0.1:{ours.getsockname()[1]}").split()
        (message,) = user.run("econ", *arguments, status=1).stderr.splitlines()
    assert f"[{extra}]" in message


@from_wheel
def test_with_nowhere_to_cache_it_warns_once_and_runs(user):
    user.provide()
    with user.empty_read_only_home():
        done = user.run("python", "-c", STEP_ALONE)
    assert done.stdout == "[[0.0, 0.0]]\n" and done.stderr.count("set NUMBA_CACHE_DIR") == 1


@from_wheel
def test_importing_loads_no_torch_even_if_it_is_there(user):
    user.provide("train")
    code = "import sys, econ_envs, econ_baselines.cli; print('torch' in sys.modules); import torch"
    assert user.run("python", "-c", code).stdout == "False\n"


@from_wheel
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_child_processes_agree_with_their_parent(user, method):
    user.provide("train")
    assert user.run("python", Path(__file__).with_name("children.py"), method).stdout == f"{method} agrees\n"


@from_both
def test_it_trains_evaluates_and_plays(user):
    user.provide("train")
    user.run("econ", "train", "ppo", "--out", "run", *SHORT, "--set", "total_steps=8192")
    assert 0 <= json.loads(user.run("econ", "evaluate", "run", "--json").stdout)["equality"] <= 1
    user.run("econ", "play", "run", "--out", "run.html")
    assert Path("run.html").stat().st_size > 10_000


@from_wheel
def test_without_extras_the_shipped_policies_work(user):
    user.provide()
    done = user.run("econ", "evaluate", "pretrained:free_market", "--json", "--worlds", "8")
    assert json.loads(done.stdout)["productivity"] > 2000
    for name in "pair.html", "pair.gif":
        played = user.run("econ", "play", "pretrained:saez", "pretrained:planner", *SHORT, "--out", name)
        assert played.stderr == "" and Path(name).stat().st_size > 10_000


@from_wheel
def test_a_report_needs_only_its_own_extra(user):
    command = ("econ", "report", ROOT / "tests/study/format_1", "--out", "report.html")
    user.provide()
    assert "[report]" in user.run(*command, status=1).stderr
    user.provide("report")
    user.run(*command)
    assert "<svg" in Path("report.html").read_text(encoding="utf-8")


@from_wheel
def test_without_supersuit_its_script_says_what_to_install(user):
    user.provide("train")
    script = ROOT / "baselines/supersuit_ppo.py"
    code = f"import runpy, sys; sys.modules['supersuit'] = None; runpy.run_path({str(script)!r})['train']()"
    assert "pip install supersuit" in user.run("python", "-c", code, status=1).stderr.splitlines()[-1]
