"""The compile cache never serves old code, and a fault in it only costs a compilation."""

import errno
import importlib
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.environment import Environment

import econ_envs
from econ_envs.compiler import cache
from econ_envs.compiler.cache import cached_jit
from econ_envs.compiler.fingerprint import fingerprint

RULES = """
import sys
import econ_envs
import wages

class Pay(econ_envs.Component):
    @econ_envs.rule
    def step(self):
        self.agents.coin[0] += wages.wage()

class Paid(econ_envs.Scenario):
    def economy(self):
        return econ_envs.Economy([econ_envs.Role("worker", 2)], [Pay()])

batch = econ_envs.make_batch(Paid)
batch.reset()
batch.step({})
print(batch.agent_metrics()["wealth"][0, 0], "torch" in sys.modules)
"""


def test_an_edit_to_a_rule_in_another_file_is_never_missed(tmp_path):
    (tmp_path / "rules.py").write_text(RULES)
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    for wage in (3, 4):
        (tmp_path / "wages.py").write_text(
            f"import econ_envs\nWAGE = {wage}\n@econ_envs.rule\ndef wage(): return WAGE"
        )
        run = subprocess.run(
            [sys.executable, tmp_path / "rules.py"], env=environment, capture_output=True, text=True
        )
        assert run.stdout.split() == [f"{wage}.0", "False"], run.stderr


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Writes `mine/other.py`, and imports a `main` that uses it, both afresh as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "mine").mkdir()

    def forget():
        for name in ("mine", "mine.other", "mine.main"):
            sys.modules.pop(name, None)

    def start(other, expression="mine.other.X"):
        imports = (
            "import collections, enum, numba, numba.extending, numpy as np\nfrom econ_envs import rule\n"
        )
        (tmp_path / "mine/other.py").write_text(imports + other)
        (tmp_path / "mine/main.py").write_text(
            f"import mine.other\nfrom mine.other import X\ndef main():\n    return {expression}"
        )
        forget()
        importlib.invalidate_caches()
        return importlib.import_module("mine.main").main

    yield start
    forget()


EDITS = {
    "a constant in a package": ("X = {}", "mine.other.X"),
    "a default": ("@rule\ndef X(a={}): return a", "X()"),
    "an enum": ("class X(enum.IntEnum): A = {}", "X.A.value"),
    "an enum's member": ("X = enum.Enum('E', dict(A={})).A", "X.value"),
    "a closure": ("X = (lambda n: rule(lambda: n))({})", "X()"),
    "an inner function": ("N = {}\n@rule\ndef X(): return (lambda: N)()", "X()"),
    "an array": ("X = np.array([{}])", "X[0]"),
    "an array in a tuple": ("X = (np.where(np.arange(2000) == 999, {}, 0),)", "X[0][999]"),
    "a named tuple": ("X = collections.namedtuple('T', 'a b'[:: 3 - 2 * {}])(1, 2)", "X.a"),
    "a type": ("X = [np.int8, np.uint8][{} - 1]", "1 + (X(-1 - 0 * len('a')) > 0)"),
    "an njit function": ("@numba.njit\ndef X(): return {}", "mine.other.X()"),
    "a ufunc": ("@numba.vectorize\ndef X(a): return a * {}", "X(1)"),
    "a jitable function": ("@numba.extending.register_jitable\ndef X(): return {}", "mine.other.X()"),
    "an overload": ("def X(): pass\n@numba.extending.overload(X)\ndef _(): return lambda: {}", "X()"),
    "a module that is passed on": ("N = {}\n@rule\ndef X(module): return module.N", "X(mine.other)"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_to_anything_that_a_function_reaches_is_compiled(start, edit):
    source, expression = EDITS[edit]
    for value, hits in (1, 0), (1, 1), (2, 0):
        compiled = cached_jit(start(source.format(value), expression))
        assert (compiled(), len(compiled.stats.cache_hits)) == (value, hits)


def test_a_global_that_only_shares_an_attributes_name_does_not_count(start):
    main = start("X = 1j", "X.real")
    before = fingerprint(main)
    main.__globals__["real"] = 5
    assert fingerprint(main) == before


@pytest.mark.parametrize("name", ["__main__", "<run_path>"])
def test_a_file_that_was_cached_as_a_module_can_be_run_under_another_name(start, tmp_path, monkeypatch, name):
    start("def X(): return 7")
    assert cached_jit(sys.modules["mine.other"].X)() == 7
    del sys.modules["mine.other"]
    for _ in range(2):  # The second time, the cache has what the first left.
        monkeypatch.setattr(Environment, "_memo", {})  # as in a new process
        assert cached_jit(runpy.run_path(tmp_path / "mine/other.py", run_name=name)["X"])() == 7
        assert "mine.other" not in sys.modules


BONUS = 1.0


@econ_envs.rule
def bonus():
    return BONUS


class Bonus(econ_envs.Component):
    @econ_envs.rule
    def step(self):
        self.agents.coin[0] += bonus()


class Rewarded(econ_envs.Scenario):
    def economy(self):
        return econ_envs.Economy([econ_envs.Role("worker", 2)], [Bonus()])


def test_a_batch_takes_constants_as_they_are_when_it_is_made(monkeypatch, tmp_path):
    """As in a notebook."""
    batches = [econ_envs.make_batch(Rewarded)]
    batches[0].reset()
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    for value in 2.0, 3.0:
        monkeypatch.setitem(globals(), "BONUS", value)
        batches.append(econ_envs.make_batch(Rewarded))
    for batch in batches:
        batch.reset()
        batch.step({})
    assert [batch.agent_metrics()["wealth"][0, 0] for batch in batches] == [1, 2, 3]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-50], lambda data: data[:500] + bytes(100) + data[600:]]
)
def test_a_damaged_file_is_compiled_again_and_mended(start, tmp_path, damage):
    cached_jit(start("X = 7"))()
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    for hits in 0, 1:
        compiled = cached_jit(start("X = 7"))
        assert (compiled(), len(compiled.stats.cache_hits)) == (7, hits)


def test_a_full_disk_gives_a_warning_and_the_new_result(start, tmp_path, monkeypatch):
    def fill_up(path, data):
        with path.open("wb") as file:
            file.write(data[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    cached_jit(start("X = 7"))()
    cache._warn_once.cache_clear()
    with monkeypatch.context() as full, pytest.warns(UserWarning, match="No space left"):
        full.setattr(Path, "write_bytes", fill_up)
        assert cached_jit(start("X = 8"))() == 8
    assert [path.suffix for path in (tmp_path / "cache").rglob("*.*") if path.is_file()] == [".nbc"]
    assert cached_jit(start("X = 8"))() == 8


LOADING = """
import sys
from econ_envs.compiler.cache import cached_jit
from econ_envs.economics.utility import isoelastic

def foreign(coin, eta):
    return coin * eta

for function in isoelastic, foreign:
    cached_jit(function)(4.0, 0.5)
    print("numba.np.linalg" in sys.modules)
"""


@pytest.mark.slow
def test_only_foreign_code_makes_a_cached_start_load_all_of_numba(tmp_path):
    (script := tmp_path / "loading.py").write_text(LOADING)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for loads_all in "True", "False":
        run = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
        assert run.stdout.split() == [loads_all, "True"], run.stderr
