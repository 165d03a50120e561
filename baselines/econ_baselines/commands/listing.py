"""`econ list`."""

import json as json_format
from typing import Annotated

from typer import Option

from econ_baselines.recipes import recipes_available
from econ_envs import scenarios_available


def listing(json: Annotated[bool, Option("--json", help="Print the names as JSON.")] = False) -> None:
    """Name the scenarios and the built-in recipes."""
    names = {"scenarios": scenarios_available(), "recipes": recipes_available()}
    if json:
        print(json_format.dumps(names))
        return
    for kind, members in names.items():
        print(f"{kind}:", *members, sep="\n  ")
