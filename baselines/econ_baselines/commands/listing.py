"""`econ list`."""

import json as json_format
from typing import Annotated

from typer import Option


def listing(json: Annotated[bool, Option("--json", help="Print the names as JSON.")] = False) -> None:
    """List the scenarios, the built-in recipes, the pretrained policies and the benchmark's tasks."""
    from econ_baselines.recipes import recipes_available
    from econ_baselines.runs.pretrained import pretrained_available
    from econ_envs import scenarios_available, tasks_available

    names = {
        "scenarios": scenarios_available(),
        "recipes": recipes_available(),
        "policies": pretrained_available(),
        "tasks": tasks_available(),
    }
    if json:
        print(json_format.dumps(names))
        return
    for kind, members in names.items():
        print(f"{kind}:", *members, sep="\n  ")
