"""All that Numba freezes into a function's machine code, wherever it is defined."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dis import opmap
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.typing.templates import builtin_registry

_LIBRARIES = ("math", "numpy", "numba", "llvmlite")  # their versions stand for their contents
_PLAIN = (int, float, complex, str, bytes, range, slice, np.generic, np.dtype, numba.types.Type)
_LOAD_GLOBAL = opmap["LOAD_GLOBAL"]


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


_COMPILER = digest(
    *(Path(__file__).with_stem(name).read_bytes() for name in ("inlining", "rows", "rule", "view")),
    *(library.__version__ for library in (np, numba, llvmlite)),
)


def fingerprint(function: Callable[..., Any], *others: Callable[..., Any]) -> str:
    """A hash of the functions' code, of the constants that they read and of all that they call."""
    return digest(_COMPILER, numba.config.BOUNDSCHECK, Reach(function, *others).parts)


def is_foreign(definition: Any) -> bool:
    """Whether a class or a function comes from outside this package."""
    return _package(definition) != "econ_envs"


def templates_of(function: Callable[..., Any]) -> list[Any]:
    """What `overload` and its like have told Numba about a Python function."""
    kinds = [kind for value, kind in builtin_registry.globals if value is function]
    return [template for kind in kinds for template in kind.templates]


class Reach:
    """A walk from some functions through their globals, closures and defaults, and on through modules."""

    def __init__(self, *functions: Callable[..., Any]) -> None:
        self.parts: list[object] = []
        """Values whose `repr` is the same in every process."""
        self.functions: list[Any] = []
        """The Python functions and `njit` dispatchers that were met, each after those that it calls."""
        self.names: dict[str, None] = {}
        """Every name and string in their code. A module can be passed on, so any may pick from any."""
        self._seen: dict[int, int] = {}
        self._modules: dict[ModuleType, set[str]] = {}
        for function in functions:
            self._function(function)

    def _visit(self, value: Any) -> None:
        if isinstance(value, Enum):
            self._visit((type(value), value.name, value.value))
        elif value is None or isinstance(value, _PLAIN):
            self.parts += type(value), _exact(value)
        elif isinstance(value, tuple):
            self.parts += len(value), getattr(value, "_fields", None)
            for item in value:
                self._visit(item)
        elif isinstance(value, np.ndarray):
            self.parts += value.dtype, value.shape, hashlib.blake2b(value.tobytes()).digest()
        elif isinstance(value, set | frozenset):
            self._visit(tuple(sorted(value, key=repr)))
        elif isinstance(value, CodeType):
            self._code(value)
        elif isinstance(value, ModuleType):
            self.parts.append(value.__name__)
            if value.__name__.partition(".")[0] not in _LIBRARIES:
                self._modules.setdefault(value, set())
        elif isinstance(value, type):
            self._class(value)
        else:
            self.parts += type(value), _package(value), getattr(value, "__name__", None)
            if callable(value) and _package(value) not in _LIBRARIES:
                self._callable(value)

    def _class(self, kind: type) -> None:
        self.parts += kind, getattr(kind, "_fields", None)
        self._visit(tuple(getattr(kind, "_field_defaults", {}).items()))
        if issubclass(kind, Enum):
            self._visit(tuple((name, member.value) for name, member in kind.__members__.items()))

    def _callable(self, value: Any) -> None:
        if isinstance(value, Dispatcher):
            signatures = () if value._can_compile else map(str, value.nopython_signatures)
            self._visit((*value.targetoptions.items(), *value.locals.items(), *signatures))
            self._function(value.py_func)
            self.functions += [] if value in self.functions else [value]
        elif not isinstance(value, FunctionType):
            if isinstance(inner := getattr(value, "__wrapped__", None), FunctionType):
                self._function(inner)  # of `vectorize` or `intrinsic`
        elif hasattr(value, "_is_rule"):
            self._function(value)
        elif templates := templates_of(value):  # Numba refuses any other function
            overloads = [getattr(template, "_overload_func", value) for template in templates]
            for function in value, *overloads:
                if _package(function) not in _LIBRARIES:
                    self._function(function)

    def _function(self, function: Any) -> None:
        if id(function) in self._seen:
            self.parts.append(self._seen[id(function)])
            return
        self._seen[id(function)] = len(self._seen)
        self.parts.append(function.__module__)  # which Numba imports when it loads the cached code
        self._visit((function.__code__, function.__defaults__, *(function.__kwdefaults__ or {}).items()))
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not yet assigned
                self._visit(cell.cell_contents)
        for name in dict.fromkeys(_global_names(function.__code__)):
            self._visit(function.__globals__.get(name))
        self._members()
        self.functions.append(function)

    def _code(self, code: CodeType) -> None:
        self.parts += code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, code.co_argcount
        self.names |= dict.fromkeys([*code.co_names, *(c for c in code.co_consts if isinstance(c, str))])
        self._visit(code.co_consts)

    def _members(self) -> None:
        """Visit the members of modules that the code names, which may be further modules."""
        while pending := [
            (module, name)
            for module, done in self._modules.items()
            for name in self.names
            if name not in done
        ]:
            for module, name in pending:
                self._modules[module].add(name)
            for module, name in pending:
                if hasattr(module, name):
                    self._visit((name, getattr(module, name)))


def _global_names(code: CodeType) -> Iterator[str]:
    """Not all of `co_names`, or a script's `step` or `time` would count. `dis` is too slow for start-up."""
    if len(code.co_names) > 127:  # too many for an argument of one byte
        yield from code.co_names
    else:
        instructions = zip(code.co_code[::2], code.co_code[1::2], strict=True)
        yield from (code.co_names[index >> 1] for opcode, index in instructions if opcode == _LOAD_GLOBAL)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _exact(value: Any) -> Any:
    """The `repr` of a NumPy number depends on the print options."""
    return (value.dtype, value.tobytes()) if isinstance(value, np.generic) else value


def _package(definition: Any) -> str:
    return (getattr(definition, "__module__", None) or "").partition(".")[0]
