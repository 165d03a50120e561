"""`econ compare`."""

import logging
import shlex
from typing import Annotated

from typer import Argument, Option

import econ_baselines
from econ_baselines.commands import options
from econ_baselines.study import MAX_SEEDS

log = logging.getLogger(__name__)


def compare(
    study: Annotated[
        str | None,
        Argument(help="A YAML or JSON file of settings, or a preset: long or variation."),
    ] = None,
    out: Annotated[
        str | None, Option(metavar="DIR", help="The study's folder. The default is a new one in runs/.")
    ] = None,
    settings: options.Settings = None,
    seeds: Annotated[
        int | None, Option(metavar="N", min=1, max=MAX_SEEDS, help="Train with the seeds 0 to N - 1.")
    ] = None,
    quick: Annotated[
        bool, Option("--quick", help="Use one seed and small budgets, for a first look.")
    ] = False,
    resume: Annotated[
        bool, Option("--resume", help="Resume the study in --out. That also happens without this flag.")
    ] = False,
    processes: options.Processes = None,
    cluster: options.Cluster = None,
    imports: options.Imports = None,
    json: options.Json = False,
) -> None:
    """Compare tax regimes, with the workers retrained under each.

    Ctrl-C exits with status 130. To resume, give the same --out again.
    """
    from econ_baselines.runs.files import to_json
    from econ_baselines.study.summary import summarize
    from econ_baselines.study.terminal import show

    changes = options.parse_settings(settings)
    if seeds is not None:
        if "seeds" in changes:
            raise ValueError("give --seeds or --set seeds, not both")
        changes["seeds"] = list(range(seeds))
    out = options.out_folder(out, study or "study", resume)
    with options._resumable(out, "jobs"):
        results = econ_baselines.compare(
            study,
            out,
            settings=changes,
            quick=quick,
            resume=resume,
            processes=processes,
            cluster=cluster,
            imports=imports or (),
        )
    if json:
        print(to_json(summarize(results)))
    else:
        show(summarize(results))
    log.info("For a full report: econ report %s", shlex.quote(out))
