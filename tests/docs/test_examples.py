"""The examples run, with short budgets. tests/extending has more on the orchard."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from docs.pages import ROOT, Block

EXAMPLES = ROOT / "examples"
PRINTS = {
    "plain_loop.py": r"worker_3: return -?\d.*\nproductivity \d+, equality 0\.\d\d",
    "fast_vec_env.py": r"return: -?[\d.]+ before training, -?[\d.]+ after",
    "separate_policies.py": r"After: workers' utility -?[\d.]+, planner's welfare [\d.]+",
    "foundation_config.py": r"'worker_3', 'planner_0'\]\nMean productivity of random play: \d",
    "torchrl_rollout.py": r"Masked actions: 0\n",
    "language_model.py": r"'regret': 0\.0\d+, 'invalid_replies': 0",
    "top_rate.py": r"Top rate: 0\.6[5-8]\d by search, and 0\.667",
    "wealth_tax.py": r"wealth tax 40%: workers save \d+% of their coin",
    "tax_competition.py": r"\nwelfare( \| -?[\d.]+ ± [\d.]+){5}\n",
    "linear_learner.py": "",
    "orchard.py": "",
    "orchard_numpy.py": "",
}
SLOW = ("tax_competition.py", "top_rate.py", "wealth_tax.py")
NAMES = sorted({path.name for path in EXAMPLES.glob("*.py")} - {"torchrl_ppo.py"})  # tests/trainers runs that


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in NAMES]
)
def test_it_runs_and_the_manual_lists_it(name, reader, capsys):
    reader.follow(Block("sh", f"python examples/{name}\n"))
    assert re.search(PRINTS[name], capsys.readouterr().out)
    assert f"(../examples/{name})" in (ROOT / "docs/examples.md").read_text(encoding="utf-8")


def shown(notebook):
    """What each cell prints, and where it has a picture."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    return "".join(out.get("text") or "<picture>" * ("image/png" in out.get("data", ())) for out in outputs)


@pytest.mark.slow
def test_the_notebook_is_current_follows_an_edit_and_needs_no_torch(tmp_path):
    notebook = nbformat.read(EXAMPLES / "taxes.ipynb", 4)
    stored = shown(notebook)
    edit = "rates = best.rates\nshow(rates)\nimport sys\nassert 'torch' not in sys.modules"
    notebook.cells.append(nbformat.v4.new_code_cell(edit))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert shown(notebook).startswith(stored), "run: make generate"
    assert "<picture>" in stored and "closes 100% of the gap" in shown(notebook).removeprefix(stored)
