import io
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from browser import cut_off
from econ_envs import make_batch, render
from econ_envs.recording import Recording, record
from econ_envs.render.style import AGENT_COLORS
from recording.economies import FORMULA, MARKUP, Odd, known_episode, short_episode
from stage import GTB, SCENARIOS

COLOR_AT = """(canvas, [x, y]) => {
  const pixel = canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data;
  return "#" + [...pixel.slice(0, 3)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}"""
LAND, OFF_MAP, WOOD, STONE, BLUE, ORANGE = "#f4f0e6", "#bdbab2", "#009e73", "#8c8c99", "#0072b2", "#e69f00"


@pytest.fixture
def show(visit, tmp_path):
    def open_page(*recordings):
        render.save_page(recordings, tmp_path / "episode.html")
        page = visit(tmp_path / "episode.html")
        page.wait_for_selector(".episode")
        return page

    return open_page


def cells(page, selector):
    return page.eval_on_selector_all(
        f"{selector} tbody tr:not([hidden])", "rows => rows.map(r => [...r.cells].map(c => c.textContent))"
    )


def colors(page, selector, *places):
    """On a canvas of 3 by 3 cells, at points inside any shape and clear of an agent's number."""
    return [
        page.eval_on_selector(selector, COLOR_AT, [(col + 0.27) / 3, (row + 0.7) / 3]) for row, col in places
    ]


def test_the_page_shows_the_episode_worked_out_by_hand(show):
    page = show(known_episode())
    assert colors(page, ".map > canvas", (0, 0), (0, 1), (1, 0), (1, 1)) == [WOOD, BLUE, STONE, LAND]
    page.keyboard.press("ArrowRight")
    assert page.locator(".book title").all_text_contents() == ["bids at 3: 1"]
    assert cells(page, ".tax-day") == []
    assert [row[-1] for row in cells(page, ".agents")] == ["sell Wood at 2", "nothing"]
    page.keyboard.press("]")
    assert page.inner_text("#clock") == "step 4 of 4"
    assert colors(page, ".map > canvas", (0, 0), (2, 1), (2, 2)) == [LAND, ORANGE, ORANGE]
    assert cells(page, ".agents")[1] == [
        "1worker_1",
        "1.00",
        "11.0",
        "11.3",
        "4.6",
        "1",
        "0",
        "0",
        "",
    ]
    assert cells(page, ".tax-day") == [
        ["0worker_0", "3.0", "1.5", "2.5", "+1.0"],
        ["1worker_1", "7.0", "3.5", "2.5", "-1.0"],
    ]
    assert page.locator(".schedule title").all_text_contents()[:2] == ["50% from 0", "50% from 9.7"]
    assert "Step 2: worker_0 sold to worker_1 at 3." in page.locator(".prices").last.inner_text()
    points = page.get_attribute(".lorenz polygon", "points").split()
    low, middle, high = (float(point.split(",")[1]) for point in points)
    assert (middle - low) / (high - low) == pytest.approx(4 / 15)


def test_clicking_a_worker_shows_its_own_observation(show):
    episode = known_episode()
    episode.arrays["map.worker"][0, 0, 0, 2, 2] = 1  # a stone that only the observation has
    page = show(episode)
    side = page.locator(".map > canvas").bounding_box()["width"]
    page.click(".map > canvas", position={"x": side / 2, "y": side / 6})
    assert page.inner_text(".sight h2") == "What worker_0 sees"
    seen = colors(page, ".sight canvas", (0, 1), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2))
    assert seen == [OFF_MAP, WOOD, BLUE, STONE, LAND, STONE]
    assert (
        page.inner_text(".allowed")
        == "It may do: nothing; buy Stone at 0; buy Wood at 0; move left; move down."
    )
    page.click(".agents >> text=worker_1")
    assert dict(cells(page, ".sight"))["world-inventory-Coin"] == "0.05"
    page.keyboard.press("Escape")
    assert page.is_hidden(".sight")


