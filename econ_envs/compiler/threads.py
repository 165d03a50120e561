"""Shares a range of worlds, or of samples, among threads.

A sleeping thread takes as long to wake as a hundred worlds take to step. So one that has to wait spins for
about a millisecond first, unless there are more threads than cores.
"""

import os
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from econ_envs.compiler.cache import cached_jit

_CORES = os.cpu_count() or 1
_PATIENCE, _GRACE = 150_000, 3500  # turns of a spin
_calls = np.zeros(1, np.int64)  # of `share`, which idle threads watch


def share(work: Callable[[int, int], None], count: int, threads: int, pieces: int) -> None:
    """Call `work(start, stop)` over `range(count)`.

    Each thread has its own range, in `pieces`. One that is done takes pieces from the far end of the
    others', so a slow core, or one that wakes late, holds nobody up.
    """
    if (threads := min(threads, count)) == 1:
        work(0, count)
        return
    pieces = min(pieces, count // threads)
    spans = list(pairwise([count * k // (threads * pieces) for k in range(threads * pieces + 1)]))
    queues = [deque(spans[first : first + pieces]) for first in range(0, len(spans), pieces)]
    locks, done, call = [Lock() for _ in range(1, threads)], np.zeros(threads - 1, np.int64), _calls[0] + 1
    patience, errors = _PATIENCE if threads <= _CORES else 0, []

    def drain(own: deque[tuple[int, int]]) -> None:
        for queue in own, *queues:
            while queue and (span := _next(queue.popleft if queue is own else queue.pop)):
                work(*span)

    def assist(number: int) -> None:
        if locks[number].acquire(False):
            try:
                drain(queues[1 + number])
            except BaseException as error:
                errors.append(error)
            locks[number].release()
        _linger(done, number, _calls, call, patience)

    jobs = _pool(os.getpid(), threads - 1)
    for number in range(threads - 1):
        jobs.put(partial(assist, number))
    _calls[0] = call
    try:
        drain(queues[0])
    finally:
        for number, lock in enumerate(locks):  # which shuts out a thread that has not begun
            if not lock.acquire(False):
                _changes(done, number, 0, patience)
                lock.acquire()
    if errors:
        raise errors[0]


def _next(take: Callable[[], tuple[int, int]]) -> tuple[int, int] | None:
    try:
        return take()
    except IndexError:
        return None


@cache
def _pool(process: int, threads: int) -> SimpleQueue[Callable[[], None]]:
    """One pool for each process, because threads do not survive a fork."""
    jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            jobs.get()()

    _linger(np.zeros(1, np.int64), 0, _calls, 0, 0)  # Both are compiled here, and not in the background.
    _changes(_calls, 0, 0, 0)
    for _ in range(threads):
        Thread(target=serve, name="econ_envs", daemon=True).start()
    return jobs


@partial(cached_jit, nogil=True)
def _linger(done: np.ndarray, own: int, calls: np.ndarray, call: int, patience: int) -> None:
    """Say that this thread is done, now that it has let go of the GIL, and wait for the next call."""
    done[own] = 1
    if _changes(calls, 0, call, patience):
        _changes(done, own, 1, _GRACE)  # for the caller to let go too, as waiting for the GIL means sleeping


@partial(cached_jit, nogil=True)
def _changes(watched: np.ndarray, place: int, old: int, patience: int) -> bool:
    """Spin until a number is not what it was, or patience runs out."""
    address, delay = np.int64(watched.ctypes.data) + place * watched.itemsize, 2.0
    for _ in range(patience):
        if _load(address) != old:
            break
        delay = np.sqrt(delay + 1)  # which is slow, and leaves the core to its other thread
    return delay > 0 and _load(address) != old


@intrinsic
def _load(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(builder.inttoptr(args[0], cgutils.intp_t.as_pointer()), "acquire", 8)

    return types.int64(types.intp), generate
