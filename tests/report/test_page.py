"""Whole reports, in a browser."""

import csv
import json
import statistics
from xml.etree import ElementTree

import pytest

from browser import cut_off
from econ_baselines.report import write_report
from econ_baselines.report._exports import Table
from studies import made_up_results, with_convergence

NAMES = [
    '</text><script>alert(1)</script>"><img src=x onerror=alert(1)>' + "long" * 30,
    r"_税制 מס $\b{$ {{7}} &lt;",
    "=1+1",
]
ALIKE = [
    f"A top rate that rises to {rate}% over the years, with a basic income for everyone" for rate in (40, 50)
]
COLLISIONS = """[...document.querySelectorAll("figure svg")].flatMap((chart) => {
  const texts = [...chart.querySelectorAll("text:not([transform*='rotate(-45'])")];
  const boxes = texts.map((text) => text.getBoundingClientRect());
  const meet = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
  const crossed = texts.filter((_, k) => boxes.slice(k + 1).some((box) => meet(boxes[k], box)));
  return crossed.map((text) => text.textContent);
})"""
CHARTS = {"outcomes", "tax_schedules", "searches", "frontier", "redistribution", "activities"}
CHARTS |= {"period_income", "learning_curves"}
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def results():
    return with_convergence(made_up_results(added=[*ALIKE, *NAMES]))


@pytest.fixture(scope="module")
def folder(results, tmp_path_factory):
    return write_report(results, tmp_path_factory.mktemp("study") / "report.html").parent


