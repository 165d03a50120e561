"""`econ report`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from econ_baselines.commands import options

log = logging.getLogger(__name__)


def report(
    study: Annotated[
        Path, Argument(help="The folder of an `econ compare`, finished or not, or its results.json.")
    ],
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE.html", help="The page to write. The default is report.html in the study's folder."
        ),
    ] = None,
    panel: options.PanelFile = None,
    imports: options.Imports = None,
) -> None:
    """Write a study's report as one HTML page, with its tables as CSV and JSON beside it."""
    from econ_baselines.report import write_report
    from econ_baselines.study.stored import results_so_far, write_panel

    results, study = results_so_far(study), study.expanduser()
    out = out or (study if study.is_dir() else study.parent) / "report.html"
    data = write_report(results, out)
    print(f"wrote {out}, and its data in {data}")
    if unfinished := results.get("unfinished"):
        log.warning(
            "the study has not finished: the report has %(finished)d of its %(jobs)d jobs", unfinished
        )
    if panel:
        write_panel(study, panel)
        print(f"wrote {panel}")
