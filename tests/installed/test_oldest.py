"""Run by `make test-oldest`, which puts the oldest versions that we allow first on the path."""

import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
EXTRAS = [
    line for extra in ("train", "play", "s3", "cluster") for line in PROJECT["optional-dependencies"][extra]
]
NEEDED = [Requirement(line) for line in PROJECT["dependencies"] + EXTRAS]


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="the oldest versions lack wheels for later Pythons")
@pytest.mark.parametrize("needed", NEEDED, ids=lambda needed: needed.name)
def test_the_version_in_use_is_the_lower_bound(needed):
    (bound,) = (clause.version for clause in needed.specifier if clause.operator == ">=")
    if not needed.marker or needed.marker.evaluate():
        assert Version(Version(version(needed.name)).public) == Version(bound)


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [(["train", "--help"], 0, "--resume"), (["evaluate"], 2, "Missing argument")],
)
def test_the_command_explains_itself(arguments, status, says):
    command = [sys.executable, "-m", "econ_baselines.cli", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status and says in done.stdout + done.stderr
