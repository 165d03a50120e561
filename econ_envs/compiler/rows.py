"""Short loops over rows of numbers, which is most of observing, as single vector instructions."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import typing
from numba.core.cpu import CPUContext
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import populate_array

from econ_envs.compiler.rule import rule

MAX_CHOICES = 2048
_STEP = np.repeat(np.array([1, 0], np.int8), MAX_CHOICES)


def packed(row: np.ndarray) -> np.ndarray:
    """Promise that a row has no gaps, and that the arrays passed to the calling rule do not overlap."""
    return row


@rule
def copy(target: np.ndarray, source: np.ndarray) -> None:
    """Fill a row from the start of another. Both are `packed`."""
    copy_span(target, 0, source, 0, len(target))


@rule
def copy_span(target: np.ndarray, at: int, source: np.ndarray, start: int, count: int) -> None:
    """Copy `count` items between `packed` rows."""
    target, source = packed(target), packed(source)
    for k in range(count):
        target[np.uint64(at) + np.uint64(k)] = source[np.uint64(start) + np.uint64(k)]


@rule
def allow_first(mask: np.ndarray, count: int) -> None:
    """Unmask the first `count` choices of a head, and mask the rest."""
    copy_span(mask, 0, _STEP, MAX_CHOICES - max(0, count), len(mask))


@type_callable(packed)
def _type_packed(context: Any) -> Any:
    if not isinstance(context, typing.Context):  # on a GPU, other worlds lie between a row's items
        return lambda row: row
    return lambda row: types.Array(row.dtype, 1, "C") if getattr(row, "ndim", 0) == 1 else None


@lower_builtin(packed, types.Array)
def _lower_packed(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    if not isinstance(context, CPUContext):
        return args[0]
    builder.function.attributes.add("optsize")  # one masked vector loop, with no unrolled copies of it
    for argument in builder.function.args:
        if isinstance(argument.type, ir.PointerType):
            argument.add_attribute("noalias")
    row = context.make_array(signature.args[0])(context, builder, args[0])
    result = context.make_array(signature.return_type)(context, builder)
    populate_array(result, row.data, row.shape, [row.itemsize], row.itemsize, meminfo=None)
    return result._getvalue()