def test_the_controls_move_two_regimes_together(show):
    page = show(
        short_episode(GTB, 40, tax="none"), short_episode(GTB, 30, tax="us_federal", observation="compact")
    )
    left, right = (page.locator(".map").nth(side).bounding_box() for side in range(2))
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    assert "same seed" in page.inner_text(".title") and "tax.model = none" in page.inner_text(".title")
    for key, step in ("ArrowLeft", 0), ("Shift+ArrowRight", 10), ("ArrowLeft", 9), ("End", 40), ("Home", 0):
        page.keyboard.press(key)
        assert page.inner_text("#clock") == f"step {step} of 40"
    page.fill("#scrubber", "25")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("n")
    assert page.inner_text("#clock") == "step 26 of 40"
    assert (page.locator(".sight:visible").count(), page.locator(".sight canvas").count()) == (2, 1)
    page.select_option("#speed", "2")
    page.click("#play")
    assert page.inner_text("#play") == "Pause"
    page.keyboard.press(" ")
    assert page.inner_text("#play") == "Play"
    page.select_option("#speed", "200")
    page.press("#play", " ")
    expect(page.locator(".totals").last).to_contain_text("ended at step 30", timeout=30_000)
    page.wait_for_url("**#step=40&agent=worker_0")
    page.reload()
    assert (page.inner_text(".sight h2"), page.inner_text("#clock")) == (
        "What worker_0 sees",
        "step 40 of 40",
    )


POINTS = {
    GTB: ["income tax collected"],
    "commons_v0": ["stock", "quota", "fee"],
    "public_works_v0": ["treasury", "government spending", "works standing", "Bridge cells", "Road cells"],
    "migration_v0": ["population", "arrivals", "departures"],
    "one_step_economy_v0": ["mean hours"],
    "labor_market_v0": ["employment", "wage", "minimum wage"],
    "savings_v0": ["capital", "wealth gini", "labor tax rate", "capital tax rate", "consumption tax rate"],
    "tax_competition_v0": ["region 0 population", "region 1 population", "moves"],
}


def amount(text):
    return float(text.replace(",", "").rstrip("%")) / (100 if text.endswith("%") else 1)


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_scenario_shows_its_point_and_its_last_figures_on_a_phone(show, scenario):
    episode = short_episode(scenario, 2 if scenario.startswith("one_step") else 102, ledger=True)
    page = show(episode)
    page.set_viewport_size({"width": 360, "height": 740})
    page.keyboard.press("End")
    metrics = episode.table("metrics")[-1]
    present = {row["agent"]: row for row in episode.table("states") if row["step"] == episode.steps[-1]}
    assert f"productivity {metrics['productivity']:,.0f} " in page.inner_text(".totals")
    metrics |= {
        "treasury": -metrics.get("deficit", 0),
        "income_tax_collected": metrics.get("tax_collected"),
        "mean_hours": np.mean([state["labor"] for state in present.values()]),
    }
    for number, entity in enumerate(episode.header.entities, start=1):
        metrics[f"{entity.name}_cells"] = (episode.arrays["kind"][-1] == number).sum()
    for name in POINTS[scenario]:
        tile = page.locator(f".highlights li:has(> span:text-is('{name}')) b")
        assert amount(tile.inner_text()) == pytest.approx(metrics[name.replace(" ", "_")], abs=0.051)
        assert tile.bounding_box()["y"] < 600

    for button in page.get_by_text("Show all").all()[::-1]:
        button.click()
    listed = {row[0]: row[2:5] for row in cells(page, ".agents") if row[0] != "empty place"}
    assert len(listed) == len(present)
    for name, state in present.items():
        (shown,) = [figures for row, figures in listed.items() if row.endswith(name)]
        expected = [state[key] for key in ("wealth", "labor", "utility")]
        assert list(map(amount, shown)) == pytest.approx(expected, abs=0.051)

    for planner in page.locator(".planner").all():
        name, when = re.search(r"(planner_\d).*at step (\d+)", planner.inner_text()).groups()
        made = [
            row for row in episode.table("actions") if (row["agent"], row["step"]) == (name, int(when) + 1)
        ]
        assert made and planner.locator("li").all_inner_texts() == [row["action"] for row in made]
    page.click(".agents >> text=planner_0")
    for width in 360, 700, 1000, 1400:
        page.set_viewport_size({"width": width, "height": 740})
        assert not cut_off(page, "table, td, li, .card, header")
    assert "NaN" not in page.inner_html("main")


