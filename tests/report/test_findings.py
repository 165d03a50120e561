"""What the report says follows from the figures."""

import html
import json
import re
import subprocess
import sys
from collections import defaultdict

import pytest

from econ_baselines.cli import main
from econ_baselines.report import page
from econ_baselines.report.figures import Figures
from econ_baselines.study.terminal import show
from studies import made_up_results, with_convergence


@pytest.fixture(autouse=True)
def no_charts(monkeypatch):
    """They take most of the time, and test_page.py draws them."""
    monkeypatch.setattr(page, "draw_charts", lambda figures: defaultdict(lambda: [""]))


def words(results):
    markup = page.page(Figures(results)).replace("</td>", " ")
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def runs(results, name):
    return [seed["regimes"][name] for seed in results["seeds"]]


def with_outcomes(key="product", results=None, **by_regime):
    results = results or made_up_results()
    for name, values in by_regime.items():
        for run, value in zip(runs(results, name), values, strict=True):
            run["outcome"][key] = value
    return results


def test_a_clear_winner_and_a_close_rival():
    results = with_outcomes(flat=[5000, 5010, 5020], planner=[4900, 5100, 5000])
    with_outcomes("productivity", results, flat=[900] * 3, free_market=[1000] * 3)
    with_outcomes("equality", results, flat=[0.5] * 3, free_market=[0.25] * 3)
    said = words(results)
    assert "cannot tell which does best: Best flat tax and Learned planner" in said
    assert "Best flat tax has the highest mean, with" in said and "productivity of 5,010 ± 25." in said
    assert (
        "clearly ahead of Saez, tuned; US federal and Free market. These seeds cannot tell it apart from "
        "Learned planner. Against the free market, productivity is lower by 10.0% "
        "(\N{MINUS SIGN}100 ± 0), and equality is higher (+0.250 ± 0.000)."
    ) in said
    assert not re.search("has not won|ranks first|does not do best", said)


def test_differences_within_the_noise_get_no_direction(capsys):
    results = with_outcomes(flat=[5000] * 3, saez=[4000, 5000, 9000], free_market=[1000, 4000, 7000])
    with_outcomes("productivity", results, flat=[900, 1200, 700], free_market=[1000] * 3)
    said = words(results)
    assert "the difference in productivity may be chance (\N{MINUS SIGN}67 ± 625)" in said
    assert "has not won" not in said and "productivity is lower" not in said
    show(Figures(results).summary)
    shown = " ".join(capsys.readouterr().out.split())
    assert "which of these does best: Best flat tax; Free market" in shown and "ahead" not in shown
    assert "Findings With one seed, this study cannot tell the order" in words(made_up_results(seeds=1))


@pytest.mark.parametrize(("shares", "is_near"), [([0.01, 0.04, 0.06], True), ([0.06] * 3, False)])
def test_a_verdict_within_the_noise_is_said_to_be(shares, is_near, capsys):
    results = with_convergence(made_up_results())
    for run, share in zip(runs(results, "flat"), shares, strict=True):
        run["best_response"]["exploitability"] = share
    show(Figures(results).summary)
    assert ("includes the limit: Best flat tax." in words(results)) == is_near
    assert ("Other seeds may change" in capsys.readouterr().out) == is_near


def test_a_regime_has_its_own_cutoffs_and_unrounded_rates():
    results, cutoffs = made_up_results(added=["mine"]), [0, 5, 12.5, 50, 102.5, 200, 300]
    results["study"]["regimes"] = {"mine": {"env": {"tax": {"cutoffs": cutoffs}}}}
    results["regimes"]["flat"]["choice"] = {"rate": 0.125}
    said = words(with_outcomes("tax_rates", results, mine=[[0.125] * 7] * 3))
    assert f"mine {'12.5% ' * 7}from an income of 0 5 12.5 50 102.5 200 300" in said and "at 12.5%" in said
    assert "37% from an income of 0 9.7 39.475" in said


def test_a_lead_within_the_spread_is_not_claimed():
    for spread, claimed in (50, True), (150, False):
        said = words(with_convergence(with_outcomes(flat=[5000] * 3, planner=[4900] * 3), spread))
        assert ("Best flat tax ranks first" in said) == claimed and f"spread {spread}" in said
        assert ("cannot tell which does best: Best flat tax and Learned planner" in said) != claimed
        assert "Saez is not ranked" in said and "skill rank 4 gained 20.0 in utility, where" in said
        assert "adapted" not in said and "first release" not in said and "still moving" not in said


def test_what_a_study_cannot_tell_is_said():
    assert "cannot tell the order" in words(with_convergence(made_up_results(seeds=1)))
    assert "the first release" in words(made_up_results())
    results = with_convergence(made_up_results())
    del results["seeds"][0]["starts"]
    for run in runs(results, "flat"):
        run["drift"] = 0.1 + run["drift"]
    assert "No spread was measured" in words(results) and "Best flat tax still moving" in words(results)


def test_a_planner_that_loses_is_said_to():
    assert re.search(
        r"Learned planner does not do best, with 2 ± 2\. It is clearly behind",
        words(with_outcomes(planner=[1, 2, 3])),
    )


def test_a_false_winner_is_named_with_its_deviation():
    said = words(with_outcomes(saez=[9000] * 3))
    assert "Saez is not ranked" in said and "Saez ranks first" not in said
    assert "skill rank 4 gained 60.0 in utility by doing nothing" in said and "has not won" in said
    assert "Every regime passed" not in said
    assert "Every regime passed" in words(made_up_results(taxed=False))


