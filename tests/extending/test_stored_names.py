"""Stored settings find the very function or layout that they were given, among any namesakes."""

import json
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from econ_envs import gather_trade_build_v0, scenario_settings
from econ_envs.components import WelfareSettings
from econ_envs.layouts import AnyLayout, UniformLayout

Scenario = gather_trade_build_v0.Settings


def stored(settings):
    return json.loads(settings.model_dump_json())


def closure(value):
    return lambda wealth, utility, present: value


def constant(wealth, utility, present, value):
    return value


class Constant:
    def __init__(self, value):
        self.value = value

    def __call__(self, wealth, utility, present):
        return self.value

    def welfare(self, wealth, utility, present):
        return self.value


def long_array(value):
    values = np.zeros(5000)
    values[2500] = value
    return lambda wealth, utility, present: values.sum()


def nested(value):
    inner = closure(value)
    return lambda *arrays: inner(*arrays)


def opaque(value):
    holder = iter([value] * 9)
    return lambda *_: next(holder)


FACTORIES = {
    "closure": closure,
    "default": lambda value: lambda wealth, utility, present, value=value: value,
    "partial": lambda value: partial(constant, value=value),
    "object": Constant,
    "method": lambda value: Constant(value).welfare,
    "array": long_array,
    "nested": nested,
    "opaque": opaque,
    "lambda": lambda value: (lambda *_: 1) if value == 1 else (lambda *_: 2),
}


@pytest.mark.parametrize("factory", FACTORIES.values(), ids=FACTORIES)
def test_welfare_functions_from_one_factory_stay_apart(factory):
    class First(Scenario):
        welfare: WelfareSettings = WelfareSettings(function=factory(1))

    first = stored(First())
    second = stored(First(welfare=factory(2)))
    assert [First(**values).welfare.function(0, 0, 0) for values in (first, second)] == [1, 2]


def test_a_name_without_its_digest_is_the_scenarios_own_function_or_is_refused():
    class Mild(Scenario):
        welfare: WelfareSettings = WelfareSettings(function=closure(0.5))

    name = stored(Scenario(welfare=closure(7)))["welfare"]["function"].partition("#")[0]
    assert Mild(welfare=name).welfare.function(0, 0, 0) == 0.5
    with pytest.raises(ValueError, match="could be any of"):
        Scenario(welfare=name)


def test_a_function_that_is_defined_again_keeps_its_plain_name(monkeypatch):
    versions = []
    for value in (1, 2):
        monkeypatch.setitem(globals(), "edited", None)
        exec(f"def edited(*_): return {value}", globals())
        versions.append(Scenario(welfare=globals()["edited"]))
    assert stored(versions[1])["welfare"]["function"] == f"{__name__}:edited"
    assert [Scenario(**stored(each)).welfare.function() for each in versions] == [1, 2]


def test_another_process_finds_the_same_function_or_none():
    program = """
import sys
from econ_envs.components import WelfareSettings
def make(value, tags=frozenset("abcdef")):
    return lambda *_: tags and value
given = [WelfareSettings(function=make(int(value))) for value in sys.argv[2:]]
print(WelfareSettings(function=sys.argv[1]).function() if sys.argv[1] else given[0].model_dump_json())
"""

    def run(*arguments):
        return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)

    name = json.loads(run("", "1").stdout)["function"]
    assert run(name, "2", "1", "3").stdout.strip() == "1"
    assert "unknown welfare function" in run(name, "2").stderr


def flooded(row):
    class Flooded(UniformLayout):
        def terrain(self):
            cells = super().terrain()
            cells[row] = "@"
            return cells

    return Flooded


def test_a_users_layout_is_not_read_back_as_the_one_that_it_extends():
    class Wet(Scenario):
        layout: AnyLayout = flooded(1)(height=6)

    other = stored(Wet(layout=flooded(2)(height=7)))
    for settings, height, row in (
        (Wet(**stored(Wet())), 6, 1),
        (Wet(layout={"width": 9}), 6, 1),
        (Wet(**other), 7, 2),
    ):
        assert settings.layout.terrain()[:, 0].tolist() == ["@" if r == row else "." for r in range(height)]
    assert type(Wet(layout={"kind": "uniform"}).layout) is UniformLayout


def test_a_file_that_a_built_in_layout_hides_is_pointed_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "frontier").write_text("W.\n.S")
    with pytest.warns(UserWarning, match="write './frontier'"):
        scenario_settings("migration_v0", layout="frontier")
    assert scenario_settings("migration_v0", layout="./frontier").layout.rows == ("W.", ".S")
