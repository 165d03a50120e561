"""The `rule` decorator, and the fingerprint that tells when compiled code is out of date."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any, TypeVar

import numpy as np
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime a rule cannot allocate, so it counts no references and also runs on a GPU.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""An integer as 64 bits. In a rule, `int` keeps a narrow type, and each type compiles a callee again."""


def rule(function: Function) -> Function:
    """Compile this function or method. Called from Python it stays an ordinary function.

    In a method, `self` is one world: arrays lose their first axis, and an array with one value per
    world reads and assigns as a number. A rule may use numbers, arrays, `math` and other rules. It
    cannot create arrays or Python objects.
    """
    function._is_rule = True  # type: ignore[attr-defined]
    return register_jitable(forceinline=True, **OPTIONS)(function)


def is_rule(value: object) -> bool:
    return getattr(value, "_is_rule", False) is True


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def fingerprint(function: Callable[..., Any]) -> str:
    """A hash of a rule's code, of the constants that it reads and of every rule that it calls."""
    return digest(*_ingredients(function, seen=set()))


def _ingredients(value: Any, seen: set[int], names: tuple[str, ...] = ()) -> Iterator[object]:
    if isinstance(value, CodeType):
        yield value.co_code, value.co_names
        for constant in value.co_consts:
            yield from _ingredients(constant, seen)
    elif isinstance(value, ModuleType):  # only the module's members that the rule names
        for member in (vars(value)[name] for name in names if name in vars(value)):
            if is_rule(member) or not (callable(member) or isinstance(member, ModuleType)):
                yield from _ingredients(member, seen)
    elif inspect.isfunction(function := getattr(value, "py_func", value)):
        if id(function) not in seen:
            seen.add(id(function))
            used = inspect.getclosurevars(function)
            for part in (function.__code__, function.__defaults__, *used.nonlocals.values()):
                yield from _ingredients(part, seen)
            for part in used.globals.values():
                yield from _ingredients(part, seen, function.__code__.co_names)
    elif isinstance(value, np.ndarray):
        yield value.shape, value.tobytes()
    elif isinstance(value, int | float | str | tuple | np.generic):
        yield value
