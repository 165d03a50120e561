"""The site's own settings, on a few small pages. `make docs` builds the whole."""

import subprocess
import sys

import pytest

from docs.pages import ROOT

GOOD = """# Page

[heading](#page) [index](index.md#group) [script](../examples/script.py) [folder](../examples) $x^2$
"""
BROKEN = ["gone.md", "index.md#no-heading", "#nor-here", "../examples/gone.py", "../nowhere"]


def build(root, page):
    files = {"docs/index.md": "# Index\n\n## Group\n\n[A page](page.md)\n", "docs/page.md": page}
    for name, text in (files | {"examples/script.py": "print('<hello>')\n"}).items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    command = [sys.executable, "-m", "sphinx", "-c", ROOT / "docs", "--fail-on-warning", root, root / "build"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.slow
def test_links_lead_to_pages_and_nothing_is_loaded_from_elsewhere(tmp_path):
    assert (result := build(tmp_path, GOOD)).returncode == 0, result.stderr
    page = (tmp_path / "build/docs/page.html").read_text(encoding="utf-8")
    assert 'href="../files/examples/script.py.html"' in page and 'href="../files/examples.html"' in page
    assert "<msup>" in page and 'src="http' not in page
    assert "&lt;hello&gt;" in (tmp_path / "build/files/examples/script.py.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_each_kind_of_broken_link_fails_the_build(tmp_path):
    links = " ".join(f"[link]({target})" for target in BROKEN)
    result = build(tmp_path, f"{GOOD}\n{links} ![picture](gone.png)\n")
    assert result.returncode and result.stderr.count("WARNING") == len(BROKEN) + 1, result.stderr
