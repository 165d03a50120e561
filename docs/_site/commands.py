"""The directive `command`, which documents one command of `econ` from the same source as its `--help`."""

import inspect
import re

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective
from typer.main import get_command

from _site.api import table
from econ_baselines import cli


class Command(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        (name,) = self.arguments
        command = get_command(cli.app).commands[name]
        context = command.context_class(command)
        usage = " ".join(["econ", name, *command.collect_usage_pieces(context)])
        parts = [_text(inspect.cleandoc(command.help)), f".. code-block:: text\n\n   {usage}"]
        records = (parameter.get_help_record(context) for parameter in command.params)
        rows = [(f"`{names}`", _text(meaning)) for names, meaning in records]
        return self.parse_text_to_nodes("\n\n".join([*parts, table(("Argument", "Meaning"), rows)]))


def _text(words: str) -> str:
    """Shows flags as code."""
    return re.sub(r"(`[^`]*`)|--[\w-]+", lambda found: found[1] or f"`{found[0]}`", words)


def setup(app: Sphinx) -> None:
    app.add_directive("command", Command)
