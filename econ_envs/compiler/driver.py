"""The compiled loop that calls a program's rules by address, for a block of worlds at a time."""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from econ_envs.compiler.cache import cached_jit

BLOCK = 32  # worlds that go through all the rules together, few enough to stay in the cache
LINE = 64  # bytes of a cache line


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
def run_calls(
    calls: np.ndarray, specialized: bool, spans: np.ndarray, selected: np.ndarray, start: int, stop: int
) -> None:
    """A call is the addresses of a rule's code, table and gate, and room for the world in which it fails.

    Between calls, the next block's part of each span (an address, and bytes a world) is fetched ahead.
    """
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
