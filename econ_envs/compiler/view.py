"""The Numba type of a rule's `self`: a table that describes a `State`, and the index of a world.

The table is a row of 64-bit words. A number takes one. An array takes its address, the distance between
worlds, and one world's shape and strides. A nested `State` is laid out in place. Sizes and settings are
thus data, and one compilation serves every configuration.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.cpu import CPUContext
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numba.np.arrayobj import populate_array

from econ_envs.compiler.fingerprint import digest, fingerprint, is_foreign
from econ_envs.compiler.rule import is_rule
from econ_envs.compiler.state import State, members

WORD = ir.IntType(64)
Entry = np.ndarray | int | float


class _Member(NamedTuple):
    offset: int  # in the table
    type: Any  # as a rule sees it
    per_world: bool = False
    packed_rows: bool = False  # an array whose last axis has no gaps


class _ArrayKind(NamedTuple):
    dtype: np.dtype
    ndim: int
    order: str = "C"
    packed_rows: bool = False


class _Layout(NamedTuple):
    members: dict[str, _Member]
    rules: dict[str, Callable[..., Any]]
    words: int


_layouts: dict[str, _Layout] = {}


class ViewType(types.Type):
    """Holds only a name, which sums up the layout and the rules, so that it can key the disk cache."""

    @property
    def layout(self) -> _Layout:
        return _layouts[self.name]

    def all_rules(self) -> list[Callable[..., Any]]:
        """Its own, and those of the views within it."""
        inner = [member.type for member in self.layout.members.values() if isinstance(member.type, ViewType)]
        return [*self.layout.rules.values(), *(rule for view in inner for rule in view.all_rules())]


def view_type(state: State) -> ViewType:
    owner: type = type(state)
    rules, code = (_rules_of if is_foreign(owner) else _built_in_rules_of)(owner)
    found, words, summary = _lay_out(tuple((name, _kind_of(value)) for name, value in members(state)), code)
    name = f"{owner.__name__}_{summary}"
    _layouts[name] = _Layout(found, rules, words)
    return ViewType(name)


@cache  # Numba's types are slow to make, and every new batch asks for each rule's
def _lay_out(kinds: tuple[tuple[str, Any], ...], code: str) -> tuple[dict[str, _Member], int, str]:
    found, offset = {}, 0
    for name, kind in kinds:
        if isinstance(kind, _ArrayKind):
            found[name] = _array_member(offset, kind)
            offset += 2 * kind.ndim
        else:
            found[name] = _Member(offset, kind)
            offset += kind.layout.words if isinstance(kind, ViewType) else 1
    return found, offset, digest(found, code)


def entries_of(state: State) -> Iterator[Entry]:
    """What each word of the table stands for. An array stands for its address."""
    for _, value in members(state):
        if isinstance(value, State):
            yield from entries_of(value)
        elif isinstance(value, np.ndarray):
            yield value
            yield from (value.strides[0], *value.shape[1:], *value.strides[1:])
        else:
            yield float(value) if _is_real(value) else int(value)


def table_of(state: State, address: Callable[[np.ndarray], int]) -> list[int]:
    return words_of(entries_of(state), address)


def words_of(entries: Iterable[Entry], address: Callable[[np.ndarray], int]) -> list[int]:
    def word(entry: Entry) -> int:
        if isinstance(entry, np.ndarray):
            return address(entry)
        return int(np.float64(entry).view(np.int64)) if isinstance(entry, float) else entry

    return list(map(word, entries))


def _is_real(number: object) -> bool:
    return isinstance(number, float | np.floating)


def _kind_of(value: Any) -> Any:
    if isinstance(value, State):
        return view_type(value)
    if not isinstance(value, np.ndarray):
        return types.float64 if _is_real(value) else types.int64
    if value.ndim == 1:
        return _ArrayKind(value.dtype, 1)
    # A slice counts as strided even where it happens to be contiguous, to keep one type for all sizes.
    whole = (value.base is None or value.strides[0] == 0) and value[0].flags.c_contiguous
    packed = value.ndim > 2 and (value.shape[-1] <= 1 or value.strides[-1] == value.itemsize)
    return _ArrayKind(value.dtype, value.ndim, "C" if whole else "A", packed)


def _array_member(offset: int, kind: _ArrayKind) -> _Member:
    dtype = numba.from_dtype(kind.dtype)
    seen = dtype if kind.ndim == 1 else types.Array(dtype, kind.ndim - 1, kind.order)
    return _Member(offset, seen, True, kind.packed_rows)


def _rules_of(cls: type) -> tuple[dict[str, Callable[..., Any]], str]:
    rules = dict(inspect.getmembers(cls, is_rule))
    for name in rules:
        _lower_method(name)
    return rules, digest(list(rules), fingerprint(*rules.values())) if rules else ""


_built_in_rules_of = cache(_rules_of)  # what a user's rules reach may change while a notebook runs


def view_model(base: Any) -> type:
    """The data model, on the `StructModel` of a target."""

    class ViewModel(base):
        def __init__(self, manager: Any, view: ViewType) -> None:
            super().__init__(manager, view, [("table", types.CPointer(types.int64)), ("world", types.intp)])

    return ViewModel


register_model(ViewType)(view_model(models.StructModel))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = ViewType

    def generic_resolve(self, view: ViewType, name: str) -> Any:
        if name in view.layout.members:
            return view.layout.members[name].type
        if name not in view.layout.rules:
            return None

        class Method(AbstractTemplate):
            key = (ViewType, name)

            def generic(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
                if kws:
                    raise numba.TypingError(f"pass the arguments of the rule {name} by position")
                plain = tuple(map(types.unliteral, args))
                return _resolve_call(self.context, view, name, plain)[1].as_method().replace(pysig=None)

        return types.BoundFunction(Method, view)


def _resolve_call(typing: Any, view: ViewType, name: str, args: tuple[Any, ...]) -> tuple[Any, Any]:
    function = typing.resolve_value_type(view.layout.rules[name])
    return function, function.get_call_type(typing, (view, *args), {})


@cache
def _lower_method(name: str) -> None:
    @lower_builtin((ViewType, name), ViewType, types.VarArg(types.Any))
    def call_method(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view, *rest = signature.args
        call = context.get_function(*_resolve_call(context.typing_context, view, name, tuple(rest)))
        context.add_linking_libs(getattr(call, "libs", ()))
        return call(builder, args)


def _word(builder: Any, view: Any, offset: int, kind: ir.Type = WORD) -> Any:
    """A word of the table. No rule changes the table, and the optimiser is told so."""
    place = builder.gep(builder.extract_value(view, 0), [WORD(offset)])
    word = builder.load(builder.bitcast(place, kind.as_pointer()))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


def _pointer(context: Any, builder: Any, view: Any, offset: int, dtype: Any) -> Any:
    start = _word(builder, view, offset, cgutils.voidptr_t)
    distance = builder.mul(_word(builder, view, offset + 1), builder.extract_value(view, 1))
    return builder.bitcast(builder.gep(start, [distance]), context.get_data_type(dtype).as_pointer())


@lower_getattr_generic(ViewType)
def _get(context: Any, builder: Any, kind: ViewType, view: Any, name: str) -> Any:
    if isinstance(context, CPUContext):  # a rule's loops are short: unrolling or vectorising only slows them
        builder.function.attributes.add("optsize")
        builder.function.attributes.add("noimplicitfloat")
    offset, member, per_world, packed_rows = kind.layout.members[name]
    if isinstance(member, ViewType):
        return builder.insert_value(view, builder.gep(builder.extract_value(view, 0), [WORD(offset)]), 0)
    if not per_world:
        return builder.bitcast(_word(builder, view, offset), context.get_value_type(member))
    if not isinstance(member, types.Array):
        return context.unpack_value(builder, member, _pointer(context, builder, view, offset, member))
    sizes = [_word(builder, view, offset + 2 + index) for index in range(2 * member.ndim)]
    itemsize = WORD(member.dtype.bitwidth // 8 if member.dtype != types.boolean else 1)
    if packed_rows:
        sizes[-1] = itemsize
    array = context.make_array(member)(context, builder)
    data = _pointer(context, builder, view, offset, member.dtype)
    populate_array(array, data, sizes[: member.ndim], sizes[member.ndim :], itemsize, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(ViewType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    offset, member, per_world, _ = signature.args[0].layout.members[name]
    if not per_world or isinstance(member, types.Array):
        raise numba.TypingError(f"a rule cannot assign to {name}, which is not one number per world")
    value = context.cast(builder, args[1], signature.args[1], member)
    context.pack_value(builder, member, value, _pointer(context, builder, args[0], offset, member))
