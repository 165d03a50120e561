"""Keeps the evaluators busy, and brings their results to the strategy as they come."""

from concurrent.futures import BrokenExecutor, CancelledError, Future
from functools import partial
from queue import SimpleQueue

import numpy as np

from econ_baselines.es.evaluators import Evaluators, local_evaluators
from econ_baselines.es.strategy import Strategy
from econ_baselines.es.tasks import Objective, Result, Task
from econ_envs.core.arguments import whole_number

TASKS_EACH = 2  # One in hand and one waiting, so that no evaluator idles during an update.
MAX_ATTEMPTS = 3


class Dispatcher:
    def __init__(self, strategy: Strategy, objective: Objective, evaluators: Evaluators) -> None:
        self._strategy, self._objective, self._evaluators = strategy, objective, evaluators
        self._finished: SimpleQueue[tuple[Task, int, Future[Result]]] = SimpleQueue()
        self._out = 0

    def gather(self) -> None:
        """Wait until the strategy is ready to update. Unless it is synchronous, other tasks are still out."""
        strategy, settings = self._strategy, self._strategy.settings
        if settings.synchronous:
            wanted = 0
            self._hand_out(settings.batch_size)
        else:
            wanted = max(1, TASKS_EACH * self._evaluators.count())
        while not strategy.ready:
            self._hand_out(wanted)
            self._receive(*self._finished.get())

    def _hand_out(self, wanted: int) -> None:
        for _ in range(wanted - self._out):
            self._submit(self._strategy.ask(), 1)
            self._out += 1

    def _submit(self, task: Task, attempt: int) -> None:
        future = self._evaluators.executor.submit(partial(task.evaluate, self._objective))
        future.add_done_callback(lambda done: self._finished.put((task, attempt, done)))

    def _receive(self, task: Task, attempt: int, future: Future[Result]) -> None:
        try:
            self._strategy.tell(future.result())
            self._out -= 1
        except CancelledError:
            raise OSError("the evaluators have gone away") from None
        except BrokenExecutor:
            if attempt == MAX_ATTEMPTS:
                raise OSError(
                    f"the evaluators died {MAX_ATTEMPTS} times over one task. They import the main script,"
                    ' so its work belongs under `if __name__ == "__main__":`'
                ) from None
            self._submit(task, attempt + 1)


def evolve(
    objective: Objective, strategy: Strategy, updates: int, evaluators: Evaluators | None = None
) -> np.ndarray:
    """Maximise an objective by evolution strategies.

    Args:
        objective: A function from a vector of shape (parameters,) to a number. It is pickled with every task,
            so keep it small.
        strategy: The `Strategy` to update. One that was loaded from a store continues from its version.
        updates: The version at which to stop.
        evaluators: Where the objective runs. The default is 2 new local processes.

    Returns:
        The final parameters, of shape (parameters,).

    Raises:
        ValueError: If the objective returns NaN.
        OSError: If the evaluators go away, or die three times over one task.
    """
    whole_number("updates", updates, 1)
    if evaluators is None:
        with local_evaluators(2) as evaluators:
            return evolve(objective, strategy, updates, evaluators)
    dispatcher = Dispatcher(strategy, objective, evaluators)
    while strategy.version < updates:
        dispatcher.gather()
        strategy.update((strategy.version + 1) / updates)
    return strategy.parameters.copy()
