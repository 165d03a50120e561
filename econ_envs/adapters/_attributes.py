"""An economy's parameters and settings as attributes, which is how vector envs get and set them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from econ_envs.core.batch import Batch
from econ_envs.core.settings import unknown


def has_attribute(batch: Batch, name: str) -> bool:
    return name in batch.parameters or name in type(batch.settings).model_fields


def get_attribute(batch: Batch, name: str, world: int = 0) -> Any:
    """A parameter that is not set is None."""
    if name not in batch.parameters:
        return getattr(batch if name == "max_cycles" else batch.settings, name)
    value = batch._backend.fetch(batch._world.parameters[name].values)[world]
    return None if np.isnan(value).all() else value.tolist()


def set_attribute(batch: Batch, name: str, value: Any, worlds: Sequence[int] = (0,)) -> None:
    """Set a parameter or `max_cycles` in these distinct worlds. Nothing else can be set."""
    if name in batch.parameters:
        batch.set(list(worlds), **{name: value})
    elif name == "max_cycles":
        if len(worlds) < batch.n_worlds:
            raise ValueError("max_cycles is the same in all worlds of a batch: leave out the indices")
        batch.max_cycles = value
    elif has_attribute(batch, name):
        raise AttributeError(
            f"the setting {name!r} is fixed once an economy is made: make a new one with {name}=..., or set "
            f"one of {', '.join(['max_cycles', *batch.parameters])}"
        )
    else:
        raise AttributeError(unknown("parameter", name, ["max_cycles", *batch.parameters]))
