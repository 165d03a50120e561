"""Opens our pages in headless Chromium. A test module imports the fixtures `chromium` and `visit`."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += [
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("ECON_TEST_BROWSER") else pytest.skip)("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(chromium):
    """`visit(path)` is a Playwright page. Errors, dialogs and requests for anything else fail the test."""
    faults, context = [], chromium.new_context(offline=True, viewport={"width": 1400, "height": 900})

    def open_page(path):
        page, url = context.new_page(), path.resolve().as_uri()
        own = (url, "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(f"error: {error}"))
        page.on("console", lambda line: line.type == "error" and faults.append(f"console: {line.text}"))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(f"request: {sent.url}"))
        page.goto(url)
        return page

    yield open_page
    context.close()
    assert not faults


def cut_off(page, selector):
    """The text of those visible elements that reach beyond the page's sides, or beyond their parent's."""
    return page.eval_on_selector_all(
        selector,
        """all => all.filter(each => {
          const room = Math.min(innerWidth, each.parentElement.getBoundingClientRect().right);
          return each.getBoundingClientRect().right > room + 1 || each.scrollWidth > each.clientWidth + 1;
        }).map(each => each.textContent)""",
    )
