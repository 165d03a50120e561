"""The page, in a real browser that is as small as a phone."""

import pytest
from playwright.sync_api import expect

import econ_envs
from browser import chromium  # noqa: F401
from extending.worlds import EXAMPLES, private_registry
from live.serving import new_game, serving

SCENARIOS = [name for name in econ_envs.__all__ if name.endswith("_v0")]
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
NAME = "<img src=x onerror=f()>"
expect.set_options(timeout=20_000)


@pytest.fixture
def visit(chromium):  # noqa: F811
    """Each visit is another phone. Errors, and requests to anywhere else, fail the test."""
    faults, phones = [], []

    def open_page(link):
        phones.append(chromium.new_context(**PHONE))
        page, own = phones[-1].new_page(), (link.partition("#")[0], "data:")
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(link)
        expect(page.locator("#progress")).to_contain_text("step")
        return page

    yield open_page
    for phone in phones:
        phone.close()
    assert not faults


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def taken(game, role, slot=0):
    """The names of an agent's actions on each step."""
    part = next(each for each in game.header.roles if each.name == role)
    steps = game.recorder.recording().arrays[f"actions.{role}"][1:, slot]
    return [
        [part.actions[start + k] for start, k in zip(part.heads, step, strict=True) if k] for step in steps
    ]


def test_a_class_joins_sets_a_tax_works_and_sees_the_results(visit, tmp_path):
    game = new_game("one_step_economy_v0", settings={"n_workers": 3})
    with serving(game, tmp_path / "game.npz") as room:
        host = visit(room.link(room.host_token))
        assert room.host_token not in host.url
        link = host.locator(".invitation a").get_attribute("href")
        planner, worker = visit(link), visit(link)
        button(planner, "Play as planner (1 free)").tap()
        expect(button(worker, "Play as planner (0 free)")).to_be_disabled()
        worker.get_by_label("Your name").fill(NAME)
        button(worker, "Play as worker (3 free)").tap()
        expect(worker.locator("#who")).to_contain_text(NAME)
        button(host, "Start").tap()

        expect(worker.locator("#prompt")).to_contain_text("Nothing to decide")
        expect(planner.locator("#prompt")).to_contain_text("Your turn")
        for _ in range(3):
            button(planner, "income 0 to 9.7: more").tap()
        top = planner.get_by_role("slider", name="income over 510.3")
        top.tap(position={"x": top.bounding_box()["width"] - 2, "y": 20})
        expect(button(planner, "Confirm")).to_be_in_viewport(ratio=1)
        button(planner, "Confirm").tap()

        expect(worker.locator(".tax")).to_contain_text("0 to 9.710%")
        worker.goto(link)  # The join link leads back to the same seat.
        expect(worker.locator("#prompt")).to_contain_text("Your turn")
        worker.get_by_role("slider", name="work").fill("40")
        button(worker, "work 40 h").tap()
        for page in host, planner, worker:
            expect(page.locator(".results b", has_text=NAME)).to_be_in_viewport()
            assert page.locator("img[src=x]").count() == 0 and fits(page)
        assert taken(game, "planner") == [["bracket 0 at 0.1", "bracket 6 at 1"], []]
        assert sorted(taken(game, "worker", slot)[1] for slot in range(3)) == [[], [], ["work 40 h"]]
        expect(host.locator("#saved")).to_have_text("Saved as game.npz, game.csv.")
        button(host, "Restart").tap()
        expect(worker.locator(".results")).to_be_hidden()


@pytest.mark.slow
def test_a_worker_moves_by_touch_and_keys_and_the_host_pauses(visit, tmp_path):
    rows = ["W.........", "..........", "........S."]
    game = new_game(settings={"n_workers": 2, "layout": {"rows": rows}, "start": "random", "tax": None})
    for batch in game.batch, game.shown:
        batch.world().move("worker_1", 2, 9)
        batch.world().move("worker_0", 0, 1)
        batch.observe()
    with serving(game, tmp_path / "game.npz") as room:
        host, worker = (visit(room.link(token)) for token in (room.host_token, game.seats[0].token))
        button(host, "Start").tap()
        for name in "move up", "build":
            expect(button(worker, name)).to_be_disabled()
        for part in worker.locator(".view canvas"), button(worker, "move down"):
            expect(part).to_be_in_viewport(ratio=1)
        before = worker.locator(".view canvas").screenshot()
        button(worker, "move down").tap()
        expect(worker.locator("#progress")).to_have_text("step 1 of 1000")
        assert worker.locator(".view canvas").screenshot() != before
        worker.keyboard.down("d")  # Held, it walks to the edge.
        expect(button(worker, "move right")).to_be_disabled()
        worker.keyboard.up("d")
        assert taken(game, "worker") == [["move down"]] + [["move right"]] * 8

        host.get_by_label("Pace").select_option("10")
        expect(worker.locator("#prompt")).to_contain_text("Real time")
        button(host, "Pause").tap()
        expect(worker.locator("#prompt")).to_contain_text("paused")
        host.get_by_text("The whole economy").tap()
        expect(host.get_by_alt_text("The whole economy")).not_to_have_js_property("naturalWidth", 0)
        button(host, "Free").first.tap()
        expect(worker.locator("main")).to_contain_text("The host has freed this seat.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        *((name, {}) for name in SCENARIOS),
        (
            "orchard:orchard_v0",
            {"multi_action": True, "planner_multi_action": False, "vision": {"planner_sees_map": True}},
        ),
    ],
)
def test_every_role_has_its_fields_and_a_control_for_each_head(
    visit, tmp_path, monkeypatch, scenario, settings
):
    monkeypatch.syspath_prepend(EXAMPLES)
    with private_registry():
        game = new_game(scenario, settings=settings, rate=5)
    with serving(game, tmp_path / "game.npz") as room:
        for role in game.header.roles:
            seat = [seat for seat in game.seats if seat.role is role and game.agent(seat)][-1]
            page = visit(room.link(seat.token))
            expect(page.locator("#who")).to_have_text(game.agent(seat))
            text, controls = page.locator("main").inner_text(), page.locator(".controls").inner_html()
            tiled = ("world-inventory", "PeriodicBracketTax-curr_rates")
            assert all(field.meaning in text for field in role.fields if not field.name.startswith(tiled))
            heads = [head.name for head in game.shown._roles[role.name].interface.heads_of(role.name)]
            brackets = [name for name in heads if name.startswith("bracket")]
            assert all(f'aria-label="{name}' in controls for name in heads if name not in brackets)
            assert page.get_by_role("slider", name="income").count() == len(brackets)
            assert page.locator(".view canvas").count() == bool(role.channels) and fits(page)
            page.close()
