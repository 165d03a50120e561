"""Gymnasium's spaces as the plain arrays that agents work with, one row for each episode under way."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

MASK = "action_mask"
UNBOUNDED = 1e20  # Environments often give a huge number in place of infinity.


class Inputs:
    """Brings each entry of an observation into [-1, 1]: by its bounds, or else as `x / (1 + |x|)`."""

    def __init__(self, space: spaces.Space[Any], scale: np.ndarray | float = 1.0) -> None:
        if isinstance(space, spaces.Dict):
            space = spaces.Dict({name: part for name, part in space.items() if name != MASK})
        if not space.is_np_flattenable:
            raise ValueError(f"a classic agent needs observations of a fixed size, unlike {space}")
        self._space, box = space, spaces.flatten_space(space)
        assert isinstance(box, spaces.Box)
        low, high = box.low.astype(float), box.high.astype(float)
        self._unbounded = (low < -UNBOUNDED) | (high > UNBOUNDED) | (low == high)
        low, high = np.where(self._unbounded, -1, low), np.where(self._unbounded, 1, high)
        self._centre, self._gain = (low + high) / 2, np.where(self._unbounded, scale, 2 / (high - low))
        self.size = len(low)

    def flatten(self, observation: Any) -> np.ndarray:
        row = np.asarray(spaces.flatten(self._space, observation))
        if len(row) != self.size:
            raise ValueError(f"the agent takes observations of {self.size} values, not {len(row)}")
        return row

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        if not np.isfinite(rows).all():
            raise ValueError("an observation holds NaN or infinity")
        scaled = (rows - self._centre) * self._gain
        return scaled / np.maximum(1, np.abs(scaled) + self._unbounded)


def _without_bounds(space: Any) -> Any:
    """An economy's space with its vectors unbounded, so that `Inputs` goes by the fields' scales."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict({name: _without_bounds(part) for name, part in space.items()})
    is_vector = isinstance(space, spaces.Box) and space.dtype == np.float32
    return spaces.Box(-np.inf, np.inf, space.shape, np.float32) if is_vector else space


class Actions:
    """A model's outputs are (heads, width): a value for each choice, or a mean and a spread for each real."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space, self.continuous = space, isinstance(space, spaces.Box)
        if isinstance(space, spaces.Box):
            sizes = np.full(space.low.size, 2)
            self._low, self._high = space.low.ravel().astype(float), space.high.ravel().astype(float)
            bounded = (self._low > -UNBOUNDED) & (self._high < UNBOUNDED)
            low, high = np.where(bounded, self._low, -1), np.where(bounded, self._high, 1)
            self._origin, self._reach = (low + high) / 2, (high - low) / 2
        elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
            self._origin = np.ravel(space.start)
        else:
            raise ValueError(f"a classic agent's actions are Discrete, MultiDiscrete or Box, not {space}")
        self._exists = np.arange(sizes.max()) < sizes[:, None]
        self._unmasked = np.ones(sizes.sum(), bool)
        self.shape, self.size = self._exists.shape, self._exists.size

    def mask(self, observation: Any, info: Mapping[str, Any] | None, ended: bool = False) -> np.ndarray:
        """The flat mask in an observation or its info. With none, every action is legal."""
        places = (place for place in (observation, info) if isinstance(place, Mapping))
        given = next((place[MASK] for place in places if MASK in place), None)
        if given is None or self.continuous:
            return self._unmasked
        mask = (np.hstack(given) if isinstance(given, tuple) else np.ravel(given)).astype(bool)
        if len(mask) != len(self._unmasked):
            raise ValueError(f"a mask for {self.space} has {len(self._unmasked)} entries, not {len(mask)}")
        if self.legal(mask[None]).any(axis=2).all():
            return mask
        if not ended:
            raise ValueError("the action mask leaves no legal action")
        return self._unmasked

    def legal(self, masks: np.ndarray) -> np.ndarray:
        """Flat masks in the shape of the outputs."""
        if masks.shape[1] == self.size:
            return masks.astype(bool).reshape(-1, *self.shape)
        legal = np.zeros((len(masks), *self.shape), bool)
        legal[:, self._exists] = masks
        return legal

    def for_env(self, actions: np.ndarray) -> np.ndarray:
        """A policy's (rows, heads) as members of the space."""
        if self.continuous:
            actions = np.clip(self._origin + self._reach * actions, self._low, self._high)
        else:
            actions = self._origin + actions
        return actions.astype(self.space.dtype).reshape(-1, *self.space.shape or ())
