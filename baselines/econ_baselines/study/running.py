"""`compare`: one study, from its settings to a folder."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
import psutil

import econ_envs
from econ_baselines.es.evaluators import MAX_PROCESSES, Evaluators, cluster_evaluators, local_evaluators
from econ_baselines.recipes.request import Source
from econ_baselines.recipes.resolve import import_module
from econ_baselines.runs.folder import Folder
from econ_baselines.runs.interrupts import stop_requests
from econ_baselines.study import plan
from econ_baselines.study._own import with_names
from econ_baselines.study.folder import StudyFolder, read_results
from econ_baselines.study.jobs import Job
from econ_baselines.study.resolve import resolve_study
from econ_baselines.study.resume import modules_of, resumed
from econ_baselines.study.scheduler import Scheduler
from econ_baselines.study.settings import Study
from econ_envs.core.arguments import whole_number
from econ_envs.core.settings import read_mapping

JOB_BYTES = 2**30
_PRESETS: dict[object, Path] = {path.stem: path for path in Path(__file__).parent.glob("*.yaml")}
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
log = logging.getLogger(__name__)


def compare(
    study: Source | None,
    out: str | os.PathLike[str],
    *,
    settings: Mapping[str, Any] | None = None,
    quick: bool = False,
    resume: bool = False,
    processes: int | None = None,
    cluster: str | None = None,
    imports: Sequence[str] = (),
) -> dict[str, Any]:
    """Run a tax study as `econ compare` does, or resume the one in `out`.

    Jobs run in other processes, which import the main script. Call this under `if __name__ == "__main__":`,
    and define your own scenarios, components and metrics at the top level of a module.

    A job whose process dies is tried three times in all. A cluster's workers need no shared disk. A regime of
    your own can still be changed while none of its jobs has finished. Each seed has a subfolder such as
    `seed-0`, in which `overworking` and `underworking` hold the jobs that measure the spread. The searches
    are in `tuning`, `tuning-1` and so on.

    Args:
        study: A preset ("long" or "variation"), a YAML or JSON file, a mapping, or None for the defaults.
            `Study` lists the keys.
        out: The study's folder, which must be local, and either empty or a study's.
        settings: Values that override those, as `--set` does.
        quick: Use one seed and smaller budgets, for a first look.
        resume: Refuse to start a new study if no settings are given. A study in `out` is resumed anyway.
        processes: The number of jobs at once, or 0 to run them in this process. The default is one for each
            core, or fewer if there is not 1 GiB of memory free for each.
        cluster: The address of a Dask scheduler that runs the jobs, in place of `processes`.
        imports: Modules of yours that a stored study needs, as for `--import`.

    Returns:
        The contents of the study's `results.json`, for `summarize` and `write_report`.

    Raises:
        ValueError: If a setting is invalid, or changes a stored study other than by adding seeds, regimes or
            metrics.
        ChildProcessError: If a job fails. The finished jobs are kept.
    """
    _require_folder_and_workers(out, processes, cluster)
    imports = [imports] if isinstance(imports, str) else imports
    for module in imports:
        import_module(module)
    layers = [with_names(_read(study)), with_names(settings or {})]
    folder = StudyFolder(Path(out).expanduser())
    if not folder.manifest() and resume and not (quick or any(layers)):
        raise ValueError(f"there is no study to resume in {folder.path}")

    with stop_requests(at_once=True), Folder(folder.path).locked():
        if manifest := folder.manifest():
            chosen, quick = resumed(folder, manifest, layers, quick), manifest["quick"]
        else:
            chosen = resolve_study(*layers, quick=quick)
        jobs = plan.jobs(chosen)
        scheduler = Scheduler(jobs, folder, modules := [*imports, *_modules(chosen)])
        done, kind = len(scheduler.finished), "quick study" if quick else "study"
        log.info("The %s in %s has %d jobs, of which %d have finished", kind, folder.path, len(jobs), done)
        with _evaluators(processes, cluster) as evaluators:
            folder.save_manifest(chosen.model_dump(mode="json"), quick)
            scheduler.run(evaluators)
            jobs += plan._evaluations(chosen, _job_results(folder, jobs))
            Scheduler(jobs, folder, modules).run(evaluators)
        folder.save_results(plan.collect(chosen, _job_results(folder, jobs)))
        return read_results(folder.path)


def _require_folder_and_workers(out: object, processes: int | None, cluster: str | None) -> None:
    if not str(out) or "://" in str(out):
        raise ValueError(f"--out {str(out)!r}: should be a folder")
    if processes is not None:
        whole_number("processes", processes, 0, MAX_PROCESSES)
        if cluster is not None:
            raise ValueError("give --processes or --cluster, not both")


def _job_results(folder: StudyFolder, jobs: Sequence[Job]) -> plan.JobResults:
    return {job.name: folder.product(job.name).figures for job in jobs}


def _read(study: Source | None) -> Mapping[str, Any]:
    if not isinstance(study, str | os.PathLike):
        return study or {}
    path = Path(study).expanduser()
    return read_mapping(_PRESETS[study] if study in _PRESETS and not path.is_file() else path)


def _modules(study: Study) -> list[str]:
    """A scenario that the caller registered goes by its name alone, so its class's module goes along."""
    scenario = type(econ_envs.scenario_settings(study.scenario, **study.env))
    return [*modules_of(study.model_dump(mode="json")), scenario.__module__]


@contextmanager
def _evaluators(processes: int | None, cluster: str | None) -> Iterator[Evaluators]:
    if cluster is not None:
        with cluster_evaluators(cluster) as evaluators:
            yield evaluators
        return
    if processes is None:
        cores = numba.config.NUMBA_DEFAULT_NUM_THREADS  # those that this process may use
        processes = max(1, min(cores, psutil.virtual_memory().available // JOB_BYTES))
    with _one_thread_each(), local_evaluators(processes) as evaluators:
        yield evaluators


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """A new process loads NumPy before it runs any code of ours, so only its environment can say this."""
    before = {name: os.environ[name] for name in _THREAD_COUNTS if name in os.environ}
    os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))
    try:
        yield
    finally:
        for name in _THREAD_COUNTS:
            del os.environ[name]
        os.environ.update(before)
