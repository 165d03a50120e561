"""Work that threads share is done once and in full, and an error in any of them is raised."""

import threading

import numpy as np
import pytest

from econ_envs.compiler.threads import share


@pytest.mark.parametrize("threads", [2, 5])
def test_all_is_done_once_before_it_returns(threads):
    counts = np.zeros(200_000)

    def work(start, stop):
        counts[start:stop] += np.sqrt(np.ones(stop - start))  # long enough to let go of the GIL

    for call in range(1, 200):
        share(work, len(counts), threads, 1 + call % 3)
        assert counts[-1] == call and (counts == call).all()


def test_another_threads_error_is_raised_and_the_pool_goes_on():
    for _ in range(2):
        both = threading.Barrier(2, timeout=30)

        def work(start, stop, both=both):
            both.wait()
            if start:
                raise KeyError("in the second")

        with pytest.raises(KeyError, match="in the second"):
            share(work, 2, 2, 1)
