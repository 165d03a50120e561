"""`suite`: learners x tasks x seeds, into a folder with results, marl-eval's JSON and a page."""

import logging
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import econ_envs
from econ_baselines._benchmark.learners import BASELINES, read_learner, recipe_for, run
from econ_baselines._benchmark.page import page
from econ_baselines._benchmark.summary import marl_eval, summarize
from econ_baselines.recipes.registry import import_module
from econ_baselines.recipes.resolve import modules_named
from econ_baselines.report._document import write_page
from econ_baselines.runs.files import parse_versioned, replace, to_json
from econ_baselines.runs.folder import Folder
from econ_baselines.runs.interrupts import stop_requests
from econ_baselines.study import MAX_SEEDS
from econ_baselines.study.folder import StudyFolder, _require_empty
from econ_baselines.study.jobs import Job
from econ_baselines.study.running import _evaluators, _require_folder_and_workers
from econ_baselines.study.scheduler import Scheduler
from econ_envs.core.arguments import whole_number
from econ_envs.core.settings import read_bytes

MANIFEST, RESULTS, MARL_EVAL, PAGE = "suite.json", "results.json", "marl_eval.json", "report.html"
FORMAT_VERSION = 1
SEEDS = 5
log = logging.getLogger(__name__)


def suite(
    out: str | os.PathLike[str],
    *,
    learners: Sequence[str] = (),
    tasks: Sequence[str] = (),
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    quick: bool = False,
    processes: int | None = None,
    cluster: str | None = None,
    imports: Sequence[str] = (),
) -> dict[str, Any]:
    """Train and score learners on benchmark tasks, as `econ suite` does, or carry on with the suite in `out`.

    Args:
        out: The suite's folder. Runs that it holds are kept, and what is not given is as it was last time.
        learners: Built-in recipes, "recurrent", "unshared" or recipe files. By default, the five baselines.
        tasks: Names from `econ_envs.tasks_available()`. By default, all.
        seeds: Each learner trains with the seeds from 0 to one less than this. By default, 5.
        settings: Changes to every learner's recipe, as `--set` gives them.
        quick: Score as `score(quick=True)` does.
        processes: Runs at once. The default is one a core, and 0 runs them in this process.
        cluster: The address of a Dask scheduler, in place of processes.
        imports: Modules that each run imports first.

    Returns:
        The contents of `results.json`: each run's result, and the means with their intervals.

    Raises:
        ValueError: A name or a setting is wrong, or differs from that of the runs in `out`.
        ChildProcessError: A run failed. The others are kept.
    """
    _require_folder_and_workers(out, processes, cluster)
    learners, tasks, imports = (
        [each] if isinstance(each, str) else each for each in (learners, tasks, imports)
    )
    for module in imports:
        import_module(module)
    path = Path(out).expanduser()
    with stop_requests(at_once=True), Folder(path).locked():
        plan = _plan(_stored(path), learners, tasks, seeds, dict(settings or {}), quick)
        jobs, folder = _jobs(plan), StudyFolder(path)
        modules = [module for values in plan["recipes"].values() for module in modules_named(values)]
        scheduler = Scheduler(list(jobs.values()), folder, [*imports, *modules])
        log.info("The suite has %d runs, of which %d have finished", len(jobs), len(scheduler.finished))
        with _evaluators(processes, cluster) as evaluators:
            _write(path / MANIFEST, plan)
            for name in (RESULTS, MARL_EVAL, PAGE):  # After a kill, they would pass for the new plan's.
                (path / name).unlink(missing_ok=True)
            try:
                scheduler.run(evaluators)
            finally:
                done = {key: job.name for key, job in jobs.items() if job.name in scheduler.finished}
                results = _report(path, plan, {key: folder.product(done[key]).figures for key in done})
    return results


def _stored(path: Path) -> dict[str, Any] | None:
    if (path / MANIFEST).exists():
        keys = "recipes", "learners", "tasks", "seeds", "settings", "quick"
        return parse_versioned(
            read_bytes(path / MANIFEST, "file"), path / MANIFEST, "suite", FORMAT_VERSION, *keys
        )
    _require_empty(path, MANIFEST)
    return None


def _plan(
    stored: Mapping[str, Any] | None,
    learners: Sequence[str],
    tasks: Sequence[str],
    seeds: int | None,
    settings: dict[str, Any],
    quick: bool,
) -> dict[str, Any]:
    """What the folder is to hold. "recipes" keeps every label that it has had, as their runs stay."""
    before = stored or {"recipes": {}, "tasks": econ_envs.tasks_available(), "seeds": SEEDS}
    fixed = {"settings": settings, "quick": quick}
    for key, value in fixed.items() if stored else ():
        if value and to_json(value) != to_json(before[key]):
            raise ValueError(f"the suite was run with {key}={before[key]!r}; choose another --out")
        fixed[key] = before[key]
    recipes, labels = dict(before["recipes"]), []
    for label, values in map(read_learner, learners or ([] if stored else BASELINES)):
        same = next((other for other in recipes if other.lower() == label.lower()), label)
        if same != label or to_json(recipes.setdefault(label, values)) != to_json(values):
            raise ValueError(f"the suite has another learner called {same}: rename the file")
        labels.append(label)
    return {
        "learners": list(dict.fromkeys(labels or before["learners"])),
        "tasks": [econ_envs.task(name).name for name in dict.fromkeys(tasks or before["tasks"])],
        "seeds": whole_number("seeds", before["seeds"] if seeds is None else seeds, 1, MAX_SEEDS),
        **fixed,
        "recipes": recipes,
    }


def _jobs(plan: Mapping[str, Any]) -> dict[tuple[str, str, int], Job]:
    """Seed by seed, so that an interrupted suite has whole seeds."""
    recipes = {
        (label, task): recipe_for(plan["recipes"][label], plan["settings"], task)
        for label in plan["learners"]
        for task in plan["tasks"]
    }
    return {
        (label, task, seed): Job(
            f"runs/{label}/{task}/seed-{seed}",
            partial(run, recipe.model_copy(update={"seed": seed}), plan["quick"]),
        )
        for seed in range(plan["seeds"])
        for (label, task), recipe in recipes.items()
    }


def _report(path: Path, plan: Mapping[str, Any], runs: Mapping[Any, Any]) -> dict[str, Any]:
    results = summarize(plan, runs)
    _write(path / RESULTS, results)
    replace(path / MARL_EVAL, to_json(marl_eval(plan, runs)).encode())
    write_page(path / PAGE, page(results))
    return results


def _write(path: Path, content: Mapping[str, Any]) -> None:
    replace(path, f"{to_json({'format_version': FORMAT_VERSION, **content}, 1)}\n".encode())
