"""Without a GPU: the simulator, and compiled kernels under a fake driver. With one, `make test-gpu` runs
the real thing too."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from stage import GTB

HERE = Path(__file__).parent
FAKE_DRIVER = HERE / "fake_driver.py"
SIMULATOR = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
needs_extra = pytest.mark.skipif(find_spec("numba_cuda") is None, reason="needs the extra `cuda`")
EDITED = """
import econ_envs
from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from numba.cuda import dispatcher

PAY = {pay}

class Pay(Component):
    @rule
    def step(self):
        self.agents.treasury = PAY
        if self.clock.time == 2:
            raise ValueError("paid twice")

compiled, compile_cuda = [], dispatcher.compile_cuda
dispatcher.compile_cuda = lambda *args, **options: compiled.append(args[0]) or compile_cuda(*args, **options)
batch = econ_envs.make_batch("one_step_economy_v0", 3, device="cuda", extra_components=["__main__:Pay"])
batch.reset()
batch.step({{}})
print(bool(compiled), batch.snapshot()["agents.treasury"][0])
batch.step({{}})
"""


def run(arguments, environment):
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)


def assert_agrees_with_cpu(n_worlds, steps, environment, *driver):
    result = run([*driver, HERE / "against_cpu.py", str(n_worlds), str(steps)], environment)
    assert result.stdout.endswith("cases agree\n"), result.stderr[-3000:]


def assert_checks_hold(environment, *driver):
    result = run([*driver, HERE / "checks.py"], environment)
    verdicts = {line.split()[-1] for line in result.stdout.splitlines()}
    assert result.returncode == 0 and verdicts == {"holds"}, result.stdout + result.stderr[-5000:]


def test_transfers_errors_and_streams_under_the_simulator():
    assert_checks_hold(SIMULATOR)


@pytest.mark.slow
def test_the_simulator_agrees_with_the_cpu():
    assert_agrees_with_cpu(2, 9, SIMULATOR)


@pytest.mark.slow
@needs_extra
def test_every_scenario_compiles_for_a_gpu_and_agrees_with_the_cpu():
    assert_agrees_with_cpu(5, 30, os.environ, FAKE_DRIVER)


@pytest.mark.slow
@needs_extra
def test_transfers_errors_and_streams_in_compiled_code():
    assert_checks_hold(os.environ, FAKE_DRIVER)


@pytest.mark.slow
@needs_extra
def test_kernels_are_cached_with_their_errors_and_never_stale(tmp_path):
    def play(pay):
        (tmp_path / "edited.py").write_text(EDITED.format(pay=pay))
        result = run([FAKE_DRIVER, tmp_path / "edited.py"], os.environ)
        assert "component Pay: its step, in world 0: paid twice" in result.stderr, result.stderr[-3000:]
        return result.stdout.split()

    assert play(1.0)[1] == "1.0"
    assert play(1.0) == ["False", "1.0"]
    assert play(2.0)[1] == "2.0"


def test_numpy_components_are_refused_by_name():
    own = "lambda wealth, utility, present: wealth.sum(1)"
    code = f"import econ_envs; econ_envs.make_batch({GTB!r}, device='cuda', welfare={own})"
    assert "component Welfare cannot run with device='cuda'" in run(["-c", code], SIMULATOR).stderr


def test_there_is_no_silent_fallback():
    code = f"import econ_envs; econ_envs.make_batch({GTB!r}, device='cuda')"
    errors = run(["-c", code], os.environ | {"CUDA_VISIBLE_DEVICES": ""}).stderr
    assert "ValueError: device='cuda' needs an NVIDIA GPU" in errors


@pytest.mark.skipif(not os.environ.get("ECON_TEST_GPU"), reason="run by `make test-gpu`")
class TestOnAGpu:
    def test_it_agrees_with_the_cpu(self):
        assert_agrees_with_cpu(300, 250, os.environ)

    def test_transfers_errors_and_streams(self):
        assert_checks_hold(os.environ)

    def test_it_trains(self, tmp_path):
        settings = ["--set", "device=cuda", "--set", "total_steps=50000"]
        result = run(
            ["-m", "econ_baselines.cli", "train", "ppo", "--out", tmp_path / "run", *settings], os.environ
        )
        assert result.returncode == 0, result.stderr
