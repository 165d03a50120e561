"""Finds the checkpoint and the recipe from which a run resumes."""

import logging
from dataclasses import dataclass, field
from typing import Any

from econ_baselines.recipes.recipe import Recipe
from econ_baselines.recipes.request import Request
from econ_baselines.recipes.resolve import differences, resolve_stored
from econ_baselines.runs.checkpoint import Checkpoint, Progress
from econ_baselines.runs.folder import BEST, LAST, MANIFEST, Folder

CHANGEABLE = ("total_steps", "term_cond_avg_score", "threads", "checkpoint_seconds")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    recipe: Recipe
    checkpoint: Checkpoint | None = None
    best: Progress | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    """The keys of the recipe that differ from the checkpoint's, each with its old and new value."""


def resumed(folder: Folder, request: Request) -> Start:
    """Reads the folder and changes nothing in it."""
    best = folder.checkpoint(BEST)
    checkpoints = {LAST: folder.checkpoint(LAST), BEST: best}
    latest = checkpoints[LAST] or best
    if not folder.manifest() and not latest and folder.names():
        raise ValueError(f"{folder.path} holds {folder.names()[0]} but no {MANIFEST}, so it is not a run")
    stored = folder.recipe() or (latest and latest.recipe)
    if not stored:
        if request.source is None:
            raise ValueError(f"there is no run to resume in {folder.path}; name a recipe to start one")
        log.info("There is no run to resume yet, so this starts one")
        return Start(request.recipe())

    request.import_modules()
    before = resolve_stored(stored)
    recipe = request.applied_to(before)
    changes = _changes(before, recipe, "the run")
    for name, checkpoint in checkpoints.items():
        if checkpoint:
            source = f"{folder.path / name} is from another run, or the recipe was edited: it"
            found = _changes(resolve_stored(checkpoint.recipe), recipe, source)
            changes = found if checkpoint is latest else changes
    if changed := [key for key in changes if key != "checkpoint_seconds"]:
        log.warning(
            "%s changed midway, so the recipe alone no longer repeats this run", " and ".join(changed)
        )
    return Start(recipe, latest, best.progress if best else None, changes)


def _changes(before: Recipe, after: Recipe, source: str) -> dict[str, Any]:
    changes = differences(before.model_dump(mode="json"), after.model_dump(mode="json"))
    for key, (was, now) in changes.items():
        if key not in CHANGEABLE:
            raise ValueError(
                f"{source} has {key}={was!r:.60}, not {now!r:.60}."
                f" A resumed run may change only {', '.join(CHANGEABLE)}"
            )
    return changes
