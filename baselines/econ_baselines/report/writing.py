"""The report's files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from econ_baselines.report._document import write_page
from econ_baselines.report.figures import Figures
from econ_baselines.report.page import page
from econ_baselines.runs.files import replace, to_json
from econ_envs._spreadsheets import to_csv


def write_report(results: Mapping[str, Any], path: str | os.PathLike[str]) -> Path:
    """Writes the page `NAME.html`, and its figures to the folder `NAME_data` beside it, which is returned."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{path}: a report's name should end in .html")
    figures = Figures(results)
    data = write_page(path, page(figures))
    replace(data / "figures.json", to_json({**figures.summary, "tables": figures.tables}).encode())
    for name, rows in figures.tables.items():
        if rows:
            replace(data / f"{name}.csv", to_csv(rows))
        else:  # It may be left from an earlier report.
            (data / f"{name}.csv").unlink(missing_ok=True)
    return data
