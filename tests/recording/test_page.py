import io
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from econ_envs import make_batch, render
from econ_envs.recording import record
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
        f"{selector} tbody tr", "rows => rows.map(r => [...r.cells].map(c => c.textContent))"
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
        "move left",
    ]
    assert cells(page, ".tax-day") == [["0", "3.0", "1.5", "2.5", "+1.0"], ["1", "7.0", "3.5", "2.5", "-1.0"]]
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
    page.keyboard.press(" ")
    expect(page.locator(".totals").last).to_contain_text("ended at step 30", timeout=30_000)
    page.wait_for_url("**#step=40&agent=worker_0")
    page.reload()
    assert (page.inner_text(".sight h2"), page.inner_text("#clock")) == (
        "What worker_0 sees",
        "step 40 of 40",
    )


@pytest.mark.parametrize("scenario", [name for name in SCENARIOS if name != GTB])
def test_every_scenario_plays_to_its_last_figures(show, scenario):
    episode = short_episode(scenario, 110)
    page = show(episode)
    page.click(".agents >> text=planner_0")
    page.keyboard.press("End")
    assert f"productivity {episode.table('metrics')[-1]['productivity']:,.0f} " in page.inner_text(".totals")
    present = [row for row in episode.table("states") if row["step"] == episode.steps[-1]]
    listed = [row for row in cells(page, ".agents") if row[0] != "empty place" and "planner" not in row[0]]
    for state, (name, _, *figures) in zip(present, listed, strict=True):
        shown = [float(figure.replace(",", "")) for figure in figures[:3]]
        assert name.endswith(state["agent"])
        assert shown == pytest.approx([state[key] for key in ("wealth", "labor", "utility")], abs=0.051)
    assert "NaN" not in page.inner_html("main")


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


def test_a_tax_day_counts_the_wealth_tax_as_tax(show):
    settings = {"tax": {"model": "none", "period": 5}, "wealth_tax": {"rate": 0.1, "period": 5}}
    batch = make_batch(GTB, seed=0, starting_coin=50, auction=None, max_cycles=5, ledger=True, **settings)
    page = show(record(batch, lambda observations: {}, observations=False))
    page.keyboard.press("End")
    assert cells(page, ".tax-day")[0][2:] == ["5.0", "5.0", "0.0"]
