"""Reads observations, in any mode."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from econ_envs import Field

WAGE = "SimpleLabor-skill"  # the field of the one-step economy's workers


def seen_and_mask(observation: Any, info: Mapping[str, Any] | None) -> tuple[Any, Any]:
    """Split a PettingZoo agent's observation from its action mask. The masks of several heads are joined."""
    given = observation if isinstance(observation, Mapping) else {**(info or {}), "observation": observation}
    if (mask := given.get("action_mask")) is None:
        raise ValueError("a flat observation has its action mask in the agent's info: pass that too")
    return given["observation"], np.concatenate(mask) if isinstance(mask, tuple) else mask


def field_scales(fields: Sequence[Field], size: int) -> np.ndarray:
    """Return each entry's `Field.scale` as an array of shape (size,), to multiply a flat observation by."""
    scale = np.ones(size)
    for field in fields:
        scale[field.slice] = field.scale
    return scale


def named(observation: Any) -> Mapping[str, Any]:
    """An observation's arrays by name. One that is a lone vector is "flat"."""
    return observation if isinstance(observation, Mapping) else {"flat": observation}


def shapes(space: spaces.Space) -> dict[str, tuple[int, ...]]:
    return {name: box.shape for name, box in named(space).items()}
