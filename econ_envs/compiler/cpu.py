"""The CPU back end: each rule is compiled and cached alone, and one compiled loop calls them in turn."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial
from types import FunctionType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from econ_envs.compiler.cache import cached_jit
from econ_envs.compiler.rule import OPTIONS
from econ_envs.compiler.state import is_checked
from econ_envs.compiler.threads import share
from econ_envs.compiler.view import ViewType, table_of, view_type

BLOCK = 32  # worlds that go through all the rules together, few enough to stay in the cache
LINE, CACHE = 64, 12 * 2**20  # bytes of a cache line, and of a batch that is worth fetching ahead
LONG_PROGRAM = 20  # rules; a program so long uses most arrays
_NO_WORLD = -1


class Cpu:
    """Runs rules where the arrays already are."""

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def attach(self, arrays: Sequence[np.ndarray], constants: Sequence[np.ndarray]) -> None:
        """Take charge of the arrays that rules will use."""
        spans = [(_address(array), array.strides[0]) for array in arrays if array.size]
        outgrown = sum(array.nbytes for array in arrays) > CACHE
        self._spans = np.array(spans if outgrown else [], np.int64).reshape(-1, 2)

    def require_rules(self, hooks: Sequence[Any]) -> None:
        """Refuse the hooks that cannot run here."""

    def compile(self, rule: Any) -> Any:
        return _compile(view_type(rule.__self__), rule.__name__, is_checked(rule.__self__))[0]

    def program(self, rules: Sequence[Any], gates: Sequence[np.ndarray]) -> Callable[[np.ndarray], None]:
        """A function that runs these bound rules, in order, on each world that a mask selects.

        A rule's gate is a flag for each world. Where it is off, the rule may be skipped.
        """
        tables = [np.array(table_of(rule.__self__, _address), np.int64) for rule in rules]
        columns = [list(map(self.compile, rules)), list(map(_address, tables)), list(map(_address, gates))]
        columns.append([_NO_WORLD] * len(rules))
        calls, is_long = np.array(columns, np.int64).T.copy(), len(rules) >= LONG_PROGRAM
        spans = self._spans if is_long else self._spans[:0]

        def run(selected: np.ndarray, _keep_alive: object = (tables, rules, gates)) -> None:
            try:
                if self.threads == 1:
                    _run(calls, spans, selected, 0, len(selected))
                else:
                    work = partial(_run, calls, spans, selected)
                    share(work, len(selected), self.threads, 8 if is_long else 1)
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
def _compile(view: ViewType, name: str, checked: bool) -> tuple[int, Any]:
    """The address of a rule's machine code, and the object that keeps it alive."""
    rule: Any = view.layout.rules[name]
    # Numba names cache files after the function, so a copy named after the view's digest is never stale.
    copy = FunctionType(rule.__code__, rule.__globals__, name, rule.__defaults__, rule.__closure__)
    copy.__qualname__ = f"{view.name}.{name}"
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "boundscheck": checked, **OPTIONS}
    compiled = cached_jit(copy, methods=view.all_rules(), **options)
    with _no_collection():
        compiled.compile(types.none(view))
    result = compiled.overloads[(view,)]
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name), compiled


@intrinsic
def _call(typing: Any, entry: Any, table: Any, world: Any, failed_world: Any) -> Any:
    """Call the rule at an address by Numba's own convention, so that its exceptions reach Python.

    If it raises, the world is written to the address `failed_world`.
    """
    arguments = (types.CPointer(types.int64), types.intp)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        convention = context.call_conv
        function = builder.inttoptr(args[0], convention.get_function_type(types.none, arguments).as_pointer())
        view = builder.inttoptr(args[1], context.get_value_type(arguments[0])), args[2]
        status, _ = convention.call_function(builder, function, types.none, arguments, view)
        with cgutils.if_unlikely(builder, status.is_error):
            builder.store(args[2], builder.inttoptr(args[3], args[2].type.as_pointer()))
            convention.return_status_propagate(builder, status)

    return types.none(entry, table, world, failed_world), generate


@intrinsic
def _is_set(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.is_true(builder, builder.load(builder.inttoptr(args[0], cgutils.voidptr_t)))

    return types.boolean(address), generate


@intrinsic
def _prefetch(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        flag = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [builder.inttoptr(args[0], cgutils.voidptr_t), flag(0), flag(2), flag(1)])

    return types.none(address), generate


@partial(cached_jit, nogil=True)
def _run(calls: np.ndarray, spans: np.ndarray, selected: np.ndarray, start: int, stop: int) -> None:
    """Between calls, the next block's part of each span (an address, and bytes a world) is fetched ahead."""
    size = 0
    for span in range(len(spans)):
        size += spans[span, 1]
    ahead = size // min(len(calls), LONG_PROGRAM) + LINE
    for first in range(start, stop, BLOCK):
        last = min(first + BLOCK, stop)
        span, address, end = 0, 0, 0
        for call in range(len(calls)):
            entry, table, gate = calls[call, 0], calls[call, 1], calls[call, 2]
            failed_world = np.int64(calls.ctypes.data) + (4 * call + 3) * calls.itemsize
            for world in range(first, last):
                if selected[world] and _is_set(gate + world):
                    _call(entry, table, world, failed_world)
                    if address >= end and span < len(spans):
                        address = spans[span, 0] + spans[span, 1] * last
                        end = spans[span, 0] + spans[span, 1] * min(last + BLOCK, len(selected))
                        span += 1
                    until = min(address + ahead, end)
                    while address < until:
                        _prefetch(address)
                        address += LINE
