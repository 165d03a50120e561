"""The CPU back end: each rule is compiled and cached alone, and one compiled loop calls them in turn."""

import gc
from bisect import bisect_right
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
from econ_envs.compiler.inlining import Caller
from econ_envs.compiler.rule import _options
from econ_envs.compiler.specialization import specialize
from econ_envs.compiler.state import is_checked
from econ_envs.compiler.threads import share
from econ_envs.compiler.view import ViewType, table_of, view_type

BLOCK = 32  # worlds that go through all the rules together, few enough to stay in the cache
LINE, CACHE = 64, 12 * 2**20  # bytes of a cache line, and of a batch that is worth fetching ahead
LONG_PROGRAM = 20  # rules; a program so long uses most arrays
# Specialising takes about a second. A large batch does it at once, and others after so many steps of a world.
_LARGE_BATCH, _LONG_RUN = 256, 2**20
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
        tables = [np.array(table_of(rule.__self__, _address), np.int64) for rule in rules]
        compiled = list(map(self.compile, rules))
        entries = [each.library.get_pointer_to_function(each.fndesc.llvm_func_name) for each in compiled]
        columns = entries, list(map(_address, tables)), list(map(_address, gates)), [_NO_WORLD] * len(rules)
        calls = np.array(columns, np.int64).T.copy()
        spans = self._spans if len(rules) >= LONG_PROGRAM else self._spans[:0]
        specialized, steps = False, 0

        def run(selected: np.ndarray, _keep_alive: object = (tables, gates)) -> None:
            nonlocal specialized, steps
            steps += len(selected)
            if not specialized and (len(selected) >= _LARGE_BATCH or steps > _LONG_RUN):
                pairs = zip(rules, compiled, strict=True)
                calls[:, 0] = [specialize(rule.__self__, code, self._owner) for rule, code in pairs]
                specialized = True
            try:
                if self.threads == 1:
                    _run(calls, specialized, spans, selected, 0, len(selected))
                else:
                    work = partial(_run, calls, specialized, spans, selected)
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


@intrinsic
def _call(typing: Any, entry: Any, words: Any, failed_world: Any) -> Any:
    """Call the code at an address by Numba's own convention, so that its exceptions reach Python.

    A rule takes two words, its table and a world. If it raises, the world is written to `failed_world`.
    A specialised loop takes more, and writes that itself.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        convention, values = context.call_conv, cgutils.unpack_tuple(builder, args[1])
        function = builder.inttoptr(args[0], convention.get_function_type(types.none, words).as_pointer())
        status, _ = convention.call_function(builder, function, types.none, tuple(words), values)
        with cgutils.if_unlikely(builder, status.is_error):
            if len(values) == 2:
                builder.store(values[1], builder.inttoptr(args[2], args[2].type.as_pointer()))
            convention.return_status_propagate(builder, status)

    return types.none(entry, words, failed_world), generate


@intrinsic
def _is_set(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.is_true(builder, builder.load(builder.inttoptr(args[0], cgutils.voidptr_t)))

    return types.boolean(address), generate


@intrinsic
def prefetch(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        flag = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(args[0], cgutils.voidptr_t), flag(0), flag(2), flag(1)])

    return types.none(address), generate


@partial(cached_jit, nogil=True)
def _run(
    calls: np.ndarray, specialized: bool, spans: np.ndarray, selected: np.ndarray, start: int, stop: int
) -> None:
    """Between calls, the next block's part of each span (an address, and bytes a world) is fetched ahead."""
    size, mask = 0, np.int64(selected.ctypes.data)
    for span in range(len(spans)):
        size += spans[span, 1]
    stride = 1 if len(spans) or not specialized else BLOCK  # worlds in one call
    ahead = size // len(calls) * 5 // 4  # as about a fifth of the rules are skipped
    for first in range(start, stop, BLOCK):
        last = min(first + BLOCK, stop)
        span, address, end = 0, 0, 0
        for call in range(len(calls)):
            entry, table, gate = calls[call, 0], calls[call, 1], calls[call, 2]
            failed = np.int64(calls.ctypes.data) + (4 * call + 3) * calls.itemsize
            for world in range(first, last, stride):
                if stride == 1 and not (selected[world] and _is_set(gate + world)):
                    continue
                if specialized:
                    _call(entry, (table, world, min(world + stride, last), mask, gate, failed), failed)
                else:
                    _call(entry, (table, world), failed)
                if address >= end and span < len(spans):
                    address = spans[span, 0] + spans[span, 1] * last
                    end = spans[span, 0] + spans[span, 1] * min(last + BLOCK, len(selected))
                    span += 1
                until = min(address + ahead, end)
                while address < until:
                    prefetch(address)
                    address += LINE
