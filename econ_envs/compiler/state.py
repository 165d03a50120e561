"""State as rules see it: an object's arrays and numbers, cut down to one world."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from econ_envs.compiler.fingerprint import is_foreign
from econ_envs.compiler.rule import is_rule

Invariants = Iterator[tuple[str, np.ndarray]]
"""Pairs of what must hold, in words, and where it does: booleans with the world as their first axis."""


class State:
    """An object whose rules can use its numbers, its nested `State` objects and its arrays (world first).

    Assigning to an array attribute writes into the array, in NumPy code as in a rule, because compiled
    code and snapshots hold on to its memory.
    """

    def __setattr__(self, name: str, value: Any) -> None:
        current = self.__dict__.get(name)
        if not isinstance(current, np.ndarray):
            super().__setattr__(name, value)
        elif value is not current:
            current[...] = value

    def _invariants(self) -> Invariants:
        """What its unchecked rules rely on, for `restore` to test. Each may assume those before it."""
        yield from ()


def members(state: State) -> Iterator[tuple[str, Any]]:
    """The attributes that rules can use, by name."""
    for name, value in sorted(vars(state).items()):
        if isinstance(value, np.ndarray | State | int | float | np.number | np.bool_):
            yield name, value


def is_checked(state: State) -> bool:
    """Whether it is a user's, or holds something of a user's, and has not opted out."""
    if getattr(type(state), "checked", True) is False:
        return False
    return is_foreign(type(state)) or any(is_checked(v) for v in vars(state).values() if isinstance(v, State))


def within(values: np.ndarray, low: Any, high: Any) -> np.ndarray:
    return (values >= low) & (values <= high)


class OneWorld:
    """The `self` of a compiled rule in plain Python, which is slow but bounds-checked and debuggable."""

    _state: State
    _world: int

    def __init__(self, state: State, world: int) -> None:
        self.__dict__.update(_state=state, _world=world)

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._state, name)
        if isinstance(value, np.ndarray):
            return value[self._world]
        if isinstance(value, State):
            return OneWorld(value, self._world)
        return partial(value.__func__, self) if is_rule(value) else value

    def __setattr__(self, name: str, value: Any) -> None:
        getattr(self._state, name)[self._world] = value
