"""Every code block of every page runs, and the pages lead to each other."""

import os
import re
import subprocess
import tomllib

import pytest
from ruamel.yaml import YAML

import econ_envs
from docs.not_run import NOT_RUN, exemption_of
from docs.pages import PAGES, ROOT, Block, blocks_of, commands_of, name_of, prose_of


def slow_if_it_trains(page):
    """The README's training runs in every `make test`."""
    trains = any(re.search(r"econ (train|compare)|\b(train|compare)\(", code) for _, code in blocks_of(page))
    return pytest.param(page, marks=[pytest.mark.slow] * (trains and page.name != "README.md"))


@pytest.mark.parametrize("page", [slow_if_it_trains(page) for page in PAGES], ids=name_of)
def test_the_code_runs(page, reader):
    for block in blocks_of(page):
        reader.follow(block)


@pytest.mark.parametrize(
    ("language", "code", "message"),
    [
        ("python", "assert 1 > 2, 'wrong'\n", "wrong"),
        ("sh", "econ list\necon list --jsno\n", "failed: econ list --jsno"),
        ("sh", "sbatch job.sh\n", "list it in not_run.py"),
        ("sh", 'pip install ".[trian]"\n', None),
        ("", "econ list\n", "no test runs"),
    ],
)
def test_no_bad_block_passes_silently(reader, language, code, message):
    with pytest.raises(AssertionError, match=message):
        reader.follow(Block(language, code))


def test_each_make_run_has_one_folder_of_its_own(tmp_path):
    stopped_clock = tmp_path / "date"
    stopped_clock.write_text("#!/bin/sh\necho 20300102-030405\n")
    stopped_clock.chmod(0o755)
    variables = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    make = ["make", "--dry-run", "run"]
    scripts = [subprocess.check_output(make, cwd=ROOT, env=variables, text=True) for _ in range(2)]
    (first,), (second,) = (set(re.findall(r"runs/20300102[\w-]+", script)) for script in scripts)
    assert first != second


def test_every_exemption_is_still_needed():
    scripts = [block.code for page in PAGES for block in blocks_of(page) if block.language == "sh"]
    assert {exemption_of(command) for script in scripts for command in commands_of(script)} >= set(NOT_RUN)


def test_the_policies_scenarios_do_as_their_page_says(reader):
    for block in blocks_of(ROOT / "docs/policies.md"):
        reader.follow(block)
    names = reader.names
    prudent = econ_envs.make_batch(names["Prudent"], government={"basic_income": 5, "period": 1})
    prudent.reset()
    assert prudent.step({})[1]["planner"].item() == 5 - 20

    stored = names["Rawlsian"]().model_dump(mode="json")
    assert names["Rawlsian"](**stored).welfare.function is names["poorest"]


def links_of(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in links_of(page):
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/index.md"
    linked = {index, *(target for target, _ in links_of(index))}
    assert [name_of(page) for page in PAGES if page not in linked] == []


def test_only_the_reference_needs_sphinx_to_be_read():
    with_directives = [page for page in PAGES if any("{" in block.language for block in blocks_of(page))]
    assert {page.parent for page in with_directives} == {ROOT / "docs/reference"}


def test_the_citation_is_of_this_version_and_licence():
    citation = YAML(typ="safe").load(ROOT / "CITATION.cff")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (citation["version"], citation["license"]) == (project["version"], project["license"])
