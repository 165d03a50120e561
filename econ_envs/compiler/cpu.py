"""The CPU back end: each rule is compiled and cached alone, and one compiled loop calls them in turn."""

import gc
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial
from types import FunctionType
from typing import Any

import numpy as np
from numba import types

from econ_envs.compiler.cache import cached_jit
from econ_envs.compiler.driver import BLOCK, LINE, run_calls  # noqa: F401 (they were released here)
from econ_envs.compiler.inlining import Caller
from econ_envs.compiler.rule import _options
from econ_envs.compiler.specialization import specialize
from econ_envs.compiler.state import is_checked
from econ_envs.compiler.threads import share
from econ_envs.compiler.view import ViewType, entries_of, view_type, words_of

CACHE = 12 * 2**20  # bytes of a batch that is worth fetching ahead
LONG_PROGRAM = 20  # rules; a program so long uses most arrays
# Specialising takes a second or two. A batch of so many worlds or bytes does it at once, and a smaller one
# after so many steps of a world.
_LARGE_BATCH, _LARGE_BYTES, _LONG_RUN = 256, 3 * 2**20, 2**20
_NO_WORLD = -1


class Cpu:
    """Runs rules where the arrays already are."""

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def attach(self, arrays: Sequence[np.ndarray], constants: Sequence[np.ndarray]) -> None:
        """Take charge of the arrays that rules will use."""
        spans = [(_address(array), array.strides[0]) for array in arrays if array.size]
        size = sum(array.nbytes for array in arrays)
        self._is_large = len(arrays[0]) >= _LARGE_BATCH or size >= _LARGE_BYTES
        self._spans = np.array(spans if size > CACHE else [], np.int64).reshape(-1, 2)
        self._owned = sorted((array for array in (*arrays, *constants) if array.size), key=_address)
        self._starts = list(map(_address, self._owned))

    def require_rules(self, hooks: Sequence[Any]) -> None:
        """Refuse the hooks that cannot run here."""

    def compile(self, rule: Any) -> Any:
        return _compile(view_type(rule.__self__), rule.__name__, is_checked(rule.__self__))

    def program(self, rules: Sequence[Any], gates: Sequence[np.ndarray]) -> Callable[[np.ndarray], None]:
        """A function that runs these bound rules, in order, on each world that a mask selects.

        A rule's gate is a flag for each world. Where it is off, the rule may be skipped.
        """
        entries = [list(entries_of(rule.__self__)) for rule in rules]
        tables = [np.array(words_of(each, _address), np.int64) for each in entries]
        compiled = list(map(self.compile, rules))
        code = [each.library.get_pointer_to_function(each.fndesc.llvm_func_name) for each in compiled]
        columns = code, list(map(_address, tables)), list(map(_address, gates)), [_NO_WORLD] * len(rules)
        calls = np.array(columns, np.int64).T.copy()
        spans = self._spans if len(rules) >= LONG_PROGRAM else self._spans[:0]
        specialized, steps = False, 0

        def run(selected: np.ndarray, _keep_alive: object = (tables, gates)) -> None:
            nonlocal specialized, steps
            steps += len(selected)
            if not specialized and (self._is_large or steps > _LONG_RUN):
                calls[:, 0] = [specialize(*pair, self._owner) for pair in zip(entries, compiled, strict=True)]
                specialized = True
            try:
                if self.threads == 1:
                    run_calls(calls, specialized, spans, selected, 0, len(selected))
                else:
                    work = partial(run_calls, calls, specialized, spans, selected)
                    share(work, len(selected), self.threads, 8 if len(spans) else 1)
            except Exception as error:
                _locate(error, rules, calls[:, -1])
                raise

        return run

    def on_host(self, *, write: bool) -> AbstractContextManager[None]:
        """A block in which NumPy code may read, or also write, the arrays."""
        return nullcontext()

    def expose(self, array: np.ndarray) -> Any:
        """An array as users get it: on the device, with no copy."""
        return array

    def fetch(self, array: np.ndarray) -> np.ndarray:
        """The host's array, up to date."""
        return array

    def send(self, array: np.ndarray) -> None:
        """Let the rules see what the host wrote to an array."""

    def holds(self, values: Any) -> bool:
        """Whether a user's array is in a device's own memory, for `receive` to copy."""
        return False

    def receive(self, array: np.ndarray, values: Any) -> None:
        array[...] = values

    def clone(self, array: np.ndarray) -> Any:
        """A fresh copy of an array, on the device."""
        return array.copy()

    def _owner(self, view: np.ndarray) -> np.ndarray:
        return self._owned[bisect_right(self._starts, _address(view)) - 1]


def _address(array: np.ndarray) -> int:
    return array.ctypes.data


def _locate(error: Exception, rules: Sequence[Any], failed_worlds: np.ndarray) -> None:
    """Compiled code has no traceback, so say in the error which rule raised it."""
    for call in np.flatnonzero(failed_worlds != _NO_WORLD)[:1]:
        owner, hook = rules[call].__self__, rules[call].__name__
        name = getattr(owner, "name", type(owner).__name__)
        place = f"component {name}: its {getattr(owner, 'stands_for', hook)}, in world {failed_worlds[call]}"
        if type(error) in (IndexError, ValueError):
            error.args = (f"{place}: {error}",)
        else:
            error.add_note(place)
    failed_worlds[:] = _NO_WORLD


@contextmanager
def _no_collection() -> Iterator[None]:
    """Numba makes so many objects that looking for garbage among them slows it noticeably."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@cache
def _compile(view: ViewType, name: str, checked: bool) -> Any:
    """Numba's result for a rule, which holds its machine code."""
    rule: Any = view.layout.rules[name]
    # Numba names cache files after the function, so a copy named after the view's digest is never stale.
    copy = FunctionType(rule.__code__, rule.__globals__, name, rule.__defaults__, rule.__closure__)
    copy.__qualname__ = f"{view.name}.{name}"
    options: dict[str, Any] = _options(checked) | {"pipeline_class": Caller}
    compiled = cached_jit(copy, methods=view.all_rules(), **options)
    with _no_collection():
        compiled.compile(types.none(view))
    return compiled.overloads[(view,)]
