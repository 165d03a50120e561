"""A study of a user's scenario, regimes and metrics: budgets, who pays, the panel, and an interruption."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from econ_baselines import compare, write_panel
from econ_baselines.report import write_report
from econ_baselines.report.figures import Figures
from econ_baselines.report.findings import net_transfers
from econ_baselines.study import regimes
from econ_baselines.study.folder import read_results
from econ_baselines.study.resolve import resolve_study
from econ_baselines.study.stored import results_so_far
from econ_baselines.study.summary import summarize
from econ_envs import Component, one_step_economy_v0
from econ_envs.components import Government, Population
from study.test_learning import TINY

SMALL = {name: value for name, value in TINY.items() if name != "max_cycles"} | {"exploitability_limit": 1e6}
BASIC_INCOME = Government({"basic_income": 500, "period": 2})


class Village(one_step_economy_v0.Settings):
    population: Population | None = Population(wages=[2, 3, 5, 9], weights=[4, 3, 2, 1])


class Windfall(Component):
    def step(self):
        self.agents.transfer(..., 300)


def poorest(batch):
    return batch.agent_metrics()["wealth"].min(axis=1)


STUDY = SMALL | {
    "scenario": Village,
    "seeds": [5, 6],
    "n_spread_seeds": 0,
    "built_in": ["free_market", "flat", "saez_standard"],
    "regimes": {
        "borrowing": {"components": [BASIC_INCOME]},
        "printing": {"components": Windfall},
        "hoarding": {"tax": {"rates": [0.5] * 7, "rebate": False}},
    },
    "metrics": {"poorest": poorest, "collected": "tax_collected"},
    "objective": "poorest",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    compare(STUDY, path := tmp_path_factory.mktemp("own") / "study", processes=0)
    return path


def page(results, tmp_path):
    write_report(results, tmp_path / "report.html")
    return " ".join((tmp_path / "report.html").read_text().split())


@pytest.mark.slow
def test_only_regimes_of_equal_revenue_are_ranked(folder, tmp_path):
    results = results_so_far(folder)
    found = summarize(results)["regimes"]
    assert [name for name, regime in found.items() if regime["rank"]] == [
        "free_market",
        "saez_standard",
        "flat",
    ]
    assert found["borrowing"]["metric_poorest"]["mean"] > found["flat"]["metric_poorest"]["mean"]
    assert found["borrowing"]["budget"]["shortfall"] == approx(500 * 10)
    assert found["printing"]["budget"]["shortfall"] == approx(2 * 300 * 10)
    assert found["hoarding"]["budget"]["shortfall"] == approx(-found["hoarding"]["metric_collected"]["mean"])
    assert page(results, tmp_path).count("spends money that it does not raise") == 2
    borrowers = summarize(results | {"required_revenue": -5000})["regimes"]
    assert [name for name, regime in borrowers.items() if regime["rank"]] == ["borrowing"]


@pytest.mark.slow
def test_the_searches_follow_the_objective_and_saez_gets_the_measured_elasticity(folder):
    results = results_so_far(folder)
    best = max(results["tuning"]["flat"], key=lambda trial: trial["outcome"]["metric_poorest"])
    assert results["objective"] == "metric_poorest" and results["regimes"]["flat"]["choice"] == {
        "rate": best["rate"]
    }
    measured = max(0.1, results["tuning"]["elasticity"]["measured"])
    assert results["regimes"]["saez_standard"]["choice"]["elasticity"] == approx(measured, abs=0.005)


def test_a_search_prefers_a_candidate_that_pays_its_way():
    study = resolve_study({"government": {"revenue_requirement": 7}})

    def trial(rate, product, taxes):
        budget = {"tax": {"income_tax": taxes}, "transfer": {}, "investment": {}}
        return {
            "choice": {"rate": rate},
            "outcome": {"product": product, "budget": budget, "total_income": 900},
        }

    assert regimes.best_choice(study, [trial(0, 1400, 0), trial(0.1, 1300, 70), trial(0.2, 1200, 70)]) == {
        "rate": 0.1
    }


@pytest.mark.slow
def test_a_studys_panel_has_the_episodes_behind_its_figures(folder, tmp_path):
    write_panel(folder, tmp_path / "panel.parquet")
    rows = pd.read_parquet(tmp_path / "panel.parquet")
    assert len(rows) == 6 * 2 * 8 * 4
    own = rows[(rows["regime"] == "hoarding") & (rows["seed"] == 6)]
    outcome = results_so_far(folder)["seeds"][1]["regimes"]["hoarding"]["outcome"]
    assert own.groupby("world")["wealth"].min().mean() == approx(outcome["metric_poorest"])
    assert own.groupby("agent")["tax"].mean().tolist() == approx(outcome["by_rank"]["tax"])


@pytest.mark.slow
def test_an_interrupted_study_is_reported_as_far_as_it_got(folder, tmp_path, econ):
    study = shutil.copytree(folder, tmp_path / "cut")
    for name in "results", "seed-6/flat", "seed-5/printing", "seed-6/printing":
        (study / f"{name}.json").unlink()
    report = econ("report", study, "--panel", tmp_path / "panel.csv")
    assert report.code == 0 and "has not finished" in report.err
    said = " ".join((study / "report.html").read_text().split())
    assert "This study has not finished" in said and "1 of 2 seeds" in said and "<bdi>printing</bdi>" in said
    figures = json.loads((study / "report_data/figures.json").read_text())
    assert figures["unfinished"]["jobs"] - figures["unfinished"]["finished"] == 3
    assert figures["differences"]["flat"]["free_market"]["productivity"]["n"] == 1
    assert "printing" not in set(pd.read_csv(tmp_path / "panel.csv")["regime"])
    for path in study.glob("seed-*/*.json"):
        path.unlink()
    assert "has not finished any regime" in econ("report", study).err


@pytest.mark.slow
@pytest.mark.parametrize("more", [{"seeds": [5, 6, 7]}, {"metrics": {"size": "population"}}])
def test_an_interrupted_extension_is_not_shown_as_finished(folder, tmp_path, more, caplog):
    study = shutil.copytree(folder, tmp_path / "more")
    manifest = json.loads((study / "study.json").read_text())
    manifest["study"] |= more | {"metrics": manifest["study"]["metrics"] | more.get("metrics", {})}
    (study / "study.json").write_text(json.dumps(manifest))
    for path in study, study / "results.json":
        assert results_so_far(path)["unfinished"]["seeds"] == len(manifest["study"]["seeds"])
    assert "unfinished" not in read_results(study) and "before the study was extended" in caplog.text
    assert "unfinished" not in results_so_far(folder)


@pytest.mark.slow
def test_a_metric_can_be_added_without_training_again(folder, tmp_path):
    study = shutil.copytree(folder, tmp_path / "more")
    policies = {path: path.read_bytes() for path in study.rglob("*.safetensors")}
    results = compare(STUDY, study, settings={"metrics.output": "productivity"}, processes=0)
    outcome = results["seeds"][0]["regimes"]["flat"]["outcome"]
    assert outcome["metric_output"] == approx(outcome["productivity"])
    assert policies == {path: path.read_bytes() for path in study.rglob("*.safetensors")}


@pytest.mark.slow
def test_the_commons_report_counts_the_harvest_fee(tmp_path):
    settings = {"scenario": "commons_v0", "built_in": [], "regimes": {"fee": {"fee": 0.5, "quota": None}}}
    study = SMALL | settings | {"max_cycles": 100, "n_workers": 4, "n_spread_seeds": 0}
    figures = Figures(compare(study, tmp_path / "study", processes=0))
    net, income = net_transfers(figures, "fee"), figures.by_rank("by_skill", "fee", "income")
    earned = np.array([row["mean"] for row in income.values()])
    assert earned.any() and list(net.values()) == approx(0.5 * (earned.mean() - earned))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"metrics": {"mine": lambda batch: 0}}, "top level of its module"),
        ({"metrics": {"mine": "tax_colected"}}, "did you mean 'tax_collected'"),
        ({"metrics": {"mine": "builtins:len"}}, "metrics.mine: builtins:len failed with TypeError"),
        ({"metrics": {"mine": "builtins:id"}}, "one number for each world"),
        ({"metrics": {"equality": "equality"}}, "built-in name"),
        ({"objective": "equalty"}, "did you mean 'equality'"),
        ({"built_in": ["saez_standard"]}, "comes from flat"),
    ],
)
def test_a_mistake_is_found_before_any_training(settings, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        compare(settings, tmp_path / "study")


@pytest.mark.slow
def test_under_crra_a_tiny_level_of_utility_does_not_pass_untrained_workers(tmp_path):
    utility = {"function": "crra", "eta": 3, "elasticity": 0.5}
    people = {"wages": [400, 900, 2000], "hours": [10, 12, 15]}
    study = SMALL | {"scenario": "one_step_economy_v0", "population": people, "utility": utility}
    study |= {
        "built_in": ["free_market"],
        "n_spread_seeds": 0,
        "exploitability_limit": 0.03,
        "base_steps": 16,
    }
    found = summarize(compare(study | {"regime_steps": 16}, tmp_path / "study", processes=0))
    assert found["regimes"]["free_market"]["adapted"] is False
