"""`econ train`."""

from typing import Annotated

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from typer import Argument, Option

import econ_baselines
from econ_baselines.commands import options

_S3 = "S3"


def train(
    recipe: Annotated[
        str | None, Argument(help="A built-in recipe's name, or a YAML or JSON file. --resume needs none.")
    ] = None,
    out: Annotated[
        str | None,
        Option(
            metavar="DIR", help="The run's folder, or s3://bucket/prefix. The default is a new one in runs/."
        ),
    ] = None,
    settings: options.Settings = None,
    hyperparameters: Annotated[
        str | None, Option(metavar="FILE", help="A flat hyperparameter file, as for AWS DeepRacer.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Continue from the run's last checkpoint.")] = False,
    profile: Annotated[
        bool, Option("--profile", envvar="IS_PROFILER_ON", help="Profile rollouts and training.")
    ] = False,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler, for a learner that can use one.")
    ] = None,
    imports: options.Imports = None,
    s3_endpoint: options.Endpoint = None,
    s3_kms_key: Annotated[
        str | None,
        Option(
            metavar="KEY",
            envvar="S3_KMS_CMK_ARN_ENV",
            help="A KMS key that encrypts every write.",
            rich_help_panel=_S3,
        ),
    ] = None,
    s3_acl: Annotated[
        bool, Option(help="Send the bucket-owner-full-control ACL.", rich_help_panel=_S3)
    ] = True,
    s3_local_copy: Annotated[
        str | None,
        Option(
            metavar="DIR",
            help="The folder to train in. The default is runs/s3/BUCKET/PREFIX.",
            rich_help_panel=_S3,
        ),
    ] = None,
) -> None:
    """Train agents with a recipe, which names an algorithm and its settings.

    Ctrl-C saves a checkpoint and stops, and --resume continues from it.
    """
    out = options.out_folder(out, recipe or "", resume)
    s3 = options.s3_options(endpoint=s3_endpoint, kms_key=s3_kms_key, acl=s3_acl, local_copy=s3_local_copy)
    console = Console(stderr=True, soft_wrap=True)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn(), MofNCompleteColumn())
    bar = Progress(
        *columns, console=console, refresh_per_second=2, transient=True, disable=not console.is_terminal
    )
    with bar:
        task = bar.add_task("Training", total=None)
        outcome = econ_baselines.train(
            recipe,
            out,
            hyperparameters=hyperparameters,
            settings=options.parse_settings(settings),
            resume=resume,
            profile=profile,
            s3=s3,
            cluster=cluster,
            on_round=lambda steps, total: bar.update(task, completed=min(steps, total), total=total),
        )
    if outcome.profile:
        print(outcome.profile)
    where = f"step {outcome.steps:,} ({outcome.episodes:,} episodes)"
    if outcome.ended_by is None:
        print(f"Stopped and saved at {where}. Add --resume to carry on in {out}")
    else:
        best = "" if outcome.best_score is None else f", with a best score of {outcome.best_score:,.2f}"
        print(f"Reached {outcome.ended_by} at {where}{best}. The run is in {out}")
