"""Resumes a stored study, with more seeds, regimes or metrics if the user asks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from econ_baselines.recipes.resolve import (
    Values,
    differences,
    import_module,
    modules_in,
    modules_named,
    require_imported,
)
from econ_baselines.study import plan
from econ_baselines.study.folder import StudyFolder
from econ_baselines.study.resolve import resolve_study
from econ_baselines.study.settings import STAGES, Study
from econ_envs.core.settings import dropping_unused

_ADVICE = "A study may only gain seeds, regimes and metrics; choose another --out"


def resumed(folder: StudyFolder, manifest: Values, layers: Sequence[Values], quick: bool) -> Study:
    """Reads the folder and changes nothing in it."""
    stored, asked = manifest["study"], set(modules_in(layers))
    for module in asked.intersection(needed := modules_of(stored)):
        import_module(module)
    require_imported(needed, "study")  # The file may come from anyone.
    stored = Study(**stored).model_dump(mode="json")  # Keys that it lacks keep their old meaning.
    stages = {stage: stored[stage] for stage in STAGES}  # without the keys that today's defaults add
    with dropping_unused(warn=False):
        before = resolve_study(stored)
    source = f"the study in {folder.path}"
    if quick and not manifest["quick"]:
        raise ValueError(f"{source} was started without --quick. {_ADVICE}")
    for scenario in (layer["scenario"] for layer in layers if "scenario" in layer):
        if scenario != before.scenario:
            raise ValueError(f"{source} has scenario={before.scenario!r}, not {scenario!r}. {_ADVICE}")
    with dropping_unused():
        after = resolve_study(stored, *layers)
    for key, (was, now) in _changes(before, after, folder.holds).items():
        change = f"another map in {key}" if key.endswith(".rows") else f"{key}={was!r:.60}, not {now!r:.60}"
        raise ValueError(f"{source} has {change}. {_ADVICE}")
    return after.model_copy(update=stages)


def modules_of(study: Values) -> list[str]:
    """The user's modules that a study's settings name."""
    regimes = study.get("regimes")
    parts = [study, *(regimes.values() if isinstance(regimes, Mapping) else ())]
    named = [module for part in parts if isinstance(part, Mapping) for module in modules_named(part)]
    return [*named, *modules_in(study.get("metrics"))]


def _changes(before: Study, after: Study, has_run: Callable[[str], bool]) -> dict[str, list[Any]]:
    """Return the changes other than additions. A regime with no finished job may change freely."""
    old, new = before.model_dump(mode="json"), after.model_dump(mode="json")
    started = [name for name in before.regimes if any(map(has_run, _jobs_of(before, name)))]
    for values in old, new:
        values["regimes"] = {name: values["regimes"].get(name) for name in started}
    if set(before.seeds) <= set(after.seeds):
        new["seeds"] = old["seeds"]
    new["metrics"] = {name: new["metrics"].get(name) for name in old["metrics"]}
    return differences(old, new)


def _jobs_of(study: Study, regime: str) -> set[str]:
    others = {name: value for name, value in study.regimes.items() if name != regime}
    without = study.model_copy(update={"regimes": others})
    return {job.name for job in plan.jobs(study)} - {job.name for job in plan.jobs(without)}
