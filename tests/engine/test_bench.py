"""The benchmarks run and report. No test looks at how fast."""

import json
import sys
from pathlib import Path

import pytest

from econ_baselines.bench.timing import take_turns
from econ_baselines.cli import main
from stage import SCENARIOS


def test_workloads_take_turns_and_the_first_round_only_warms_up():
    rates = iter([1000, 1000, 1, 10, 3, 30, 2, 20])
    assert take_turns(dict.fromkeys("ab", lambda: next(rates)), seconds=0) == {"a": 2, "b": 20}


@pytest.mark.slow
def test_bench_prints_json(capsys, monkeypatch):
    monkeypatch.setattr("econ_baselines.bench.sections.EPISODE", 20)
    monkeypatch.setattr("econ_baselines.bench.sections.scenarios_available", lambda: SCENARIOS)
    monkeypatch.delenv("FOUNDATION_PYTHON", raising=False)
    with pytest.raises(SystemExit, match="0"):
        main(["bench", "--json", "--seconds", "0", "--only", "speed", "--only", "scenarios"])
    figures = json.loads(capsys.readouterr().out)
    assert figures["speed"]["batch_256"] > 0
    assert {"gather_trade_build_v0", "migration_v0_over_default"} <= figures["scenarios"].keys()


@pytest.mark.slow
def test_the_other_sections_report(capsys, monkeypatch):
    monkeypatch.setattr("econ_baselines.bench.sections.EPISODE", 20)
    monkeypatch.setattr("econ_baselines.bench.training._ROUNDS", 1)
    only = "--only", "generated_maps", "--only", "training_variants", "--only", "training_threads"
    with pytest.raises(SystemExit, match="0"):
        main(["bench", "--json", "--seconds", "0", *only, "--baseline", str(Path(__file__).parents[2])])
    figures = json.loads(capsys.readouterr().out)
    assert figures["gain"].keys() == {"batch_256", "parallel_env", "training"}
    assert figures["generated_maps"]["uniform_over_fixed"] > 0
    assert figures["training_variants"]["mappo_over_plain"] > 0
    assert figures["training_threads"]["threads_over_processes"] > 0


@pytest.mark.slow
def test_the_baseline_is_the_code_in_its_folder(capsys, tmp_path):
    with pytest.raises(SystemExit, match="1"):
        main(["bench", "--only", "gain", "--baseline", str(tmp_path)])
    assert "is not a checkout" in capsys.readouterr().err
    for package in "econ_envs", "baselines/econ_baselines":
        (tmp_path / package).mkdir(parents=True)
        (tmp_path / package / "__init__.py").write_text("raise ImportError('the other version')")
    with pytest.raises(SystemExit, match="1"):
        main(["bench", "--only", "gain", "--baseline", str(tmp_path)])
    assert "the other version" in capsys.readouterr().err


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