def table(folder, name):
    with (folder / "report_data" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def charts(page):
    return {
        figure.get_attribute("id").removeprefix("chart-") for figure in page.locator("figure:has(svg)").all()
    }


def test_the_page_shows_the_table_and_every_chart(results, folder, visit):
    page = visit(folder / "report.html")
    assert charts(page) == CHARTS
    scores = {
        regime["title"]: statistics.fmean(
            seed["regimes"][name]["outcome"]["product"] for seed in results["seeds"]
        )
        for name, regime in results["regimes"].items()
    }
    order = [*sorted(set(scores) - {"Saez"}, key=scores.get, reverse=True), "Saez"]
    assert page.locator("#headline .name").all_text_contents() == order
    shown = [cell.split(" ±")[0] for cell in page.locator("#headline td.objective").all_inner_texts()]
    assert shown == [f"{scores[title]:,.0f}" for title in order]
    (unranked,) = page.locator("#headline .unranked").all_inner_texts()
    assert unranked.startswith("\N{EN DASH}") and "gain found" in unranked


def test_no_table_is_cut_and_no_labels_collide(folder, visit):
    page = visit(folder / "report.html")
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert not page.evaluate(COLLISIONS)
    labels = "".join(page.locator("#chart-outcomes text").all_text_contents())
    assert (
        "[1] A top" in labels
        and "[2] A top" in labels
        and "[2] in the charts" in page.inner_text("#headline")
    )
    for media, width in (
        ("screen", 1400),
        ("screen", 700),
        ("screen", 360),
        ("print", 680),
    ):  # A4, less margins
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        assert not cut_off(page, "section, table, th, td")
    assert page.is_visible("#headline thead")


def test_every_chart_and_table_can_be_saved(folder, visit):
    page = visit(folder / "report.html")
    for kind, selector in ("svg", "figure svg"), ("csv", "table"), ("tex", "table"):
        files = {path.name for path in folder.glob(f"report_data/*/*.{kind}")}
        links = page.locator(f"a[download$={kind}]").evaluate_all("links => links.map(link => link.download)")
        assert set(links) == files and len(files) == page.locator(selector).count()
    with page.expect_download() as download:
        page.click("#chart-outcomes a")
    assert NAMES[1] in ElementTree.parse(download.value.path()).getroot().itertext()
    shown = {row["Regime"]: row for row in table(folder, "tables/headline")}
    assert {*NAMES[:2], "'=1+1", "Saez †"} <= shown.keys()
    flat = next(row for row in table(folder, "outcomes") if row["regime"] == "flat")
    mean, high = float(flat["productivity"]), float(flat["productivity_high"])
    saved = [float(shown["Best flat tax"][key]) for key in ("Productivity", "Productivity ±")]
    assert saved == pytest.approx([mean, high - mean], abs=0.5)


def test_a_table_as_csv_and_latex():
    content = Table(
        "<tr><th>Name</th><th>Gain<small>a year</small></th></tr><tr><th>[a]_b &amp; 5% \\$ &lt;</th>"
        '<td>\N{MINUS SIGN}1,234.5 <span class="margin">± 0.5%</span></td></tr>'
        '<tr class="detail"><th>x</th><td>1.5M</td></tr><tr><th>-007</th><td>\N{EN DASH}</td></tr>'
    )
    assert content.csv().decode().splitlines() == [
        "Name,Gain (a year),Gain (a year) ±",
        "[a]_b & 5% \\$ <,-12.345,0.005",
        "[a]_b & 5% \\$ <: x,1500000,",
        "'-007,,",
    ]
    assert content.latex().decode().splitlines()[5] == (
        r"{[}a{]}\_b \& 5\% \textbackslash{}\$ \textless{} & $-$1,234.5 $\pm$ 0.5\% \\"
    )


def test_names_stay_text(folder, visit):
    page = visit(folder / "report.html")
    assert page.locator("script, img").count() == 0
    for chart in CHARTS - {"searches"}:
        labels = page.locator(f"#chart-{chart} svg text").all_text_contents()
        assert set(NAMES[1:]) <= set(labels)
        assert any(label.startswith("</text><scri") for label in labels)
    assert [row["regime"] for row in table(folder, "outcomes")][8:] == [*NAMES[:2], "'=1+1"]


def test_csv_and_json_hold_the_same_figures(results, folder):
    stored = json.loads((folder / "report_data" / "figures.json").read_text())
    assert {path.stem for path in (folder / "report_data").glob("*.csv")} == {
        name for name, rows in stored["tables"].items() if rows
    }
    for name, rows in stored["tables"].items():
        for row, line in zip(rows, table(folder, name) if rows else [], strict=True):
            numbers = {key: value for key, value in row.items() if isinstance(value, float)}
            assert {key: float(line[key]) for key in numbers} == numbers
    houses = [seed["regimes"]["flat"]["outcome"]["by_rank"]["houses"][3] for seed in results["seeds"]]
    where = {"regime": "flat", "skill_rank": "4", "measure": "houses"}
    (row,) = [row for row in table(folder, "by_skill") if where.items() <= row.items()]
    assert float(row["mean"]) == pytest.approx(statistics.fmean(houses))


def test_one_seed_and_no_income_tax(tmp_path, visit):
    write_report(made_up_results(seeds=1, taxed=False), tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    text = page.inner_text("body")
    assert charts(page) == CHARTS - {"tax_schedules", "searches", "period_income", "redistribution"}
    assert "it has no intervals" in text and page.locator("#taxes, #shifting, p:empty").count() == 0
    assert "±" not in text and "Saez" not in text


def blank(value, keep=("steps", "seed", "rate", "rates", "elasticity")):
    """With null for every measured number."""
    if isinstance(value, dict):
        return {key: item if key in keep else blank(item) for key, item in value.items()}
    return list(map(blank, value)) if isinstance(value, list) else value if isinstance(value, str) else None


@pytest.mark.parametrize("everywhere", [False, True])
def test_undefined_figures_are_dashes(everywhere, tmp_path, visit):
    results = made_up_results(seeds=2)
    first, second = results["seeds"]
    for part in results, first, second:
        del part["regimes"]["us_federal"], part["regimes"]["saez"]
    if everywhere:
        results |= {"seeds": blank(results["seeds"]), "tuning": blank(results["tuning"]) | {"elasticity": {}}}
    else:
        first["regimes"]["planner"] = blank(first["regimes"]["planner"])
        for seed in first, second:
            seed["regimes"]["free_market"] = blank(seed["regimes"]["free_market"])
        del second["regimes"]["flat"]["curve"][::2], second["regimes"]["flat"]["outcome"]["by_rank"]["tax"]
    write_report(results, tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    assert not {"None", "nan", "inf"} & set(page.text_content("main").split())
    assert page.locator("#headline .flag", has_text="not checked").count() == (4 if everywhere else 1)
    assert page.locator("#best-response, #frontier").count() == (0 if everywhere else 2)
    assert ("No regime is ranked" in page.inner_text("#findings")) == everywhere
