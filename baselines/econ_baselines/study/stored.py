"""What a study's folder holds so far, whether or not the study has finished."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from econ_baselines.study.folder import MANIFEST, RESULTS, StudyFolder, read_results

if TYPE_CHECKING:
    from econ_baselines.study.settings import Study


def results_so_far(study: str | os.PathLike[str]) -> dict[str, Any]:
    """Read a study's results, whether or not it has finished. An unfinished study needs torch.

    Args:
        study: The study's folder, or its `results.json`.

    Returns:
        The results, as `compare` returns them. Those of an unfinished study have the key "unfinished", with
        the numbers of `jobs`, `finished` jobs and `seeds`, and the `regimes` that have no results yet.

    Raises:
        ValueError: If there is no study, if its files are damaged, or if no regime has finished.
    """
    path = Path(study).expanduser()
    folder = StudyFolder(path.parent if path.name == RESULTS else path)  # whose study may have grown since
    if not (folder.path / MANIFEST).exists():
        return read_results(study)
    if (folder.path / RESULTS).exists():
        results, manifest = read_results(folder.path / RESULTS), folder.manifest() or {}
        if results["study"] == manifest["study"]:
            return results
    from econ_baselines.study import plan  # which needs torch, as a finished study's report does not

    settings = _settings(folder)
    jobs = [job.name for job in plan.jobs(settings)]
    measured = {job: folder.product(job).figures for job in jobs if folder.finished(job)}
    jobs += (evaluations := [job.name for job in plan._evaluations(settings, measured)])
    measured |= {job: folder.product(job).figures for job in evaluations if folder.finished(job)}
    results = plan.collect(settings, measured)
    done = len(measured.keys() & jobs)
    if not results["seeds"]:
        raise ValueError(
            f"the study in {folder.path} has not finished any regime yet, with {done} of {len(jobs)} jobs "
            f"done; carry on with: econ compare --out {folder.path}"
        )
    missing = [name for name in plan.regimes.names(settings) if name not in results["regimes"]]
    unfinished = {"jobs": len(jobs), "finished": done, "seeds": len(settings.seeds), "regimes": missing}
    return results | ({"unfinished": unfinished} if done < len(jobs) else {})


def write_panel(study: str | os.PathLike[str], path: str | os.PathLike[str]) -> None:
    """Write a study's panel data, with a row for each regime, seed, world, period and agent.

    It plays each finished regime's evaluation episodes again, which needs torch. The columns are `regime`,
    `seed` and those of `econ_envs.recording.Panel`.

    Args:
        study: The study's folder.
        path: A .csv or .parquet file.

    Raises:
        ValueError: If `study` is not a study's folder or has no finished regime, or `path` has another
            suffix.
    """
    from econ_baselines.study import plan, work
    from econ_envs.recording._panel import joined, require_writable, save_columns

    folder, path = StudyFolder(Path(study).expanduser()), require_writable(path)
    if not (folder.path / MANIFEST).exists():
        raise ValueError(f"a panel needs a study's folder, with its policies, and {study} is none")
    settings, parts = _settings(folder), []
    for name in plan.regimes.names(settings):
        for seed in settings.seeds:
            if folder.finished(job := plan._job(seed, name)):
                columns = work._panel(folder.product(job))
                rows = len(columns["world"])
                parts.append({"regime": np.full(rows, name), "seed": np.full(rows, seed)} | columns)
    if not parts:
        raise ValueError(f"the study in {folder.path} has not finished any regime yet")
    save_columns(joined(parts), path)


def _settings(folder: StudyFolder) -> "Study":
    from econ_baselines.study.resume import resumed

    return resumed(folder, folder.manifest() or {}, [], quick=False)
