"""CUDA kernels made from rules. Under Numba's simulator they run as Python, over the same tables."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numba import cuda, types
from numba.extending import lower_builtin, type_callable
from numba.np.numpy_support import as_dtype

from econ_envs.compiler._gpu_device import SIMULATED, array_at
from econ_envs.compiler._gpu_jit import cached_kernel, code_of, compiling
from econ_envs.compiler.rule import rule
from econ_envs.compiler.view import WORD, ViewType, view_model

Stage = Callable[[Any, int], int]
"""From a table and a world to 0, or to the rule's index times `CODES` plus its exception's code."""
CODES = 2**32
VETOED, FAILED = range(2)  # the flags that all worlds share
SIGNATURE = (types.int64[::1], types.bool_[::1], types.bool_[::1], types.int64[::1])

if not SIMULATED:
    from numba.cuda.extending import models, register_model

    register_model(ViewType)(view_model(models.StructModel))


@cache
def kernel_for(rules: tuple[tuple[ViewType, str], ...], checked: bool) -> Any:
    """A kernel that takes these rules' tables, end to end, a mask of worlds, the flags and a failure a world.

    It does nothing once `VETOED` is set. A world stops at the first rule that raises.
    """
    stages, offset = [], 0
    for index, (view, name) in enumerate(rules):
        stages.append(_stage(view, name, offset, index))
        offset += view.layout.words
    run = _in_turn(stages)

    def program(table: Any, selected: Any, flags: Any, failures: Any) -> None:
        world = cuda.grid(1)
        if world < len(selected) and selected[world] and not flags[VETOED]:
            failure = run(table, world)
            if failure:
                failures[world], flags[FAILED] = failure, True

    kernel = cached_kernel(program, [(view.name, name) for view, name in rules], checked)
    if not SIMULATED:
        with compiling([method for view, _ in rules for method in view.all_rules()], checked=checked):
            kernel.compile(SIGNATURE)
        kernel.disable_compile()
    return kernel


@cached_kernel
def copy_kernel(target: Any, source: Any) -> None:
    """Copy between arrays of one shape, whatever their strides and types."""
    world = cuda.grid(1)
    if world < len(target):
        for index in np.ndindex(target.shape[1:]):
            target[world][index] = source[world][index]


def _in_turn(stages: Sequence[Stage]) -> Stage:
    if len(stages) == 1:
        return stages[0]
    first, second = _in_turn(stages[: len(stages) // 2]), _in_turn(stages[len(stages) // 2 :])

    @rule
    def both(table: Any, world: int) -> int:
        return first(table, world) or second(table, world)

    return both


def _stage(view: ViewType, name: str, offset: int, index: int) -> Stage:
    function = view.layout.rules[name]

    def stage(table: Any, world: int) -> int:
        try:
            function(_SimulatedView(view, np.asarray(table)[offset:], world))
        except Exception as error:
            return index * CODES + code_of(type(error), error.args)
        return 0

    @type_callable(stage)
    def _type(context: Any) -> Any:
        return lambda table, world: types.int64

    @lower_builtin(stage, types.Array, types.Integer)
    def _lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = context.make_array(signature.args[0])(context, builder, args[0]).data
        opened = context.make_helper(builder, view)
        opened.table = builder.gep(words, [WORD(offset)])
        opened.world = context.cast(builder, args[1], signature.args[1], types.intp)
        call = types.none(view)
        callee = context.compile_subroutine(builder, function, call, caching=False).fndesc
        status, _ = callee.call_conv.call_internal_no_propagate(builder, callee, call, [opened._getvalue()])
        failure = builder.add(WORD(index * CODES), builder.zext(status.code, WORD))
        return builder.select(status.is_error, failure, WORD(0))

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
