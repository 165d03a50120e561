"""Shares a range of worlds among threads."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import pairwise


def share(work: Callable[[int, int], None], count: int, threads: int, pieces: int) -> None:
    """Call `work(start, stop)` over `range(count)`.

    Each thread has its own stretch, in `pieces`. One that is done takes pieces from the far end of the
    others', so a slow core, or one that wakes late, holds nobody up.
    """
    if (threads := min(threads, count)) == 1:
        work(0, count)
        return
    pieces = min(pieces, count // threads)
    spans = list(pairwise(count * k // (threads * pieces) for k in range(threads * pieces + 1)))
    queues = [deque(spans[first : first + pieces]) for first in range(0, len(spans), pieces)]

    def drain(own: deque[tuple[int, int]]) -> None:
        for take in (own.popleft, *(queue.pop for queue in queues)):
            while span := _next(take):
                work(*span)

    others = [_pool(os.getpid(), threads - 1).submit(drain, queue) for queue in queues[1:]]
    try:
        drain(queues[0])
    finally:
        for other in others:
            if not other.cancel():
                other.result()


def _next(take: Callable[[], tuple[int, int]]) -> tuple[int, int] | None:
    with suppress(IndexError):
        return take()
    return None


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One pool for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(threads, "econ_envs")
