"""The manual's commands that its test cannot run: why not, and what is checked instead."""

import re
import subprocess
import tomllib
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import NamedTuple

from typer.main import get_command

from docs.pages import ROOT
from econ_baselines import cli


def _extras_exist(words):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    for word in words[2:]:
        assert not re.fullmatch(r"econ.envs(\[.*\])?", word), "the package is not on PyPI"
        for names in re.findall(r"^(?:\.|econ-envs)\[(.*?)\]", word):
            assert set(names.split(",")) <= set(extras)


def _target_exists(words):
    subprocess.run([*words, "--dry-run"], cwd=ROOT, check=True, capture_output=True)


def _options_exist(words):
    command = get_command(cli.app).commands[words[1]]
    known = {name for parameter in command.params for name in parameter.opts + parameter.secondary_opts}
    assert {word for word in words if word.startswith("--")} <= known


def _is_installed(words):
    assert entry_points(group="console_scripts", name=words[0])


def _syntax(words):
    """Every shell block goes through `bash -n`."""


class Exemption(NamedTuple):
    pattern: str
    reason: str
    check: Callable[[list[str]], None]


NOT_RUN = [
    Exemption(r"^pip install", "would change this environment: `make test-install` does it", _extras_exist),
    Exemption(r"^python3? -m venv|^\. \.venv/", "only sets up an environment", _syntax),
    Exemption(r"^make test-gpu", "needs a GPU", _target_exists),
    Exemption(r"^make (test|lint)", "is a check itself, which .ci/run calls", _target_exists),
    Exemption(r"^make (docs|generate)", "writes into the checkout: CI checks the result", _target_exists),
    Exemption(r"^econ bench --foundation-python", "needs Foundation", _options_exist),
    Exemption(r"\.venv-foundation", "installs Foundation", _syntax),
    Exemption(r"^python examples/\S+ --seeds", "test_examples.py runs it, on fewer seeds", _syntax),
    Exemption(r"^econ serve", "serves a game until it is stopped: tests/live plays it", _options_exist),
    Exemption(r"^tensorboard", "serves pages until it is stopped", _is_installed),
]


def exemption_of(command):
    return next((exemption for exemption in NOT_RUN if re.search(exemption.pattern, command)), None)
