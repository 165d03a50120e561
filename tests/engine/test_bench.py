"""The benchmarks run and report. No test looks at how fast."""

import json
import sys

import pytest

from econ_baselines.bench.timing import take_turns
from econ_baselines.cli import main
from stage import SCENARIOS


def test_workloads_take_turns_and_the_first_round_only_warms_up():
    rates = iter([1000, 1000, 1, 10, 3, 30, 2, 20])
    assert take_turns(dict.fromkeys("ab", lambda: next(rates)), seconds=0) == {"a": 2, "b": 20}


def test_bench_prints_json(capsys, monkeypatch):
    monkeypatch.setattr("econ_baselines.bench.sections.EPISODE", 20)
    monkeypatch.setattr("econ_baselines.bench.sections.scenarios_available", lambda: SCENARIOS)
    monkeypatch.delenv("FOUNDATION_PYTHON", raising=False)
    with pytest.raises(SystemExit, match="0"):
        main(["bench", "--json", "--seconds", "0", "--only", "speed", "--only", "scenarios"])
    figures = json.loads(capsys.readouterr().out)
    assert figures["speed"]["batch_256"] > 0
    assert {"gather_trade_build_v0", "migration_v0_over_default"} <= figures["scenarios"].keys()


def test_a_python_without_foundation_is_named(capsys):
    with pytest.raises(SystemExit, match="1"):
        main(["bench", "--only", "speed", "--foundation-python", sys.executable])
    assert "No module named 'ai_economist'" in capsys.readouterr().err


def test_list_names_scenarios_and_recipes(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["list", "--json"])
    names = json.loads(capsys.readouterr().out)
    assert "gather_trade_build_v0" in names["scenarios"] and "ppo" in names["recipes"]


@pytest.mark.slow
def test_bench_reports_evolution_and_the_waits(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["bench", "--json", "--seconds", "0", "--only", "evolution", "--only", "startup"])
    figures = json.loads(capsys.readouterr().out)
    assert figures["evolution"].keys() == {"synchronous", "asynchronous", "limit", "ratio", "dropped"}
    assert {"help_seconds", "first_evaluate_seconds", "later_evaluate_seconds"} <= figures["startup"].keys()
