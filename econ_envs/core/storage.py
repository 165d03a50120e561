"""All the arrays of a batch, and what a reset or a snapshot does to each."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, Literal

import numpy as np
import psutil

from econ_envs.compiler.state import State

Keep = Literal["episode", "until_seeded", "always"]


@dataclass
class _Stored:
    name: str
    array: np.ndarray
    fill: Any
    keep: Keep
    in_state: bool

    @cached_property
    def starts_as_nan(self) -> bool:
        return bool(np.isnan(np.asarray(self.fill, float)).any())


class Storage:
    """State is what a snapshot holds. Buffers are rewritten from it, and constants never change."""

    def __init__(self, n_worlds: int) -> None:
        self.n_worlds = n_worlds
        self.state: list[_Stored] = []
        self.buffers: list[np.ndarray] = []
        self.constants: list[np.ndarray] = []
        self._free = psutil.virtual_memory().available

    def add_state(
        self, shape: tuple[int, ...], dtype: Any, fill: Any, keep: Keep, in_state: bool = True
    ) -> np.ndarray:
        array = self._allocate(shape, dtype)
        if np.any(fill):
            array[...] = fill
        self.state.append(_Stored("", array, np.array(fill) if np.ndim(fill) else fill, keep, in_state))
        return array

    def add_buffer(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        self.buffers.append(self._allocate(shape, dtype))
        return self.buffers[-1]

    def add_constant(self, values: np.ndarray) -> np.ndarray:
        """One copy, which appears in every world."""
        self.constants.append(values)
        shape, strides = (self.n_worlds, *values.shape), (0, *values.strides)
        return np.lib.stride_tricks.as_strided(values, shape, strides, writeable=False)

    def name_new_state(self, prefix: str, owner: object) -> None:
        """Name the arrays added since the last call after the attributes that hold them."""
        attributes: dict[int, str] = {}
        pending = [("", owner)]
        for path, holder in pending:  # nearest first
            for name, value in vars(holder).items():
                if id(value) not in attributes and isinstance(value, State):
                    pending.append((f"{path}{name}.", value))
                attributes.setdefault(id(value), path + name)
        for number, stored in enumerate(stored for stored in self.state if not stored.name):
            stored.name = f"{prefix}.{attributes.get(id(stored.array), number)}"

    def arrays(self) -> list[np.ndarray]:
        return [stored.array for stored in self.state] + self.buffers

    def owns(self, view: np.ndarray) -> bool:
        return not view.size or any(
            np.may_share_memory(view, array) for array in self.arrays() + self.constants
        )

    def require_room(self, n_worlds: int, per_world: int) -> None:
        if n_worlds * per_world > self._free:
            raise ValueError(
                f"{n_worlds:,} worlds do not fit in memory: each needs {per_world / 2**20:,.3f} MiB or more, "
                f"and the {self._free / 2**30:.1f} GiB available would hold {self._free // per_world:,}. "
                "Use fewer worlds, a smaller economy or observation='compact'"
            )

    def clear(self, worlds: np.ndarray, *, seeded: bool) -> None:
        for stored in self.state:
            if stored.keep == "episode" or (seeded and stored.keep == "until_seeded"):
                stored.array[worlds] = stored.fill

    def snapshot(self) -> dict[str, np.ndarray]:
        return {stored.name: stored.array.copy() for stored in self.state}

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        if unmatched := sorted(set(saved) ^ {stored.name for stored in self.state}):
            raise ValueError(f"the snapshot is of another economy: only one of the two has {unmatched[0]}")
        for stored in self.state:
            ours, theirs = stored.array, np.asarray(saved[stored.name])
            if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
                raise ValueError(
                    f"the snapshot is of another batch: its {stored.name} is {theirs.dtype} {theirs.shape}, "
                    f"not {ours.dtype} {ours.shape}"
                )
        for stored in self.state:
            stored.array[...] = saved[stored.name]

    @contextmanager
    def sparing(self, worlds: np.ndarray) -> Iterator[None]:
        """Undo whatever the block does to the worlds with these indices."""
        kept = [(array, array[worlds]) for array in self.arrays()] if len(worlds) else []
        try:
            yield
        finally:
            for array, rows in kept:
                array[worlds] = rows

    def _allocate(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        self.require_room(self.n_worlds, prod(shape) * np.dtype(dtype).itemsize)
        return np.zeros((self.n_worlds, *shape), dtype)
