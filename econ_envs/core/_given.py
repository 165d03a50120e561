"""Names for a user's functions and classes, by which stored settings find them again."""

import hashlib
import sys
from collections.abc import Iterable, Mapping
from functools import partial, reduce
from inspect import ismodule
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from econ_envs.core.settings import unknown

_DEPTH = 6  # to which the values that a function holds are followed


class Given:
    """Those that this process has been given. Only they are found, so reading settings imports no code.

    A name is `module:qualname`. The closures of one factory share that, as lambdas do, so their names go on
    with a digest of the values that they hold and then, where that too is shared, with one of their code.
    """

    def __init__(self, kind: str, built_in: Iterable[str]) -> None:
        self._kind, self._built_in = kind, built_in
        self._known: dict[int, tuple[Any, tuple[str, ...]]] = {}

    def add(self, thing: Any) -> tuple[str, ...]:
        """Returns its names, the plainest first. They are those of the moment at which it was first given."""
        if id(thing) not in self._known:
            plain, held = _plain_name(thing), _held(thing)
            valued = f"{plain}#{_digest(held, exact=False)}" if held else plain
            self._known[id(thing)] = thing, (plain, valued, f"{valued}#{_digest(thing, exact=True)}")
        return self._known[id(thing)][1]

    def name(self, thing: Any) -> str:
        plain, valued, exact = self.add(thing)
        if _found_in_module(plain) is thing:
            return plain
        return valued if list(self._matches(valued)) == [exact] else exact

    def find(self, name: Any, preferred: Any = None) -> Any:
        """Among namesakes, it is the one that their module now holds, or else `preferred`."""
        matches = self._matches(name)
        if not matches:
            names = {self.name(thing) for thing, _ in list(self._known.values())}
            raise ValueError(unknown(self._kind, name, [*self._built_in, *sorted(names)]))
        for choice in (_found_in_module(name), preferred):
            if id(choice) in self._known and name in self.add(choice):
                return choice
        if len(matches) > 1:
            raise ValueError(f"the {self._kind} {name!r} could be any of {', '.join(matches)}: name one")
        return matches.popitem()[1]

    def _matches(self, name: Any) -> dict[str, Any]:
        """By exact name. Of those that are alike in code and values, the latest."""
        return {names[-1]: thing for thing, names in list(self._known.values()) if name in names}


def _plain_name(thing: Any) -> str:
    module = getattr(thing, "__module__", type(thing).__module__)
    module = "__main__" if module == "__mp_main__" else module  # a script, in the processes that it starts
    return f"{module}:{getattr(thing, '__qualname__', type(thing).__qualname__)}"


def _found_in_module(name: str) -> Any:
    module, _, path = name.partition(":")
    return reduce(
        lambda at, key: getattr(at, "__dict__", {}).get(key), path.split("."), sys.modules.get(module)
    )


def _held(thing: Any) -> list[Any]:
    """The values that tell one product of a factory from another."""
    if isinstance(thing, FunctionType):
        captured = [_contents(cell) for cell in thing.__closure__ or ()]
        return [*captured, *(thing.__defaults__ or ()), *(thing.__kwdefaults__ or {}).items()]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, MethodType):
        return [thing.__self__]
    if isinstance(thing, type):
        return [value for method in _methods(thing) for value in _held(method) if value is not thing]
    return list(getattr(thing, "__dict__", {}).items())


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not assigned yet
        return None


def _methods(kind: type) -> list[FunctionType]:
    members = (member.fget if isinstance(member, property) else member for member in vars(kind).values())
    return [member for member in members if isinstance(member, FunctionType)]


def _digest(value: Any, *, exact: bool) -> str:
    return hashlib.sha256(repr(_outline(value, exact, _DEPTH)).encode()).hexdigest()[:10]


def _outline(value: Any, exact: bool, depth: int) -> Any:
    """Plain data that is the same in every process. If `exact`, it has the code, and other objects' ids."""

    def each(values: Iterable[Any]) -> list[Any]:
        return [_outline(item, exact, depth - 1) for item in values]

    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return value.tolist()
    if isinstance(value, str | bytes | int | float | None):
        return value
    if ismodule(value):
        return value.__name__
    if depth == 0:
        return id(value) if exact else None
    if isinstance(value, Mapping | list | tuple):
        return each(value.items() if isinstance(value, Mapping) else value)
    if isinstance(value, set | frozenset):
        return sorted(each(value), key=repr)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, each(value.co_consts)
    if isinstance(value, FunctionType | type):
        code = [value.__code__] if isinstance(value, FunctionType) else _methods(value)
        return _plain_name(value), each(_held(value)), each(code) if exact else None
    if callable(value):
        return _plain_name(value), each(_held(value)), id(value) if exact and not _held(value) else None
    own = type(value).__repr__ is object.__repr__ and each(_held(value))
    return _plain_name(value), own or repr(value).partition(" at 0x")[0], id(value) if exact else None
