"""Products of small float32 matrices, in the processor's vector registers, for use in compiled kernels.

BLAS spends most of its time on such matrices in copying them. The last axis of each array must have no
gaps, unless a function says otherwise. Each result's sums are made in one order, wherever its row lies.
"""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from econ_envs.compiler.cache import cached_jit

kernel = partial(cached_jit, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
helper = partial(kernel, inlined=True)

# The part of a product that stays in registers, and the terms of its sums that stay in the cache.
_ROWS, _NARROW, _TERMS = 6, 16, 96
_WIDE = 64 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 16
_SQUARE = 8  # the side of what is transposed in registers
_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)


@helper
def zeros(rows: int, columns: int) -> np.ndarray:
    """A matrix that starts on a cache line."""
    memory = np.zeros(rows * columns + 16, np.float32)
    start = -np.int64(memory.ctypes.data) % 64 // 4
    return memory[start : start + rows * columns].reshape(rows, columns)


@helper
def padded(columns: int) -> int:
    """The next width at which products are fast."""
    return -(-columns // _NARROW) * _NARROW


@helper
def add_product(out: np.ndarray, left: np.ndarray, right: np.ndarray, terms: int, flip: bool) -> None:
    """Add to `out` the product of `left`, or of its transpose if `flip`, and `right`'s first `terms` rows."""
    rows, columns = min(len(out), left.shape[1] if flip else len(left)), out.shape[1]
    down, across = left.strides[::-1] if flip else left.strides
    for first in range(0, terms, _TERMS):
        column, count = 0, min(_TERMS, terms - first)
        while column < columns:
            width = _WIDE if column + _WIDE <= columns else _NARROW if column + _NARROW <= columns else 1
            for row in range(0, rows, _ROWS):
                places = (
                    (_address(out, row, column), out.strides[0], min(_ROWS, rows - row)),
                    (_address(left, 0, 0) + row * down + first * across, down, across),
                    (_address(right, first, column), right.strides[0], count),
                )
                if width == _WIDE:
                    _add_tile(places, _WIDE)
                elif width == _NARROW:
                    _add_tile(places, _NARROW)
                else:
                    _add_tile(places, 1)
            column += width


@helper
def transpose(out: np.ndarray, source: np.ndarray) -> None:
    """Write as much of the transpose as fits."""
    rows, columns = min(len(source), out.shape[1]), min(source.shape[1], len(out))
    if min(rows, columns) < _SQUARE:
        for row in range(rows):
            for column in range(columns):
                out[column, row] = source[row, column]
        return
    for top in range(0, rows, _SQUARE):
        for left in range(0, columns, _SQUARE):
            row, column = min(top, rows - _SQUARE), min(left, columns - _SQUARE)  # the last ones overlap
            _transpose(
                _address(out, column, row), out.strides[0], _address(source, row, column), source.strides[0]
            )


@intrinsic
def _address(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(matrix)(context, builder, args[0])
        place = cgutils.get_item_pointer(context, builder, matrix, array, args[1:])
        return builder.ptrtoint(place, cgutils.intp_t)

    return types.intp(matrix, types.intp, types.intp), generate


def _vector_at(builder: Any, start: Any, stride: Any, index: Any, width: int) -> Any:
    address = builder.add(start, builder.mul(stride, index))
    return builder.inttoptr(address, ir.VectorType(_FLOAT, width).as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(lanes))(lanes))


@intrinsic(prefer_literal=True)
def _add_tile(typing: Any, places: Any, width: Any) -> Any:
    """Where fewer than `_ROWS` rows are left, the last is done several times over."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        (out, out_down, rows), (left, down, across), (right, right_down, terms) = (
            cgutils.unpack_tuple(builder, each) for each in cgutils.unpack_tuple(builder, args[0])
        )
        lanes, word, loose = width.literal_value, cgutils.intp_t, ["contract"]
        last = builder.sub(rows, word(1))
        rows = [builder.select(builder.icmp_signed("<", last, word(r)), last, word(r)) for r in range(_ROWS)]
        targets = [_vector_at(builder, out, out_down, row, lanes) for row in rows]
        sums = [cgutils.alloca_once_value(builder, builder.load(target, align=4)) for target in targets]
        with cgutils.for_range(builder, terms) as term:
            factors = builder.load(_vector_at(builder, right, right_down, term.index, lanes), align=4)
            column = builder.add(left, builder.mul(across, term.index))
            for row, total in zip(rows, sums, strict=True):
                factor = builder.load(_vector_at(builder, column, down, row, 1), align=4)
                product = builder.fmul(_shuffle(builder, factor, factor, [0] * lanes), factors, flags=loose)
                builder.store(builder.fadd(builder.load(total), product, flags=loose), total)
        for target, total in zip(targets, sums, strict=True):
            builder.store(builder.load(total), target, align=4)

    return types.none(places, width), generate


@intrinsic
def _transpose(typing: Any, out: Any, out_down: Any, source: Any, source_down: Any) -> Any:
    """Three perfect shuffles of a square's rows transpose it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        targets, sources = (
            [_vector_at(builder, start, down, cgutils.intp_t(row), _SQUARE) for row in range(_SQUARE)]
            for start, down in (args[:2], args[2:])
        )
        rows, half = [builder.load(source, align=4) for source in sources], _SQUARE // 2
        halves = [[lane + side for lane in range(k, k + half) for side in (0, _SQUARE)] for k in (0, half)]
        for _ in range(3):
            rows = [
                _shuffle(builder, rows[r], rows[r + half], lanes) for r in range(half) for lanes in halves
            ]
        for row, target in zip(rows, targets, strict=True):
            builder.store(row, target, align=4)

    return types.none(*[types.intp] * 4), generate
