"""Without a GPU: PTX and the simulator. With one, `make test-gpu` runs the real thing too."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from numba import cuda, types

import econ_envs
from econ_envs.compiler.rule import is_rule
from stage import GTB, SCENARIOS

SIMULATOR = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
needs_extra = pytest.mark.skipif(find_spec("numba_cuda") is None, reason="needs the extra `cuda`")
OTHER_RULES = [
    {"tax": "saez", "observation": "compact", "redistribution": True, "wealth_tax": {}, "government": {}},
    {"tax": "none", "observation": "flat"},
]


def run(arguments, environment):
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)


def assert_agrees_with_cpu(n_worlds, steps, environment):
    result = run([Path(__file__).with_name("against_cpu.py"), str(n_worlds), str(steps)], environment)
    assert result.stdout.endswith("cases agree\n"), result.stderr[-3000:]


@pytest.mark.slow
@needs_extra
def test_every_rule_compiles_to_ptx(monkeypatch):
    from econ_envs.compiler.kernels import copy_kernel, kernel_for

    monkeypatch.setattr(
        "numba.cuda.dispatcher.get_current_device", lambda: SimpleNamespace(compute_capability=(9, 0))
    )
    rules = {}
    for name, settings in [(name, {}) for name in SCENARIOS] + [(GTB, s) for s in OTHER_RULES]:
        engine = econ_envs.make_batch(name, **settings)._engine
        stages = [
            *engine.start_stages(),
            *engine.step_stages(),
            *engine.hooks("measure"),
            engine.rewards.idle,
        ]
        stages += [stage for actions in engine.actions.values() for stage in (actions.check, actions.sample)]
        assert all(map(is_rule, stages))
        rules |= {(type(stage.__self__), stage.__name__): stage for stage in stages}
    whole_step = econ_envs.make_batch(GTB)._engine.step_stages()
    for program in [*([rule] for rule in rules.values()), whole_step]:
        ptx, _ = cuda.compile_ptx(
            kernel_for(program).py_func, (types.int64[::1], types.bool_[::1]), cc=(9, 0)
        )
        assert ".entry" in ptx and ".extern .func" not in ptx  # nothing is left for a runtime to supply
    ptx, _ = cuda.compile_ptx(copy_kernel.py_func, (types.int64[:, ::1], types.int32[:, :]), cc=(9, 0))
    assert ".entry" in ptx


@pytest.mark.slow
def test_the_simulator_agrees_with_the_cpu():
    assert_agrees_with_cpu(2, 9, SIMULATOR)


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

    def test_it_trains(self, tmp_path):
        settings = ["--set", "device=cuda", "--set", "total_steps=50000"]
        result = run(
            ["-m", "econ_baselines.cli", "train", "ppo", "--out", tmp_path / "run", *settings], os.environ
        )
        assert result.returncode == 0, result.stderr
