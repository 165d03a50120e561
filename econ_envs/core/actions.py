"""One role's actions: checked, split into a choice for each head, or drawn at random."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from econ_envs.compiler.rows import packed
from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.random import branch, uniform
from econ_envs.core.world import World


class RoleActions(Component):
    """An action is one number, or one for each head. Each number indexes a slice of the role's mask."""

    def __init__(self, role: str, mask: np.ndarray) -> None:
        super().__init__(name=f"{role} actions")
        self.role, self.mask = role, mask[...]

    def setup(self, world: World) -> None:
        own = world._roles[self.role]
        interface, rows, self.active = own.interface, own.rows, own.active
        self.choices, self.multi = interface.choices[:, rows], interface.multi_action
        heads = interface.heads_of(self.role)
        sizes = [len(head.choices) + 1 for head in heads] if self.multi and heads else [self.mask.shape[2]]
        self.sizes, self.starts = world.constant(sizes, np.uint64), world.constant(np.cumsum([0, *sizes]))
        meanings = [] if self.multi and heads else [(0, 0)]  # (head, choice) for each entry of the mask
        for head in heads:
            meanings += [(head.index, k) for k in range(0 if self.multi else 1, len(head.choices) + 1)]
        self.meanings = world.constant(meanings, np.uint32)

        shape = (rows.stop - rows.start, len(sizes))
        self.given = world.buffer(shape, np.int64)
        self.sampled = world.buffer(shape, np.int64)
        self.outside = world.buffer(dtype=bool)
        self.samples = world.array(dtype=np.int64, in_state=False)
        self.masked = world.array(dtype=np.int64, in_state=False)
        self.sampling = world.purpose("sampling")
        self.shape = self.given.shape if self.multi else self.given.shape[:2]

    def space(self) -> spaces.Space[Any]:
        sizes = self.sizes[0].astype(np.int64)
        return spaces.MultiDiscrete(sizes) if self.multi else spaces.Discrete(int(sizes[0]))

    def check_shape(self, shape: tuple[int, ...]) -> None:
        if shape != self.shape:
            axes = "worlds, slots, heads" if self.multi else "worlds, slots"
            raise ValueError(f"{self.role} actions must have the shape {self.shape} ({axes}), not {shape}")

    def take(self, actions: Any) -> None:
        """Copy whole numbers of the right shape to `given`, for `check` to test."""
        try:
            values = np.asarray(actions)
        except ValueError:
            raise ValueError(
                f"{self.role} actions must have the shape {self.shape}, but are ragged"
            ) from None
        if values.dtype.kind not in "iuf":
            raise TypeError(
                f"{self.role} actions must be integers, not {values.dtype} such as {actions!r:.40}"
            )
        self.check_shape(values.shape)
        if values.dtype.kind == "f":
            if (fractional := ~np.isfinite(values) | (values != np.floor(values))).any():
                raise ValueError(f"{self.role} actions must be whole numbers, not {values[fractional][0]}")
            values = np.clip(values.astype(float), -(2.0**62), 2.0**62)
        self.given[...] = values if self.multi else values[..., None]

    def refuse(self, given: np.ndarray) -> None:
        """Raise the error for the first action outside the space."""
        world, slot, head = np.argwhere(given.view(np.uint64) >= self.sizes[0])[0]
        where = f"world {world}, slot {slot}" + (f", head {head}" if self.multi else "")
        raise ValueError(
            f"{self.role} action {given[world, slot, head]} ({where}) is outside the action space, "
            f"which runs from 0 to {self.sizes[0, head] - 1}"
        )

    @rule
    def check(self) -> None:
        outside = False
        for i in range(len(self.given)):
            for part in range(len(self.sizes)):
                outside |= np.uint64(self.given[i, part]) >= self.sizes[part]
        self.outside = outside

    @rule
    def decode(self) -> None:
        for i in range(len(self.given)):
            for head in range(self.choices.shape[1]):
                self.choices[i, head] = 0
            if self.active[i]:
                for part in range(len(self.sizes)):
                    if self.given[i, part] > 0:
                        entry = self.starts[part] + self.given[i, part]
                        self.choices[i, self.meanings[entry, 0]] = self.meanings[entry, 1]
                        self.masked += self.mask[i, entry] == 0

    @rule
    def sample(self) -> None:
        key = branch(self.clock.key(self.sampling), self.samples)
        self.samples += 1
        parts = len(self.sizes)
        for i in range(len(self.sampled)):
            mask = packed(self.mask[i])
            has_choice = _count(mask) > parts
            for part in range(parts):
                action = 0
                if has_choice:  # draw until the action is legal, as doing nothing always is
                    draws, attempt, start = branch(key, i * parts + part), 0, self.starts[part]
                    while attempt == 0 or (action > 0 and not mask[start + action]):
                        action = int(uniform(draws, attempt) * (self.starts[part + 1] - start))
                        attempt += 1
                self.sampled[i, part] = action

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {f"masked_actions_{self.role}": self.masked}


@rule
def _count(mask: np.ndarray) -> np.int32:
    mask, count = packed(mask), np.int32(0)
    for k in range(len(mask)):
        count = np.int32(count + mask[k])
    return count
