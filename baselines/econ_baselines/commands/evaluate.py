"""`econ evaluate`."""

from collections.abc import Mapping
from typing import Annotated, Any

from rich.console import Console
from rich.table import Table
from typer import Argument, Option

from econ_baselines.commands import options

_STYLES = {"score": ",.1f", "productivity": ",.0f", "welfare": ",.1f", "mean_utility": ",.1f"}
_BY_RANK = ("houses", "utility")


def evaluate(
    run: Annotated[
        str,
        Argument(
            help="A run's folder, s3://bucket/prefix, a checkpoint file, pretrained:NAME or module:factory."
        ),
    ],
    json: options.Json = False,
    settings: options.Settings = None,
    worlds: Annotated[int, Option(min=1, help="The number of episodes.")] = 128,
    seed: Annotated[
        int | None, Option(min=0, help="The episodes' seed. The default is one that the run has never used.")
    ] = None,
    checkpoint: options.Checkpoint = "best",
    imports: options.Imports = None,
    s3_endpoint: options.Endpoint = None,
    scenario: options.Scenario = None,
    panel: options.PanelFile = None,
) -> None:
    """Evaluate a policy, and print its mean productivity, equality, welfare and utility by skill.

    A module:factory is looked for in the current folder too, and plays in --scenario. It is given the batch
    if it needs an argument.
    """
    from econ_baselines.evaluation.results import evaluate_in
    from econ_baselines.recipes.registry import policy_from_factory
    from econ_baselines.runs.files import to_json

    if panel:
        settings = [*(settings or ()), "ledger=true"]
    if name := options.factory_scenario(run, scenario):
        batch = options.batch_for(name, settings, worlds, seed := seed or 0)
        result = evaluate_in(batch, policy_from_factory(run, batch), seed, panel=panel)
    else:
        s3 = options.s3_options(endpoint=s3_endpoint)
        policy, env = options.trained_policy(run, checkpoint, s3, scenario, settings)
        name, seed = policy.recipe.scenario, policy.recipe.evaluation_seed + 1 if seed is None else seed
        result = policy.recipe.evaluate(policy, worlds, seed, **env, **{"panel": panel} if panel else {})
    if json:
        print(to_json({"scenario": name, "worlds": worlds, "seed": seed, **result}))
    else:
        print(f"{name}, mean of {worlds:,} episodes")
        _show(result)


def _show(result: Mapping[str, Any]) -> None:
    for name, value in result.items():
        if isinstance(value, float):
            print(f"{name.replace('_', ' '):<13} {value:{_STYLES.get(name, ',.3f')}}")
    if any(result.get("tax_rates") or ()):
        print(f"{'tax rates':<14}{' '.join(format(rate, '.0%') for rate in result['tax_rates'])}")
    columns = [name for name in _BY_RANK if result.get(name)]
    table = Table()
    for name in "skill rank, lowest first", *columns:
        table.add_column(name, justify="right")
    for rank, row in enumerate(zip(*(result[name] for name in columns), strict=True), start=1):
        table.add_row(str(rank), *("-" if value is None else f"{value:,.1f}" for value in row))
    if columns:
        Console().print(table)
