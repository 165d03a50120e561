"""Does what a reader of the manual would do with each block, but in this process, which is quicker."""

import json
import os
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from pkgutil import resolve_name

import pytest
from ruamel.yaml import YAML

import econ_baselines
import econ_envs
from docs.not_run import exemption_of
from docs.pages import ROOT, commands_of
from econ_baselines import cli
from econ_baselines.study.resolve import resolve_study

EXAMPLES = ROOT / "examples"


class Reader:
    """A block whose first line is `# name.ext` is saved under that name. Python blocks share their names."""

    def __init__(self):
        self.names = {"__name__": "page"}

    def follow(self, block):
        language, code = block
        if language in ("{eval-rst}", "math"):
            return  # `make docs` builds it
        assert hasattr(self, f"_{language}"), f"no test runs a block in the language {language!r}"
        if named := re.match(r"# ([\w/-]+\.\w+)\n", code):
            code = code[named.end() :]
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code, encoding="utf-8")
        getattr(self, f"_{language}")(code)

    def _python(self, code):
        if any(code in example.read_text() for example in EXAMPLES.rglob("*.py")):
            return  # a quotation from a file that test_examples.py runs
        if "__main__" in code:  # it starts processes, which import it
            Path("script.py").write_text(code)
            subprocess.run([sys.executable, "script.py"], check=True)
        else:
            exec(compile(code, "<page>", "exec"), self.names)

    def _sh(self, code):
        subprocess.run(["bash", "-n"], input=code, text=True, check=True)
        for command in commands_of(code):
            words = shlex.split(command, comments=True)
            if exemption := exemption_of(command):
                exemption.check(words)
            else:
                print("$", command)
                self._run(*words)

    def _powershell(self, code):
        """Plain commands, which differ from a POSIX shell's only in where the environment keeps them."""
        self._sh(code.replace(".venv\\Scripts\\", ""))

    def _run(self, program, *arguments):
        with pytest.MonkeyPatch.context() as patch:
            if program.startswith("PYTHONPATH="):
                patch.syspath_prepend(os.path.abspath(program.partition("=")[2]))
                return self._run(*arguments)
            if program == "make":  # its set-up is done
                make = ["make", "--dry-run", "--silent", "--old-file=.venv/installed-train", *arguments]
                return self._sh(subprocess.check_output([*make, "BIN="], cwd=ROOT, text=True))
            program = Path(program).name
            assert program in ("econ", "python"), (
                f"cannot run {program}: list it in not_run.py, with the reason"
            )
            if "supersuit" in arguments[0]:
                pytest.importorskip("supersuit")
            try:
                if program == "econ":
                    cli.main(arguments)
                else:
                    patch.setattr(sys, "argv", list(arguments))
                    runpy.run_path(arguments[0], run_name="__main__")
            except SystemExit as exit:
                assert not exit.code, f"failed: {program} {shlex.join(arguments)}"

    def _yaml(self, code):
        values = YAML(typ="safe").load(code)
        if "learner" in values:
            econ_baselines.load_recipe(values)
        else:
            resolve_study(values)

    def _json(self, code):
        json.loads(code)

    def _toml(self, code):
        for target in tomllib.loads(code)["project"]["entry-points"]["econ_envs.scenarios"].values():
            assert issubclass(resolve_name(target), econ_envs.Scenario)

    def _text(self, code):
        """A diagram, a map or printed output."""
