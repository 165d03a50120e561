"""Random draws that follow from a run's seed alone, although torch and SB3 prefer global generators."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

_GLOBAL_GENERATORS = threading.RLock()


class _OwnGenerator(TorchFunctionMode):
    """A context in which this thread's calls of torch with `generator=None` use a generator of its own."""

    def __init__(self, seed: int) -> None:
        self.generator = torch.Generator().manual_seed(seed)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if kwargs and kwargs.get("generator", False) is None:
            kwargs = kwargs | {"generator": self.generator}
        return func(*args, **kwargs or {})


def seeded(recipe: Any, role: str) -> TorchFunctionMode:
    """A context in which new weights follow from the recipe's seed and the role."""
    return _OwnGenerator(np.random.SeedSequence([recipe.seed, *role.encode()]).generate_state(1).item())


@contextmanager
def drawing_from(generator: torch.Generator) -> Iterator[None]:
    """Stock SB3 draws from the global generators. This gives them our state, one thread at a time."""
    with _GLOBAL_GENERATORS, torch.random.fork_rng(devices=[]):
        before = np.random.get_state()
        torch.set_rng_state(generator.get_state())
        np.random.seed(int(torch.randint(2**32, ())))
        try:
            yield
        finally:
            np.random.set_state(before)
        generator.set_state(torch.get_rng_state())