def test_the_legal_set_is_exact_and_goes_with_the_action_shown(show):
    episode = known_episode()
    names = episode.header.roles[0].actions
    legal = ["nothing", "build", *(f"buy Wood at {price}" for price in (0, 1, 2, 4, 5, 7, 8, 9, 10))]
    episode.arrays["action_mask.worker"][1, 0] = np.isin(names, legal)
    page = show(episode)
    page.keyboard.press("n")
    assert page.inner_text(".choice") == "On this step it chooses: move left"
    page.keyboard.press("ArrowRight")
    assert page.inner_text(".allowed") == (
        "It may do: nothing; build; buy Wood at 0 to 2; buy Wood at 4; buy Wood at 5; buy Wood at 7 to 10."
    )
    assert page.locator(".masked").all_inner_texts() == ["sell Wood at 2 (masked)"] * 2


def test_a_range_of_actions_has_even_steps(show):
    page = show(short_episode("commons_v0", 3))
    page.click(".agents >> text=planner_0")
    assert page.inner_text(".allowed").splitlines()[1:] == [
        "fee at 0 to 1 in steps of 0.1",
        "quota of 1 to 6; quota of 8; quota of 12; quota of 20; quota lifted",
    ]


def test_no_rate_is_rounded_away(show):
    rates = [0.125 + k / 100 for k in range(10)]
    settings = {"tax": {"rates": rates, "cutoffs": [1234.5 * k for k in range(10)]}, "n_workers": 2}
    batch = make_batch("one_step_economy_v0", seed=0, **settings)
    assert show(record(batch)).inner_text(".rates").split(" · ")[::9] == [
        "12.5% from 0",
        "21.5% from 11110.5",
    ]
    assert "tax rates: 12.5% 13.5%" in render.text(batch)


def test_a_focused_control_keeps_its_keys(show):
    page = show(known_episode())
    for control, key, step in ("#forward", " ", 1), ("#speed", "End", 1), ("#scrubber", "ArrowRight", 2):
        page.press(control, key)
        assert (page.inner_text("#clock"), page.inner_text("#play")) == (f"step {step} of 4", "Play")
    assert page.input_value("#speed") == "200"


def test_the_address_follows_play(show):
    page = show(short_episode("commons_v0", 400))
    page.click("#play")
    page.wait_for_url(re.compile(r"#step=\d\d$"))
    assert page.inner_text("#play") == "Pause"


def test_a_finger_scrolls_over_a_chart_and_drags_along_it(show):
    page = show(short_episode("commons_v0", 100))
    page.set_viewport_size({"width": 390, "height": 700})
    screen = page.context.new_cdp_session(page)
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def swipe(across, down):
        page.locator(".metrics svg").evaluate("chart => chart.scrollIntoView({block: 'center'})")
        for k, kind in enumerate(["touchStart", *["touchMove"] * 5]):
            points = [{"x": 150 + across * k, "y": 350 + down * k}]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return int(page.input_value("#scrubber"))

    assert swipe(20, 0) > 50
    page.keyboard.press("Home")
    assert swipe(3, 30) == 0


