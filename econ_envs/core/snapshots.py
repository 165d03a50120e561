"""Snapshots, and the checks that one has the same settings and a state that compiled code can run."""

import zlib
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cached_property
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from pydantic import BaseModel

from econ_envs.compiler.fingerprint import is_foreign
from econ_envs.compiler.state import Invariants, within
from econ_envs.core.world import World

SETTINGS = "settings"
"""The key of (worlds, settings, 2): a hash of each setting's name, then of its value."""
# They shape observations and actions, but not what happens in a world.
_PRESENTATION = ("observation", "observation_scaling", "vision", "multi_action", "planner_multi_action")
_EXEMPT = (
    *_PRESENTATION,
    "ledger",
    "max_cycles",
)  # an episode's length is state, which a snapshot brings along


class Snapshots:
    def __init__(self, world: World) -> None:
        self._world = world

    def take(self) -> dict[str, np.ndarray]:
        return self._world.storage.snapshot() | {
            SETTINGS: np.tile(self._hashes, (self._world.n_worlds, 1, 1))
        }

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        """Change nothing unless all is well. A snapshot without `SETTINGS` is taken to be of these."""
        storage = self._world.storage
        if SETTINGS in saved:
            self._require_same_settings(np.asarray(saved[SETTINGS]))
        before = storage.snapshot()
        try:
            storage.restore({name: saved[name] for name in saved if name != SETTINGS})
            for invariant, holds in self._invariants():
                if not holds.all():
                    raise ValueError(
                        f"the snapshot is not valid in world {np.argwhere(~holds)[0, 0]}: {invariant}"
                    )
        except BaseException:
            storage.restore(before)
            raise

    @cached_property
    def _settings(self) -> dict[str, Any]:
        found = _flattened(self._world.scenario, "")
        return {name: value for name, value in found if name.partition(".")[0] not in _EXEMPT}

    @cached_property
    def _hashes(self) -> np.ndarray:
        pairs = [(name, repr(_canonical(value))) for name, value in self._settings.items()]
        return np.array([[zlib.crc32(text.encode()) for text in pair] for pair in pairs], np.uint32)

    def _require_same_settings(self, theirs: np.ndarray) -> None:
        """Only settings that both have count, so that a snapshot outlives the arrival of a new one."""
        if theirs.dtype != np.uint32 or theirs.ndim != 3 or theirs.shape[2] != 2:
            raise ValueError(f"the snapshot's {SETTINGS!r} is damaged: it is {theirs.dtype} {theirs.shape}")
        if theirs.shape[1:] == self._hashes.shape and (theirs == self._hashes).all():
            return
        for (name, value), (key, ours) in zip(self._settings.items(), self._hashes, strict=True):
            if ((theirs[..., 0] == key) & (theirs[..., 1] != ours)).any():
                raise ValueError(
                    f"the snapshot is of another batch, with other settings: its {name} is not {value!r:.60}"
                )

    def _invariants(self) -> Invariants:
        world = self._world
        for name, parameter in world.parameters.items():
            values, low, high = parameter.values, parameter.low, parameter.high
            yield (
                f"{name} must be NaN or from {low:g} to {high:g}",
                np.isnan(values) | within(values, low, high),
            )
        for name, array in self._finite_arrays:
            yield f"{name} must be finite", np.isfinite(array)
        for state in (world.clock, world.agents, *world.components):
            yield from state._invariants()

    @cached_property
    def _finite_arrays(self) -> list[tuple[str, np.ndarray]]:
        """Users may keep NaN in their own arrays, and in the empty slots of the agents'."""
        users = [f"{part.name}." for part in self._world.components if is_foreign(type(part))]
        exempt = ("agents.", "Rewards.", *users)
        return [
            (stored.name, stored.array)
            for stored in self._world.storage.state
            if stored.array.dtype.kind == "f" and not (stored.starts_as_nan or stored.name.startswith(exempt))
        ]


def _flattened(settings: BaseModel, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, field in type(settings).model_fields.items():
        if not field.exclude:
            value = getattr(settings, name)
            yield prefix + name, _stored_name(settings, name) if callable(value) else value
            if isinstance(value, BaseModel):
                yield from _flattened(value, f"{prefix}{name}.")


def _stored_name(settings: BaseModel, name: str) -> Any:
    """A function's name in stored settings, with the digest of its values but not that of its code."""
    try:
        return "#".join(str(settings.model_dump(mode="json", include={name})[name]).split("#")[:2])
    except ValueError:  # it cannot be stored
        return getattr(settings, name)


def _canonical(value: Any, *, nested: bool = False) -> Any:
    """The same in any process, and after a trip through JSON. Nested settings have entries of their own."""
    if isinstance(value, BaseModel):
        return _canonical(value.model_dump(exclude_defaults=True)) if nested else "settings"
    if isinstance(value, Enum):
        return _canonical(value.value)
    if isinstance(value, Real | np.bool_):
        return float(value)
    if isinstance(value, Mapping):
        return sorted((str(key), repr(_canonical(item, nested=True))) for key, item in value.items())
    if isinstance(value, set | frozenset):
        return sorted(repr(_canonical(item, nested=True)) for item in value)
    if isinstance(value, list | tuple | np.ndarray):
        return [_canonical(item, nested=True) for item in (value.flat if hasattr(value, "flat") else value)]
    if value is None or isinstance(value, str | PathLike):
        return value and str(value)
    return getattr(value, "__qualname__", type(value).__qualname__)
