"""The report's files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from econ_baselines.report._document import write_page
from econ_baselines.report.figures import ReportData
from econ_baselines.report.page import page
from econ_baselines.runs.files import replace, to_json
from econ_envs._spreadsheets import to_csv


def write_report(results: Mapping[str, Any], path: str | os.PathLike[str]) -> Path:
    """Write a study's report as one HTML page that needs no network, as `econ report` does.

    With more than five workers, they are shown in five groups by skill. In the page's own CSV tables, which
    are rounded, a margin has its own column and a percentage is written as a share. The LaTeX tables need
    XeLaTeX or LuaLaTeX for scripts other than Latin.

    Args:
        results: What `compare` or `results_so_far` returns.
        path: The page, `NAME.html`.

    Returns:
        The folder `NAME_data` beside the page. It holds the unrounded tables as CSV, all of them in
        `figures.json`, and the page's own charts and tables in `charts` and `tables`.

    Raises:
        ValueError: If `path` does not end in .html or .htm.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{path}: a report's name should end in .html")
    figures = ReportData(results)
    data = write_page(path, page(figures))
    replace(data / "figures.json", to_json({**figures.summary, "tables": figures.tables}).encode())
    for name, rows in figures.tables.items():
        if rows:
            replace(data / f"{name}.csv", to_csv(rows))
        else:  # It may be left from an earlier report.
            (data / f"{name}.csv").unlink(missing_ok=True)
    return data
