"""`econ bench`."""

import logging
import os
import platform
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from econ_baselines.commands import options

log = logging.getLogger(__name__)


def bench(
    only: Annotated[
        list[str] | None, Option(metavar="SECTION", help="A section of docs/performance.md; repeatable.")
    ] = None,
    json: options.Json = False,
    seconds: Annotated[float, Option(min=0, max=3600, help="Roughly how long each comparison lasts.")] = 4,
    foundation_python: Annotated[
        Path | None,
        Option(
            envvar="FOUNDATION_PYTHON",
            exists=True,
            dir_okay=False,
            help="A Python that has Foundation installed.",
        ),
    ] = None,
    baseline: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="A checkout of a version to compare with.")
    ] = None,
) -> None:
    """Measure the speed of simulation and training.

    By default it runs every section but cuda and those whose extra is not installed.
    """
    import llvmlite.binding

    from econ_baselines.bench.sections import SECTIONS, Options
    from econ_baselines.runs.files import to_json
    from econ_envs.core.settings import unknown

    left_out = ("cuda", *([] if find_spec("sb3_contrib") else ["training"]), *([] if baseline else ["gain"]))
    left_out += () if find_spec("segno") else ("live",)
    names = only or [name for name in SECTIONS if not name.startswith(left_out)]
    if baseline and "gain" not in names:
        names = [*names, "gain"]
    for name in names:
        if name not in SECTIONS:
            raise ValueError(unknown("section", name, SECTIONS))
    processor = f"{platform.machine()} {llvmlite.binding.get_host_cpu_name()}, {os.cpu_count()} cores"
    results: dict[str, Any] = {"machine": processor}
    if not json:
        print(processor)
    for name in names:
        results[name] = SECTIONS[name](Options(seconds, foundation_python, baseline))
        if not json:
            print(f"\n{name}: {SECTIONS[name].__doc__}")
            for label, value in results[name].items():
                print(f"  {label.replace('_', ' '):<44}{value:>14,.{0 if value >= 100 else 2}f}", flush=True)
    if "speed" in results and "foundation" not in results["speed"]:
        log.info("Foundation is not installed here. To compare with it, give --foundation-python.")
    if json:
        print(to_json(results))
