"""Checks of what users pass to a batch. Each raises before anything has changed."""

from typing import Any

import numpy as np

from econ_envs.core.world import Parameter


def whole_number(name: str, value: Any, low: int, high: float = float("inf")) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not low <= value <= high:
        raise ValueError(
            f"{name}={value} is out of range (the nearest valid value is {low if value < low else high})"
        )
    return int(value)


def numbers_within(name: str, given: Any, low: float, high: float) -> np.ndarray:
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be numbers in a regular shape, not {given!r:.60}") from None
    if (outside := ~((values >= low) & (values <= high))).any():
        raise ValueError(f"{name} must be from {low:g} to {high:g}, not {values[outside][0]}")
    return values


def world_indices(worlds: Any, n_worlds: int) -> np.ndarray:
    """From None (all worlds), a mask, an index or indices."""
    if worlds is None:
        return np.arange(n_worlds)
    chosen = np.atleast_1d(worlds)
    if chosen.dtype == bool:
        if chosen.shape != (n_worlds,):
            raise ValueError(f"a mask of worlds must have the shape ({n_worlds},), not {chosen.shape}")
        return np.flatnonzero(chosen)
    if chosen.size and (chosen.dtype.kind not in "iu" or chosen.ndim != 1):
        raise TypeError(f"worlds must be a boolean mask or a list of indices, not {worlds!r:.60}")
    if (outside := (chosen < 0) | (chosen >= n_worlds)).any():
        raise ValueError(f"worlds has the index {chosen[outside][0]}, but they run from 0 to {n_worlds - 1}")
    if len(np.unique(chosen)) < len(chosen):
        raise ValueError("worlds names a world more than once (a mask must have the dtype bool)")
    return chosen.astype(np.int64)


def stream_numbers(streams: Any, worlds: np.ndarray, n_worlds: int) -> np.ndarray:
    values = np.asarray(streams)
    if values.dtype.kind not in "iu":
        raise TypeError(f"streams must be whole numbers, not {streams!r:.60}")
    if (values < 0).any():
        raise ValueError(f"streams cannot be negative, as {values.min()} is")
    return _for_worlds("streams", values, (), worlds, n_worlds)


def parameter_values(name: str, given: Any, parameter: Parameter, worlds: np.ndarray) -> np.ndarray:
    if given is None:
        return np.array(np.nan)
    values = numbers_within(name, given, parameter.low, parameter.high)
    return _for_worlds(name, values, parameter.values.shape[1:], worlds, len(parameter.values))


def _for_worlds(
    name: str, values: np.ndarray, shape: tuple[int, ...], worlds: np.ndarray, n_worlds: int
) -> Any:
    """One value for all, one for each chosen world, or one for each world of the batch."""
    if values.shape in ((), shape, (len(worlds), *shape)):
        return values
    if values.shape == (n_worlds, *shape):
        return values[worlds]
    raise ValueError(f"{name} must have the shape {shape} or {(len(worlds), *shape)}, not {values.shape}")


def _require_grid(settings: object, top: str, step: str, most: int) -> None:
    """The setting `top` must be a whole number of the setting `step`, from 1 to `most`."""
    highest, size = getattr(settings, top), getattr(settings, step)
    if not 1 - 1e-6 < (steps := highest / size) < most + 1e-6 or abs(steps - round(steps)) > 1e-6:
        raise ValueError(
            f"{top}={highest:g} must be from 1 to {most:,} times {step}={size:g}, and a whole multiple of it"
        )
