"""The global state, for centralised critics."""

from collections.abc import Iterator
from math import inf, prod

import numpy as np
from gymnasium import spaces

from econ_envs.core.delivery import BOUND
from econ_envs.core.economy import PLANNER
from econ_envs.core.engine import Engine
from econ_envs.core.interface import Field, _bounds
from econ_envs.core.world import blaming

# These come first, in this order. Programs rely on their indices, so all else goes after them.
_LEADING = (
    *(f"agents.{name}" for name in ("active", "skill", "labor", "coin", "coin_escrow")),
    *("agents.goods", "agents.goods_escrow", "Grid.position", "Grid.kind", "Grid.amount", "Grid.ids"),
)
_NEVER_NEGATIVE = ("agents.coin_escrow", "agents.goods", "agents.goods_escrow", "agents.count", "clock.time")
Parts = Iterator[tuple[str, np.ndarray]]


def global_state(engine: Engine) -> np.ndarray:
    """(worlds, size): the planners' vectors, the agents' holdings, any map, then all other state."""
    leading, others = ([part for _, part in parts(engine)] for parts in (_leading_parts, _other_parts))
    return _joined([*leading, *map(_finite, others)])


def state_fields(engine: Engine) -> list[Field]:
    fields, end = [], 0
    for name, part in (*_leading_parts(engine), *_other_parts(engine)):
        place = slice(end, end := end + prod(part.shape[1:]))
        meaning = f"An array of shape {part.shape[1:]}, flattened"
        fields.append(Field(name, place, meaning, 1.0, *_range_of(engine, name, part)))
    return fields


def _state_space(engine: Engine, fields: list[Field]) -> spaces.Box:
    """The planners' vectors, which come first, have the bounds of their own fields."""
    low, high = _bounds(fields)
    planners = fields[0].slice
    for bound, own in zip((low, high), _bounds(engine.observations[PLANNER].fields), strict=True):
        bound[planners] = np.resize(own, planners.stop)
    return spaces.Box(low, high, dtype=np.float32)


def _range_of(engine: Engine, name: str, part: np.ndarray) -> tuple[float, float]:
    """Arrays declare no bounds, so these come from the type. A parameter reads 0 while it is not set."""
    for parameter in engine.world.parameters.values():
        if parameter.values is part:
            return min(0, parameter.low), max(0, parameter.high)
    if part.dtype in (bool, np.uint8):
        return 0, 1 if part.dtype == bool else 255
    return 0 if part.dtype.kind == "u" or name in _NEVER_NEGATIVE else -inf, inf


def _leading_parts(engine: Engine) -> Parts:
    yield "planner", engine.observations[PLANNER].arrays["flat"].reshape(engine.world.n_worlds, -1)
    arrays = {stored.name: stored.array for stored in engine.world.storage.state}
    yield from ((name, arrays[name]) for name in _LEADING if name in arrays)


def _other_parts(engine: Engine) -> Parts:
    for stored in engine.world.storage.state:
        if stored.in_state and stored.name not in _LEADING:
            yield stored.name, stored.array
            if stored.starts_as_nan:
                yield f"{stored.name}.is_set", ~np.isnan(stored.array)
    for hook in engine.hooks("global_state"):
        with blaming(hook.__self__):
            for name, values in hook().items():
                if np.shape(values)[:1] != (engine.world.n_worlds,):
                    raise ValueError(f"its global state {name!r} must have the world as its first axis")
                yield f"{hook.__self__.name}.{name}", np.asarray(values)


def _finite(part: np.ndarray) -> np.ndarray:
    if part.dtype.kind != "f" or np.isfinite(part := part.astype(np.float32)).all():
        return part
    return np.nan_to_num(part, copy=False, posinf=BOUND, neginf=-BOUND)


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1, dtype=np.float32)