@pytest.mark.parametrize(("n", "felt"), [(4, "30%"), (100, "39.6%")])
def test_the_rebate_follows_the_population(n, felt):
    said = words(made_up_results() | {"n_workers": n})
    assert f"1/{n} of one" in said and f"40% like {felt}." in said and "is 0.77 in place of 0.50" in said
    assert ("grouped into 4 skill ranks" in said) == (n == 100)


@pytest.mark.parametrize("env", [{"tax": {"rebate": False}}, {"government": {"period": 100}}])
def test_no_rebate_is_claimed_where_none_is_paid(env):
    results = made_up_results()
    results["study"]["env"] |= env
    assert "not shared out directly" in words(results) and "acts like" not in words(results)


def test_a_study_may_have_any_one_regime_alone():
    results = made_up_results() | {"tuning": {}}
    for part in results, *results["seeds"]:
        part["regimes"] = {"us_federal": part["regimes"]["us_federal"]}
    said = words(results)
    assert "US federal ranks first" in said and "No other regime is ranked" in said
    assert "no free market to compare with" in said and "The elasticity of income" not in said


def test_a_choice_at_the_edge_of_its_search_is_flagged():
    results = made_up_results()
    assert "at the edge" not in words(results)
    results["regimes"]["saez_tuned"]["choice"] = {"elasticity": 4}
    assert "The elasticity chosen lies at the edge" in words(results)


@pytest.mark.parametrize(
    ("swing", "saved", "found"), [(-0.5, 30, True), (0.5, 30, False), (-0.5, -30, False)]
)
def test_shifting_takes_both_alternation_and_a_saving(swing, saved, found):
    results = made_up_results()
    for name in results["regimes"]:
        for run in runs(results, name):
            ranks, shifts = run["outcome"]["by_rank"], name == "planner"
            ranks["income_autocorrelation"] = [-0.2, -0.2, -0.2, -0.2 + swing * shifts]
            ranks["tax_if_smooth"] = [tax + saved * shifts for tax in ranks["tax"]]
    said = words(results)
    assert (
        "1 of the 20 cases. The largest mean saving is that of skill rank 4 under Learned planner: 30.0"
        in said
    ) == found
    assert ("In no regime and skill rank" in said) != found


def test_who_builds_and_who_pays():
    results = with_outcomes(flat=[9000] * 3)
    for run in runs(results, "flat"):
        run["outcome"]["by_rank"] |= {"houses": [1, 6, 2, 1], "tax": [0, 0, 100, 700], "transfers": [200] * 4}
    said = words(results)
    assert "rank 2 builds 60% of the houses" in said
    assert "of the houses" not in words(results | {"n_workers": 6})  # Its ranks differ in size.
    assert "+200 ± 0 for rank 2, +100 ± 0 for rank 3, \N{MINUS SIGN}500 ± 0 for rank 4." in said
    runs(results, "flat")[0]["outcome"]["by_rank"]["houses"] = [1, 2, 6, 1]
    assert "rank 2 builds" not in words(results)  # Its lead is now within the noise.


def test_the_frontier_leaves_out_beaten_schedules():
    results, places = made_up_results(), [(0.4, 30), (0.5, 20), (0.5, 25), (0.45, 25), (0.9, 5)]
    results["tuning"]["frontier"] = [
        {"kind": "mixed", "rates": [0], "equality": x, "productivity": y} for x, y in places
    ]
    assert [row["efficient"] for row in Figures(results).tables["frontier"]] == [
        True,
        False,
        True,
        False,
        True,
    ]


def econ(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


@pytest.fixture
def study(tmp_path):
    (tmp_path / "results.json").write_text(json.dumps(made_up_results()))
    return tmp_path


def test_the_command_writes_beside_the_results_or_where_told(study):
    assert econ("report", study) == 0
    assert (study / "report.html").exists() and (study / "report_data" / "frontier.csv").exists()
    assert econ("report", study / "results.json", "--out", study / "new" / "a.b.html") == 0
    assert (study / "new" / "a.b.html").read_bytes() == (study / "report.html").read_bytes()
    assert (study / "new" / "a.b_data" / "figures.json").exists()


def test_a_new_report_leaves_no_table_of_the_old(study):
    econ("report", study)
    (study / "results.json").write_text(json.dumps(made_up_results(taxed=False)))
    assert econ("report", study) == 0
    assert not (study / "report_data" / "frontier.csv").exists()
    assert {path.stem for path in study.glob("report_data/tables/*.tex")} & {"schedules", "steps"} == {
        "steps"
    }


def test_a_report_never_replaces_the_results(study, capsys):
    before = (study / "results.json").read_bytes()
    assert econ("report", study, "--out", study / "results.json") == 1
    assert "should end in .html" in capsys.readouterr().err
    assert (study / "results.json").read_bytes() == before


def test_the_command_names_its_extra(study, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    for name in "", ".writing", ".page", "._document":
        monkeypatch.delitem(sys.modules, f"econ_baselines.report{name}")
    assert econ("report", study) == 1
    assert "[report]" in capsys.readouterr().err


def test_reporting_needs_nothing_of_training():
    script = "import sys, econ_baselines.report, econ_baselines.study.folder; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "jinja2" in loaded and not {"torch", "safetensors", "filelock"} & loaded
