"""`econ score` and `econ suite`."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from rich.table import Column, Table
from typer import Argument, Option

import econ_baselines
from econ_baselines.commands import options
from econ_baselines.study import MAX_SEEDS

log = logging.getLogger(__name__)
Quick = Annotated[bool, Option("--quick", help="Leave out generalisation, retraining and exploitability.")]


def score(
    policy: Annotated[
        str,
        Argument(
            help="A run's folder, s3://bucket/prefix, a checkpoint file, pretrained:NAME or module:factory."
        ),
    ],
    task: Annotated[
        str | None, Option(metavar="NAME", help="A task from `econ list`. By default, the one it trained on.")
    ] = None,
    json: options.Json = False,
    quick: Quick = False,
    checkpoint: options.Checkpoint = "last",
    imports: options.Imports = None,
    s3_endpoint: options.Endpoint = None,
) -> None:
    """Score a policy on a benchmark task: 0 is the task's floor, and 1 its reference."""
    from econ_baselines.runs.files import to_json

    played: Any = policy
    if not options.factory_scenario(policy, None):
        played = econ_baselines.load_policy(policy, checkpoint, options.s3_options(endpoint=s3_endpoint))
        task = task or getattr(played.recipe, "task", None)
    if task is None:
        raise ValueError("the policy was not trained on a task, so give --task: `econ list` names them")
    result = econ_baselines.score(played, task, quick=quick)
    if json:
        print(to_json(result))
    else:
        _show_score(result)


def suite(
    out: Annotated[
        str | None, Option(metavar="DIR", help="The suite's folder. The default is new, in runs/.")
    ] = None,
    learners: Annotated[
        list[str] | None,
        Option(
            "--learner",
            metavar="NAME",
            help="A recipe's name or file; repeatable. By default ppo, mappo, recurrent, unshared and sb3.",
        ),
    ] = None,
    tasks: Annotated[
        list[str] | None, Option("--task", metavar="NAME", help="A task; repeatable. By default, all.")
    ] = None,
    seeds: Annotated[
        int | None,
        Option(metavar="N", min=1, max=MAX_SEEDS, help="Train with the seeds 0 to N - 1. By default N is 5."),
    ] = None,
    settings: options.Settings = None,
    quick: Quick = False,
    processes: options.Processes = None,
    cluster: options.Cluster = None,
    imports: options.Imports = None,
    json: options.Json = False,
) -> None:
    """Train and score learners on the benchmark's tasks. After Ctrl-C, the same --out carries on."""
    from econ_baselines._benchmark.suite import PAGE
    from econ_baselines.runs.files import to_json

    out = options.out_folder(out, "suite", False)
    with options._resumable(out, "runs"):
        results = econ_baselines.suite(
            out,
            learners=learners or (),
            tasks=tasks or (),
            seeds=seeds,
            settings=options.parse_settings(settings),
            quick=quick,
            processes=processes,
            cluster=cluster,
            imports=imports or (),
        )
    if json:
        print(to_json(results))
    else:
        _show_suite(results)
    log.info("The tables and learning curves are in %s", Path(out, PAGE))


def _show_score(result: Mapping[str, Any]) -> None:
    from econ_baselines.study.wording import number

    keys = "score", "return", "welfare", "floor", "reference"
    table = Table("condition", *(Column(key, justify="right") for key in keys))
    rows = {
        "as trained": result,
        **result.get("generalization", {}),
        "retrained workers": result.get("retrained"),
    }
    for name, row in rows.items():
        if row:
            table.add_row(name, *(number(row[key], 2) for key in keys))
    print(f"{result['task']}: means of {result['episodes']} episodes, scored by {result['metric']}")
    _print(table)
    if result.get("exploitability") is not None:
        print(f"exploitability at least {result['exploitability']:.1%}")
    elif "total_gain" in result:
        print(f"Utility is near zero, and agents gain at least {result['total_gain']:,.2f} by deviating.")


def _show_suite(results: Mapping[str, Any]) -> None:
    from econ_baselines._benchmark.page import headings, interval

    shown = headings(results)
    table = Table("learner", *(Column(words.lower(), justify="right") for words in shown.values()))
    for name, learner in results["learners"].items():
        table.add_row(name, *(interval(learner[key], key) for key in shown))
    print("Interquartile means over tasks and seeds" + ", with 95% intervals" * (results["seeds"] > 1))
    _print(table)


def _print(table: Table) -> None:
    Console(markup=False, emoji=False, highlight=False).print(table)