def test_the_theme_follows_the_system_until_it_is_switched(show):
    page = show(known_episode())
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".agents")).to_have_css("background-color", "rgb(31, 34, 39)")
    page.click("#theme")
    expect(page.locator(".agents")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_recording_of_the_first_release_shows_its_point(show):
    page = show(Recording.load(Path(__file__).parents[1] / "released/018e5fd/recordings/migration_v0.npz"))
    page.keyboard.press("n")
    assert "departures" in page.inner_text(".highlights") and "It may do" in page.inner_text(".allowed")


def test_a_users_names_stay_text(show):
    episode = short_episode(Odd, 20)
    episode.name = f"</title>{MARKUP}"
    page = show(episode)
    page.keyboard.press("n")
    page.select_option(".metrics select", MARKUP)
    page.select_option(".fortunes select", MARKUP)
    assert page.title() == page.inner_text("h1") == episode.name
    assert dict(cells(page, ".sight"))[f"Busker-{MARKUP}"] == "7"
    assert MARKUP in page.inner_text(".legend") and FORMULA in page.inner_text(".book h2")
    assert page.locator("img").count() == 0 and "NaN" not in page.inner_html("main")


def lab(rgb):
    """CIELAB, in which a distance of 2 is just noticeable."""
    rgb = np.array(rgb[:3]) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    x, y, z = np.cbrt([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]] @ linear)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def test_agents_colours_stay_apart_under_colour_blindness(visit, tmp_path):
    swatches = "".join(f'<div style="height: 10px; background: {color}"></div>' for color in AGENT_COLORS)
    (tmp_path / "colours.html").write_text(f'<main style="width: 10px">{swatches}</main>')
    page = visit(tmp_path / "colours.html")
    eyes = page.context.new_cdp_session(page)
    for kind in "protanopia", "deuteranopia", "tritanopia":
        eyes.send("Emulation.setEmulatedVisionDeficiency", {"type": kind})
        picture = Image.open(io.BytesIO(page.locator("main").screenshot()))
        seen = [lab(picture.getpixel((5, 10 * place + 5))) for place in range(len(AGENT_COLORS))]
        assert min(np.linalg.norm(first - second) for first, second in combinations(seen, 2)) > 15


def test_a_page_takes_one_recording_or_two(tmp_path):
    with pytest.raises(ValueError, match="one recording or two, not 3"):
        render.save_page([known_episode()] * 3, tmp_path / "episode.html")
    with pytest.raises(TypeError, match="a page shows a Recording"):
        render.save_page("episode.npz", tmp_path / "episode.html")


def test_who_pays_comes_from_the_ledger(show):
    batch = make_batch("commons_v0", seed=0, fee=0.5, quota=None, max_cycles=120, ledger=True)
    page = show(record(batch, observations=False))
    page.keyboard.press("End")
    ledger = {name: flows[0] for name, flows in batch.ledger().items()}
    shown = np.array([[float(cell) for cell in row[1:]] for row in cells(page, ".ledger")])
    expected = [ledger[name] for name in ("earnings", "transfers", "harvest_fee")]
    assert shown == pytest.approx(np.transpose([*expected, expected[1] + expected[2]]), abs=0.051)
    assert shown[:, 3].min() < 0 < shown[:, 3].max()


def test_a_tax_day_keeps_each_tax_apart(show):
    settings = {"tax": {"model": "none", "period": 5}, "wealth_tax": {"rate": 0.125, "period": 2}}
    batch = make_batch(GTB, seed=0, starting_coin=80, auction=None, max_cycles=5, ledger=True, **settings)
    page = show(record(batch, lambda observations: {}, observations=False))
    assert page.locator(".tax-day th").all_inner_texts() == [
        "agent",
        "income",
        "wealth tax",
        "transfers",
        "net",
    ]
    for day, paid in (2, "10.0"), (4, "20.0"), (5, "20.0"):
        page.keyboard.press("]")
        assert page.inner_text(".tax-day h2") == f"Tax day: step {day}"
        assert cells(page, ".tax-day")[0] == ["0worker_0", "0.0", paid, paid, "0.0"]
    assert "takes 12.5% of wealth above 0 every 2 steps" in page.inner_text(".tax-day")


def test_a_tax_day_agrees_with_the_tax_where_agents_come_and_go(show):
    episode = short_episode("migration_v0", 200, ledger=True)
    page = show(episode)
    page.keyboard.press("End")
    assessed = {row["agent"]: row for row in episode.table("tax_days") if row["step"] == 200}
    shown = {row[0]: list(map(amount, row[1:4])) for row in cells(page, ".tax-day")}
    assert any(row["tax_paid"] for row in assessed.values())
    for name, row in assessed.items():
        (figures,) = [figures for label, figures in shown.items() if label.endswith(name)]
        assert figures == pytest.approx([row["income"], row["tax_paid"], row["transfer"]], abs=0.051)
