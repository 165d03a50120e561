"""How components declare what agents see and do, and where that lands in the shared buffers."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from econ_envs.core.world import World

NOTHING = "nothing"
Scale = float | Sequence[float]  # one for all parts, or one for each


@dataclass(frozen=True)
class Field:
    """A named part of an observation vector, or of the global state.

    Values are not clipped to `low` and `high`. Income tax rates have the bounds -1 and 1 whatever sets them,
    because `Batch.set` can give any rate in that range.
    """

    name: str
    """The name, which for an observation is usually `<component>-<field>`."""
    slice: slice
    """The position of its entries in the vector."""
    meaning: str
    """A description in words."""
    scale: float = 1.0
    """A suggested multiplier that brings typical values to about 1. It has not been applied."""
    low: float = -math.inf
    """The lower bound of an entry. It is at most 0, which is what an empty slot observes."""
    high: float = math.inf
    """The upper bound of an entry. It is at least 0."""


@dataclass(frozen=True)
class _Family:
    """Fields that were declared together, and lie side by side."""

    name: str
    parts: tuple[str, ...]
    size: int
    meaning: str
    scale: Scale
    low: Scale
    high: Scale
    roles: tuple[str, ...] | None

    @property
    def width(self) -> int:
        return self.size * max(1, len(self.parts))

    def fields(self, start: int, prefix: str = "") -> list[Field]:
        names = [f"{prefix}{self.name}-{part}" for part in self.parts] or [prefix + self.name]
        starts = range(start, start + self.width, self.size)
        numbers = np.empty((3, len(names)))
        numbers[0], numbers[1], numbers[2] = self.scale, np.minimum(self.low, 0), np.maximum(self.high, 0)
        return [
            Field(name, slice(first, first + self.size), self.meaning, *own)
            for name, first, own in zip(names, starts, numbers.T.tolist(), strict=True)
        ]


@dataclass(frozen=True)
class Head:
    """An action head, which is one decision with the choices 1 to n, and 0 for the no-op."""

    index: int
    name: str
    choices: tuple[str, ...]
    start: int
    """Where its first choice is in the mask."""
    roles: tuple[str, ...] | None


class Interface:
    """The observations and actions of the mobile agents (`world.mobile`) or the planner (`world.planner`).

    A component declares fields and action heads on it in `setup`, and keeps the arrays that it gets.
    """

    def __init__(
        self, world: "World", slots: int, multi_action: bool, plan: "Interface | None", copies: int = 1
    ) -> None:
        # A world is set up twice. The first pass records the declarations and returns spare arrays. In the
        # second, `plan` has the layout, and they return views of buffers that hold the columns of all roles.
        # A component sees `slots` rows, of which there are several `copies` if each region has a planner.
        self.world, self.slots, self.multi_action, self.plan = world, slots, multi_action, plan
        self._rows, self._is_shared = slice(0, slots), copies > 1
        self.families: dict[str, _Family] = {}
        self.agent_families: dict[str, _Family] = {}
        self.all_heads: list[Head] = []
        self._declared: set[tuple[str, str]] = set()
        final = plan or self
        self.agent_width = _width(final.agent_families)
        self.own_width = _width(final.families)
        rows = copies * slots
        self.flat = world.buffer((rows, self.own_width + world.agents.slots * self.agent_width), np.float32)
        self.mask = world.buffer((rows, max(1, final._mask_end())), np.int8)
        self.choices = world.buffer((rows, len(final.all_heads)), np.int32)

    def field(
        self,
        name: str,
        meaning: str,
        *,
        size: int | None = None,
        parts: Sequence[str] | None = None,
        scale: Scale = 1.0,
        shown: bool = True,
        low: Scale = -math.inf,
        high: Scale = math.inf,
    ) -> Any:
        """Declare an observation field.

        Args:
            name: The name, which is prefixed with the component's.
            meaning: A description, for documentation, replays and text prompts.
            size: The number of entries. None is a single number.
            parts: Names, such as those of the goods. There is then one field for each, named `<name>-<part>`.
            scale: The value of `Field.scale`. Like `low` and `high`, it may have one value for each part.
            shown: If False, the field is left out of the observation, and writing to it has no effect.
            low: The lower bound in the observation space, which is widened to include 0.
            high: The upper bound, likewise. Values are not clipped to the bounds.

        Returns:
            A float32 array of shape (worlds, slots[, parts][, size]), for `observe` to write.

        Raises:
            ValueError: If the name is declared twice, `low` is not below `high`, or a size does not fit.
        """
        family, shape = self._declare(self.families, name, meaning, size, parts, scale, shown, low, high)
        if self.plan is None or family is None:
            return self._spare(self.slots, shape)
        start = _starts(self.plan.families)[family.name]
        return _split(self.flat[:, self._rows, start : start + family.width], shape)

    def field_per_agent(
        self,
        name: str,
        meaning: str,
        *,
        parts: Sequence[str] | None = None,
        scale: Scale = 1.0,
        shown: bool = True,
        low: Scale = -math.inf,
        high: Scale = math.inf,
    ) -> Any:
        """Declare a field that the planner observes of each mobile agent, with the arguments of `field`.

        Compact observations leave it out, so that their size does not depend on the population.

        Returns:
            A float32 array of shape (worlds, mobile slots[, parts]), for `observe` to write.
        """
        shown = shown and not self.world.compact
        family, shape = self._declare(
            self.agent_families, name, meaning, None, parts, scale, shown, low, high
        )
        if self.plan is None or family is None:
            return self._spare(self.world.agents.slots, shape)
        start = _starts(self.plan.agent_families)[family.name]
        return _split(self.per_agent()[:, :, start : start + family.width], shape)

    def head(self, name: str, choices: Sequence[str]) -> tuple[Any, Any]:
        """Declare an action head, which is one decision with several choices.

        Args:
            name: The head's name. Its actions are named `<name> <choice>`.
            choices: The names of the choices, without the no-op.

        Returns:
            A tuple `(choice, allowed)`. `step` reads `choice`, of shape (worlds, slots), which is 0 for the
            no-op or k for the k-th choice, and may be a masked one. `observe` writes the action mask to
            `allowed`, of shape (worlds, slots, choices).

        Raises:
            ValueError: If there are no choices, or a name is declared twice, or the economy has regions and a
                component that is not `regional` declares a planner's head.
        """
        choice, allowed = self.heads([name], choices)
        return choice[:, :, 0], allowed[:, :, 0]

    def heads(
        self,
        names: Sequence[str],
        choices: Sequence[str],
        roles: Sequence[tuple[str, ...] | None] | None = None,
    ) -> tuple[Any, Any]:
        """Declare several action heads with the same choices, as `head` declares one.

        Args:
            names: The heads' names.
            choices: The names of the choices, without the no-op.
            roles: For each head, the roles that get it, or None for the component's roles.

        Returns:
            `choice` of shape (worlds, slots, heads), and `allowed` of shape (worlds, slots, heads, choices).
        """
        if not choices or isinstance(choices, str):
            raise ValueError("a head needs a list of the names of its choices")
        if self._is_shared:
            raise ValueError("each region has a planner, so a planner's decision needs regional(component)")
        first, start = len(self.all_heads), self._mask_end()
        for name, takers in zip(names, roles or [None] * len(names), strict=True):
            for role in takers or ():
                self.world.role(role)
            self._claim("action head", [name])
            self._claim("action", [f"{name} {choice}".strip() for choice in choices])
            place = self._mask_end() + self.multi_action
            head = Head(len(self.all_heads), name, tuple(choices), place, takers or self._roles())
            self.all_heads.append(head)
        shape = (len(names), len(choices) + self.multi_action)
        if self.plan is None:
            choice = self.world.buffer((self.slots, len(names)), np.int32)
            return choice, self.world.buffer((self.slots, len(names), len(choices)), np.int8)
        allowed = _split(self.mask[:, self._rows, start : self._mask_end()], shape)
        choice = self.choices[:, self._rows, first : len(self.all_heads)]
        return choice, allowed[..., int(self.multi_action) :]

    def per_agent(self) -> np.ndarray:
        """The end of the planner's vector: (worlds, mobile slots, entries)."""
        end = self.flat[:, self._rows.start, self.own_width :]
        return _split(end, (self.world.agents.slots, self.agent_width))

    def heads_of(self, role: str) -> list[Head]:
        """Return the action heads that a role has."""
        return [head for head in self.all_heads if head.roles is None or role in head.roles]

    def mask_of(self, role: str) -> tuple[list[int], list[str]]:
        """The columns of `mask` that a role gets, and the name of each action."""
        heads = self.heads_of(role)
        entries = [] if self.multi_action and heads else [(0, NOTHING)]
        for head in heads:
            entries += [(head.start - 1, f"{head.name}: {NOTHING}")] if self.multi_action else []
            entries += [
                (head.start + k, f"{head.name} {name}".strip()) for k, name in enumerate(head.choices)
            ]
        return [column for column, _ in entries], [name for _, name in entries]

    def fields_of(self, role: str) -> tuple[list[int], list[Field]]:
        """The columns of `flat` that a role gets, and its fields."""
        columns: list[int] = []
        fields: list[Field] = []
        for name, start in _starts(self.families).items():
            family = self.families[name]
            if family.roles is None or role in family.roles:
                fields += family.fields(len(columns))
                columns += range(start, start + family.width)
        for slot in range(self.world.agents.slots if self.agent_families else 0):
            for name, start in _starts(self.agent_families).items():
                first = len(columns) + slot * self.agent_width + start
                fields += self.agent_families[name].fields(first, f"p{slot}.")
        return columns + list(range(self.own_width, self.flat.shape[2])), fields

    def _branch(self, first_row: int, buffers: Sequence[np.ndarray]) -> "Interface":
        """A copy that goes on from the declarations so far, and hands out views of other rows or buffers."""
        branch = copy.copy(self)
        branch._adopt(self)
        branch._rows, branch._is_shared = slice(first_row, first_row + self.slots), False
        branch.flat, branch.mask, branch.choices = buffers
        return branch

    def _adopt(self, other: "Interface") -> None:
        """Take over another's declarations."""
        self.families, self.agent_families = dict(other.families), dict(other.agent_families)
        self.all_heads, self._declared = list(other.all_heads), set(other._declared)

    @property
    def _buffers(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.flat, self.mask, self.choices

    def _columns(self, families: set[str], heads: set[str]) -> tuple[list[int], ...]:
        """Where the fields and the heads of these names lie in each of the `_buffers`."""
        starts, own = _starts(self.families), [head for head in self.all_heads if head.name in heads]
        return (
            [starts[name] + k for name in sorted(families) for k in range(self.families[name].width)],
            [head.start + k for head in own for k in range(len(head.choices))],
            [head.index for head in own],
        )

    def _agent_columns(self, families: set[str]) -> list[int]:
        """Likewise for fields about each agent, in `flat`."""
        starts, slots = _starts(self.agent_families), range(self.world.agents.slots)
        own = [starts[name] + k for name in sorted(families) for k in range(self.agent_families[name].width)]
        return [self.own_width + slot * self.agent_width + entry for slot in slots for entry in own]

    def _declare(
        self,
        families: dict[str, _Family],
        name: str,
        meaning: str,
        size: int | None,
        parts: Sequence[str] | None,
        scale: Scale,
        shown: bool,
        low: Scale,
        high: Scale,
    ) -> tuple[_Family | None, tuple[int, ...]]:
        if size is not None and (not isinstance(size, int | np.integer) or size < 1):
            raise ValueError(f"the size of the field {name!r} must be a whole number from 1, not {size!r}")
        if isinstance(parts, str):
            raise ValueError(f"the parts of the field {name!r} must be a list of names, not {parts!r}")
        for word, given in ("scale", scale), ("low", low), ("high", high):
            if np.ndim(given) and np.shape(given) != (len(parts or ()),):
                raise ValueError(f"the field {name!r} needs one {word}, or one for each of its parts")
        if not np.less(low, high).all():
            raise ValueError(f"the field {name!r} needs a low below its high, not {low} and {high}")
        shape = (() if parts is None else (len(parts),)) + (() if size is None else (size,))
        name = f"{self.world.prefix}-{name}" if self.world.prefix else name
        if name in families:
            raise ValueError(f"the field {name!r} is declared twice")
        if shown and all(shape):
            families[name] = _Family(
                name, tuple(parts or ()), size or 1, meaning, scale, low, high, self._roles()
            )
            kind = "field" if families is self.families else "per-agent field"
            self._claim(kind, [field.name for field in families[name].fields(0)])
        return families.get(name), shape

    def _unless_compact(self, bound: Any) -> Any:
        """A bound that depends on the population. Compact observations have one space for any population."""
        return math.inf if self.world.compact else bound

    def _claim(self, kind: str, names: list[str]) -> None:
        for name in names:
            if (kind, name) in self._declared:
                raise ValueError(f"the {kind} {name!r} is declared twice")
            self._declared.add((kind, name))

    def _spare(self, slots: int, shape: tuple[int, ...]) -> np.ndarray:
        """Room for one slot's entries, which all slots overwrite."""
        row = self.world.buffer((1, *shape), np.float32)
        return np.lib.stride_tricks.as_strided(
            row, (len(row), slots, *shape), (row.strides[0], 0, *row.strides[2:])
        )

    def _roles(self) -> tuple[str, ...] | None:
        return None if self is self.world.planner else self.world.current_roles

    def _mask_end(self) -> int:
        return (
            self.all_heads[-1].start + len(self.all_heads[-1].choices)
            if self.all_heads
            else int(not self.multi_action)
        )


def _bounds(fields: Sequence[Field]) -> tuple[np.ndarray, np.ndarray]:
    """The low and the high of each entry of the vector that these fields make up."""
    low, high = np.empty((2, max((field.slice.stop for field in fields), default=0)), np.float32)
    for field in fields:
        low[field.slice], high[field.slice] = field.low, field.high
    return low, high


def _width(families: dict[str, _Family]) -> int:
    return sum(family.width for family in families.values())


def _starts(families: dict[str, _Family]) -> dict[str, int]:
    """Where each family starts. They lie in the ASCII order of their names."""
    starts, start = {}, 0
    for name in sorted(families):
        starts[name] = start
        start += families[name].width
    return starts


def _split(columns: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A view with the last axis split into `shape`."""
    return columns.reshape(*columns.shape[:-1], *shape)
