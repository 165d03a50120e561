"""The training loop: rounds, evaluations and checkpoints."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from econ_baselines.learner import Learner
from econ_baselines.recipes.recipe import Recipe
from econ_baselines.runs import files
from econ_baselines.runs.checkpoint import Checkpoint, Progress
from econ_baselines.runs.folder import BEST, LAST, LEARNER, Folder
from econ_baselines.runs.metrics import Metrics
from econ_baselines.runs.profiler import Profiler

_HEADLINES = ("score", "productivity", "equality")
log = logging.getLogger(__name__)


@dataclass
class Loop:
    """The training loop. A round depends on the progress alone, so a resumed run equals an unbroken one."""

    recipe: Recipe
    learner: Learner
    folder: Folder
    progress: Progress
    best: Progress | None
    profiler: Profiler
    on_save: Callable[[int], None]
    _metrics: Metrics = field(init=False)
    _saved: Progress | None = field(init=False, default=None)
    _saved_at: float = field(init=False, default_factory=time.monotonic)

    def ending(self) -> str | None:
        """The key of the recipe that ends the run here, if any does."""
        progress, target = self.progress, self.recipe.term_cond_avg_score
        if target is not None and progress.score is not None and progress.score >= target:
            return "term_cond_avg_score"
        if progress.episodes >= (self.recipe.term_cond_max_episodes or math.inf):
            return "term_cond_max_episodes"
        return "total_steps" if progress.steps >= self.learner.total_steps else None

    def run(self, stop_requested: Callable[[], bool], on_round: Callable[[int, int], None]) -> None:
        self._metrics = Metrics(self.folder.path, self.progress)
        self.on_save(self.progress.steps)
        with self.learner.running(self.folder.path / LEARNER):
            on_round(self.progress.steps, self.learner.total_steps)
            while not self.ending() and not stop_requested():
                self._round()
                on_round(self.progress.steps, self.learner.total_steps)
            if self.ending() and not self.progress.evaluated:
                self._evaluate()
            if self._saved != self.progress:
                self._save(LAST)

    def _round(self) -> None:
        learner, evaluations_before = self.learner, self._evaluations_due()
        with self.profiler.phase("rollout"):
            learner.collect()
        with self.profiler.phase("training"):
            metrics = learner.update()
        self.progress = Progress(self.progress.rounds + 1, int(learner.steps), int(learner.episodes))
        self._metrics.add("training", self.progress, metrics)
        if self._evaluations_due() > evaluations_before:
            self._evaluate()
        elif time.monotonic() - self._saved_at >= self.recipe.checkpoint_seconds:
            self._save(LAST)

    def _evaluations_due(self) -> int:
        return self.progress.steps * self.recipe.evaluations // self.learner.total_steps

    def _evaluate(self) -> None:
        with self.profiler.phase("evaluation"):
            result = self._metrics.add("evaluation", self.progress, self.learner.evaluate())
        self.progress = replace(self.progress, evaluated=True, score=result["score"])
        shown = [f"{name} {result[name]:,.2f}" for name in _HEADLINES if result.get(name) is not None]
        log.info("step %s: %s", f"{self.progress.steps:,}", ", ".join(shown))
        if self.best is None or _rank(self.progress) > _rank(self.best):
            self._save(BEST, LAST)  # In this order: a kill between the two only repeats the evaluation.
            self.best = self.progress
        else:
            self._save(LAST)

    def _save(self, *names: str) -> None:
        with self.profiler.phase("saving"):
            data = Checkpoint(
                self.recipe.model_dump(mode="json"), self.progress, self.learner.state()
            ).encode()
            self._metrics.flush()
            for name in names:
                files.replace(self.folder.path / name, data)
            self.profiler.save(self.folder.path)
            self.on_save(self.progress.steps)
        self._saved, self._saved_at = self.progress, time.monotonic()


def _rank(progress: Progress) -> float:
    return -math.inf if progress.score is None else progress.score
