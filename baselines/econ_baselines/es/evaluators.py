"""Where tasks are evaluated. Local processes and a Dask cluster are both plain executors."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import connection
from typing import Any

from econ_envs.core.arguments import whole_number

MAX_PROCESSES = 1024
CONNECT_SECONDS = 10
_MAX_ON_WINDOWS = 61
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluators:
    """The workers that evaluate an objective.

    Unless the strategy is synchronous, each has two tasks at a time, so that none idles during an update.
    """

    executor: Executor
    """Any `concurrent.futures` executor."""
    count: Callable[[], int]
    """A function that returns how many tasks the executor can now work on at once."""


@contextmanager
def local_evaluators(processes: int) -> Iterator[Evaluators]:
    """Start local processes as evaluators, in a `with` block. An exception ends the tasks under way.

    The processes import the main script, so use this under `if __name__ == "__main__":`.

    Args:
        processes: Their number, up to 1,024 (61 on Windows). With 0, tasks are evaluated in this process.

    Yields:
        The `Evaluators`.
    """
    whole_number("processes", processes, 0, MAX_PROCESSES)
    if sys.platform == "win32" and processes > _MAX_ON_WINDOWS:
        log.warning("using %d processes, not %d: a pool takes no more on Windows", _MAX_ON_WINDOWS, processes)
        processes = _MAX_ON_WINDOWS
    executor = _Processes(processes) if processes else _Here()
    try:
        yield Evaluators(executor, lambda: processes)
    except BaseException:
        executor.shutdown(wait=False, cancel_futures=True)
        raise
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def cluster_evaluators(address: str) -> Iterator[Evaluators]:
    """Use a Dask cluster's workers as evaluators, in a `with` block. It needs the extra `cluster`.

    Dask gives a lost worker's tasks to the others. With no worker left, the learner waits for one, and only a
    second Ctrl-C stops `econ train`. Dask exchanges pickles, so use only a trusted scheduler.

    Args:
        address: The scheduler's address, such as `tcp://scheduler:8786`.

    Yields:
        The `Evaluators`.

    Raises:
        ValueError: If the scheduler cannot be reached within 10 seconds.
        OSError: If the scheduler goes away.
    """
    from distributed import Client
    from distributed.comm import CommClosedError

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None

    def count() -> int:
        if not (threads := sum(client.nthreads().values())):
            log.warning("the Dask scheduler at %s has no workers; waiting for one", address)
        return threads

    def connected(record: object = None) -> bool:
        return client.status == "running"

    dask_log = logging.getLogger("distributed.client")
    dask_log.addFilter(connected)  # Its attempts to reconnect would bury our message in tracebacks.
    try:
        yield Evaluators(client.get_executor(pure=False), count)
    except Exception as error:  # Which one a lost scheduler causes depends on the moment.
        if connected() and not isinstance(error, CommClosedError):
            raise
        raise OSError(
            f"the Dask scheduler at {address} has gone away. What was saved is kept: resume on a new one"
        ) from None
    finally:
        client.close()  # This cancels the tasks that are out.
        dask_log.removeFilter(connected)


class _Here(Executor):
    def submit(self, work: Callable[..., Any], /, *args: Any, **keywords: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(work(*args, **keywords))
        return future


class _Processes(Executor):
    """A process pool that starts a new one when the death of a process has broken it."""

    def __init__(self, processes: int) -> None:
        context = multiprocessing.get_context("spawn")
        their_end, self._lifeline = context.Pipe(duplex=False)
        self._new_pool = lambda: ProcessPoolExecutor(processes, context, _serve_the_parent, (their_end,))
        self._pool = self._new_pool()

    def submit(self, work: Callable[..., Any], /, *args: Any, **keywords: Any) -> Future[Any]:
        try:
            with _deaf_children():
                return self._pool.submit(work, *args, **keywords)
        except BrokenExecutor:
            self._pool.shutdown()
            self._pool = self._new_pool()
            with _deaf_children():
                return self._pool.submit(work, *args, **keywords)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Without `wait`, the processes end in the middle of their tasks."""
        if not wait:
            self._lifeline.close()
        self._pool.shutdown(cancel_futures=cancel_futures)


@contextmanager
def _deaf_children() -> Iterator[None]:
    """Block Ctrl-C during the imports of processes that start within this. Windows has no such mask."""
    mask = getattr(signal, "pthread_sigmask", None)
    before = mask and mask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        if mask:
            mask(signal.SIG_SETMASK, before)


def _serve_the_parent(lifeline: connection.Connection) -> None:
    """Leave Ctrl-C to the parent, and end as soon as it closes the lifeline or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow() -> None:
        connection.wait([lifeline])
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
