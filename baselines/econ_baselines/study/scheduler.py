"""Runs each job that a study's folder lacks, as soon as those that it needs have finished."""

import logging
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from functools import partial
from typing import NamedTuple

from econ_baselines.es.evaluators import Evaluators
from econ_baselines.recipes.resolve import import_module
from econ_baselines.study.folder import StudyFolder
from econ_baselines.study.jobs import Job, Product

MAX_DEATHS = 3
RECOUNT_SECONDS = 30  # Workers may join a cluster.
_ONE_AT_A_TIME = threading.Lock()  # Jobs in one process would share torch's random state and the CPU clock.
log = logging.getLogger(__name__)


class _Failure(NamedTuple):
    cause: str
    traceback: str


class Scheduler:
    """Runs jobs, earlier ones first. A job that fails holds up only those that need it."""

    def __init__(self, jobs: Sequence[Job], folder: StudyFolder, modules: Sequence[str] = ()) -> None:
        self._jobs, self._folder, self._modules = jobs, folder, modules
        self.finished = {job.name for job in jobs if folder.finished(job.name)}
        self._running: dict[Future[Product | _Failure], str] = {}
        self._failed: dict[str, str] = {}
        self._deaths: Counter[str] = Counter()

    def run(self, evaluators: Evaluators) -> None:
        self._start(evaluators)
        while self._running:
            for future in wait(self._running, RECOUNT_SECONDS, FIRST_COMPLETED).done:
                self._receive(self._running.pop(future), future)
            self._start(evaluators)
        if self._failed:
            first, *others = self._failed.values()
            more = f" {len(others)} more failed." if others else ""
            raise ChildProcessError(
                f"{first}.{more} The {len(self.finished)} finished jobs are kept in {self._folder.path}"
            )

    def _start(self, evaluators: Evaluators) -> None:
        taken = {*self.finished, *self._failed, *self._running.values()}
        ready = [job for job in self._jobs if job.name not in taken and self.finished.issuperset(job.needs)]
        room = max(1, evaluators.count()) if ready else 0
        for job in ready:
            # One death ends all local jobs, so a last attempt runs alone and takes no other job's blame.
            alone = any(self._deaths[name] == MAX_DEATHS - 1 for name in (job.name, *self._running.values()))
            if len(self._running) >= (1 if alone else room):
                return
            log.info("Starting %s", job.name)
            work = partial(job.work, *map(self._folder.product, job.needs))
            self._running[evaluators.executor.submit(partial(_perform, work, self._modules))] = job.name

    def _receive(self, job: str, future: Future[Product | _Failure]) -> None:
        try:
            result = future.result()
        except CancelledError:
            raise OSError(
                f"the cluster has gone away; the finished jobs are kept in {self._folder.path}"
            ) from None
        except BrokenExecutor:
            self._note_death(job)
            return
        except Exception as error:  # It could not be sent, or a cluster gave it up.
            result = _describe(error)
        if isinstance(result, _Failure):
            self._fail(job, f"{result.cause} (see {self._folder.save_failure(job, result.traceback)})")
            return
        self._folder.save(job, result)
        self.finished.add(job)
        done, seconds = len(self.finished), result.figures["seconds"]
        log.info("Finished %s in %.0f CPU seconds (%d of %d)", job, seconds, done, len(self._jobs))

    def _note_death(self, job: str) -> None:
        self._deaths[job] += 1
        if self._deaths[job] < MAX_DEATHS:
            log.warning("a process died, so the job %s starts again", job)
        else:
            self._fail(
                job,
                f"its process died {MAX_DEATHS} times. Memory may be short, or the main script, which each"
                ' process imports, does its work outside `if __name__ == "__main__":`',
            )

    def _fail(self, job: str, cause: str) -> None:
        self._failed[job] = f"the job {job} failed: {cause}"
        log.warning("%s", self._failed[job])


def _perform(work: Callable[[], Product], modules: Sequence[str]) -> Product | _Failure:
    """Runs in a job's process. A failure travels as text, because not every exception can be pickled."""
    with _ONE_AT_A_TIME:
        try:
            for module in modules:
                import_module(module)
            start = time.process_time()
            product = work()
            return Product(product.figures | {"seconds": time.process_time() - start}, product.policy)
        except (Exception, SystemExit) as error:
            return _describe(error)


def _describe(error: BaseException) -> _Failure:
    return _Failure(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))
