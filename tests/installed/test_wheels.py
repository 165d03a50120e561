"""The pinned versions have wheels wherever we say that they install. uv resolves for other platforms."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXTRAS = {
    "x86_64-manylinux_2_28": "train,play,s3,cluster,cuda",
    "aarch64-manylinux_2_28": "train,play,s3,cluster,cuda",
    "aarch64-apple-darwin": "train,play,s3,cluster",
    "x86_64-pc-windows-msvc": "train,play,s3,cluster",
}


def resolve(requirement, platform, python):
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--constraint", "constraints.txt"]
    command += ["--only-binary", ":all:", "--python-platform", platform, "--python-version", python]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    return subprocess.run(command, input=requirement, cwd=ROOT, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
@pytest.mark.parametrize("platform", EXTRAS)
def test_it_resolves_in_wheels_and_with_supersuit_where_that_has_them(platform, python):
    ours = resolve(f".[{EXTRAS[platform]}]", platform, python)
    assert ours.returncode == 0, ours.stderr
    assert ("supersuit==" in ours.stdout) == (resolve("supersuit", platform, python).returncode == 0)
