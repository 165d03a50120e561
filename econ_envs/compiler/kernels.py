"""CUDA kernels made from rules. Under Numba's simulator they run as Python, over the same tables."""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numba import config, cuda, types
from numba.extending import lower_builtin, type_callable
from numba.np.numpy_support import as_dtype

from econ_envs.compiler.rule import rule
from econ_envs.compiler.view import WORD, ViewType, view_model, view_type

Stage = Callable[[Any, int], None]
"""From a table and a world."""

if not config.ENABLE_CUDASIM:
    from numba.cuda.extending import models, register_model

    register_model(ViewType)(view_model(models.StructModel))


def kernel_for(rules: Sequence[Any]) -> Any:
    """A kernel that takes the tables of these bound rules, end to end, and a mask of worlds."""
    return _kernel(tuple((view_type(bound.__self__), bound.__name__) for bound in rules))


@cuda.jit
def copy_kernel(target: Any, source: Any) -> None:
    """Copy between arrays of one shape, whatever their strides and types."""
    world = cuda.grid(1)
    if world < len(target):
        for index in np.ndindex(target.shape[1:]):
            target[world][index] = source[world][index]


@cache
def _kernel(rules: tuple[tuple[ViewType, str], ...]) -> Any:
    stages, offset = [], 0
    for view, name in rules:
        stages.append(_stage(view, name, offset))
        offset += view.layout.words
    run = _in_turn(stages)

    def kernel(table: Any, selected: Any) -> None:
        world = cuda.grid(1)
        if world < len(selected) and selected[world]:
            run(table, world)

    return cuda.jit(kernel)


def _in_turn(stages: list[Stage]) -> Stage:
    if len(stages) == 1:
        return stages[0]
    first, second = _in_turn(stages[: len(stages) // 2]), _in_turn(stages[len(stages) // 2 :])

    @rule
    def both(table: Any, world: int) -> None:
        first(table, world)
        second(table, world)

    return both


def _stage(view: ViewType, name: str, offset: int) -> Stage:
    function = view.layout.rules[name]

    def open_view(table: Any, world: int) -> Any:
        return _SimulatedView(view, np.asarray(table)[offset:], world)

    @type_callable(open_view)
    def _type(context: Any) -> Any:
        return lambda table, world: view

    @lower_builtin(open_view, types.Array, types.Integer)
    def _lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = context.make_array(signature.args[0])(context, builder, args[0]).data
        opened = context.make_helper(builder, view)
        opened.table = builder.gep(words, [WORD(offset)])
        opened.world = context.cast(builder, args[1], signature.args[1], types.intp)
        return opened._getvalue()

    @rule
    def stage(table: Any, world: int) -> None:
        function(open_view(table, world))

    return stage


class _SimulatedView:
    """Reads a table as compiled code does, so that the simulator checks the device's addresses too."""

    def __init__(self, view: ViewType, words: np.ndarray, world: int) -> None:
        self.__dict__.update(_layout=view.layout, _words=words, _world=world)

    def __getattr__(self, name: str) -> Any:
        if name in self._layout.rules:
            return partial(self._layout.rules[name], self)
        offset, kind, per_world, _ = self._layout.members[name]
        if isinstance(kind, ViewType):
            return self.__dict__.setdefault(name, _SimulatedView(kind, self._words[offset:], self._world))
        if not per_world:
            return self._words.view(as_dtype(kind))[offset]
        array = self._array(name)
        return self.__dict__.setdefault(name, array) if array.ndim else array[()]

    def __setattr__(self, name: str, value: Any) -> None:
        self._array(name)[()] = value

    def _array(self, name: str) -> np.ndarray:
        offset, kind, _, _ = self._layout.members[name]
        ndim = getattr(kind, "ndim", 0)
        start, distance, *sizes = self._words[offset : offset + 2 + 2 * ndim].tolist()
        dtype = as_dtype(getattr(kind, "dtype", kind))
        return array_at(start + distance * self._world, sizes[:ndim], sizes[ndim:], dtype)


def array_at(address: int, shape: Sequence[int], strides: Sequence[int], dtype: np.dtype) -> np.ndarray:
    """The simulator's device memory, as an array."""
    if 0 in shape:
        return np.empty(shape, dtype)
    extent = dtype.itemsize + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    memory = memoryview((ctypes.c_char * extent).from_address(address))
    return np.ndarray(shape, dtype, memory, strides=strides)
