"""One role's rules, observations and actions in words, from what the components say of themselves."""

import inspect
import re
import string
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from econ_envs.components import TaxSettings
from econ_envs.core.batch import Batch
from econ_envs.core.component import Component
from econ_envs.core.economy import PLANNER, Scenario
from econ_envs.core.grid import OCCUPANT, OWNER
from econ_envs.core.settings import Settings
from econ_envs.core.vision import ME

_MAX_LISTED = 24  # numbers of one field; more are summarised
_MAX_SETTING = 100  # characters; longer ones are maps and tables
_FOR_PROGRAMMERS = re.compile(r"`[A-Z]|\bNone\b|subclass")
_LAST_NUMBER = re.compile(r"(.*?)(-?\d+(?:\.\d+)?)(\D*)")
_MAPS = ("map", "idx_map")


class RoleDescription:
    """`rules` is the same throughout, and `heads` has the names of each head's actions."""

    def __init__(self, batch: Batch, role: str) -> None:
        names, economy = iter(actions := batch.action_names(role)), batch._world.economy
        sizes = getattr(batch.action_space(role), "nvec", [len(actions)])
        self.heads = [[next(names) for _ in range(size)] for size in sizes]
        self.rules = "\n".join(_rules(batch, role))
        self._channels = batch.map_channels(role)
        self._entities = [entity.name for entity in batch._world.entities]
        sees_all = role == PLANNER or economy.vision.whole_map
        self._view = (economy.map_shape or ()) if sees_all else (2 * economy.vision.radius + 1,) * 2
        fields = {field.name: field for field in batch.fields(role)}
        self._flattened = {
            name: fields.pop(f"world-{name}").slice for name in _MAPS if f"world-{name}" in fields
        }
        self._fields: dict[tuple[str, str], list[int]] = {}  # the planner's fields of each agent are joined
        for field in fields.values():
            name, of_agent = re.subn(r"^p\d+\.", "", field.name)
            key = name, field.meaning + ", for each agent" * of_agent
            self._fields.setdefault(key, []).extend(range(field.slice.start, field.slice.stop))

    def observation(self, seen: np.ndarray | Mapping[str, np.ndarray]) -> str:
        arrays = dict(seen) if isinstance(seen, Mapping) else {"flat": seen}
        flat, lines = arrays["flat"], ["You observe:"]
        for meaning, family in groupby(self._fields.items(), lambda item: item[0][1]):
            values = "; ".join(f"{name} = {_numbers(flat[places])}" for (name, _), places in family)
            lines.append(f"- {meaning}: {values}")
        arrays |= {name: flat[place].reshape(-1, *self._view) for name, place in self._flattened.items()}
        if "map" in arrays:
            lines += self._map(dict(zip(self._channels, arrays["map"], strict=True)), arrays["idx_map"])
        return "\n".join(lines)

    def legal(self, mask: np.ndarray | tuple[np.ndarray, ...]) -> list[list[str]]:
        masks = mask if isinstance(mask, tuple) else (mask,)
        return [[names[k] for k in np.flatnonzero(own)] for names, own in zip(self.heads, masks, strict=True)]

    def request(self, legal: list[list[str]]) -> str:
        if not (open_heads := [_abridged(names) for names in legal if len(names) > 1]):
            return 'You have no choice in this step. Reply "Action: nothing".'
        if len(open_heads) == 1:
            return f'You may choose: {open_heads[0]}\nReply with "Action:" and one of these.'
        lines = "".join(f"- {names}\n" for names in open_heads)
        how = 'Reply with "Action:" and your choices, separated by semicolons.'
        return f"You may choose one from each line:\n{lines}{how}"

    def _map(self, channels: dict[str, np.ndarray], ids: np.ndarray) -> list[str]:
        layers = [(".", "open ground", np.ones(self._view, bool))]
        free = list(string.ascii_uppercase)
        for name in self._entities:
            letter = next((letter for letter in [*name.upper(), *free] if letter in free), "?")
            free = [other for other in free if other != letter]
            there = channels[name] > 0
            layers.append((letter, name, there))
            if (source := channels.get(f"{name}Source")) is not None:
                layers.append((letter.lower(), f"empty source of {name}", (source > 0) & ~there))
            else:
                layers.append((letter.lower(), f"your {name}", there & (ids[OWNER] == ME)))
        if "OnMap" in channels:
            layers.append(("#", "off the map", channels["OnMap"] == 0))
        layers += [("&", "another agent", ids[OCCUPANT] > ME), ("@", "you", ids[OCCUPANT] == ME)]
        cells = np.full(self._view, ".")
        for symbol, _, where in layers:
            cells[where] = symbol
        legend = ", ".join(
            f"{symbol} {name}" for symbol, name, where in layers if (cells[where] == symbol).any()
        )
        return [f"The map, with up at the top ({legend}):", *map(" ".join, cells)]


def _rules(batch: Batch, role: str) -> Iterator[str]:
    economy = batch._world.economy
    scenario = _summary(type(batch.settings))
    yield " ".join(scenario)
    counts = [f"{own.role.count} {name}{'s' * (own.role.count != 1)}" for name, own in batch._roles.items()]
    yield f"An episode starts with {', '.join(counts)}, and lasts at most {batch.max_cycles} steps."
    goal = "welfare" if role == PLANNER else "utility"
    yield f"Your reward is the change in your {goal}. Make it as large as you can. The rules:"
    said = set(scenario)
    for name, component in {component.name: component for component in economy.components}.items():
        sentences = [sentence for sentence in _summary(type(component)) if sentence not in said]
        said.update(sentences)
        if settings := ", ".join(_settings_of(component)):
            sentences.append(f"Settings: {settings}.")
        if sentences:
            takers = f" (for {' and '.join(component.roles)})" if component.roles else ""
            yield f"- {name}{takers}: {' '.join(sentences)}"


def _summary(kind: type) -> list[str]:
    """The sentences that open a class's module's docstring and its own; or else those of its base."""
    if kind in (Component, Scenario, object):
        return []
    docs = getattr(sys.modules.get(kind.__module__), "__doc__", None), kind.__doc__
    paragraphs = (" ".join(inspect.cleandoc(doc).partition("\n\n")[0].split()) for doc in docs if doc)
    sentences = (sentence for text in paragraphs for sentence in re.split(r"(?<=\.) (?=[A-Z])", text))
    return [each for each in sentences if not _FOR_PROGRAMMERS.search(each)] or _summary(kind.__mro__[1])


def _settings_of(component: Component) -> Iterator[str]:
    """Those that have a value and an effect."""
    if isinstance(settings := component.settings, Settings):
        unused = {n for names, why in settings.without_effect() if why for n in np.atleast_1d(names).tolist()}
        values = settings.model_dump(mode="json", exclude=unused)
        if isinstance(settings, TaxSettings):  # a player needs the brackets, and not how they were spaced
            values = {name: values[name] for name in values if name not in ("spacing", "usd_scaling")}
            values["cutoffs"] = settings.bracket_cutoffs().tolist()
        for name, value in values.items():
            if value not in (None, [], {}) and len(text := _plain(value)) <= _MAX_SETTING:
                yield f"{name}={text}"


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return "(" + ", ".join(f"{name}={_plain(part)}" for name, part in value.items()) + ")"
    if isinstance(value, list):
        return "[" + ", ".join(map(_plain, value)) + "]"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _numbers(values: np.ndarray) -> str:
    if len(values) > 1 and (values == values[0]).all():
        return f"all {values[0]:.4g}"
    if len(values) > _MAX_LISTED:
        return f"{len(values)} values, with the minimum, quartiles and maximum " + _numbers(
            np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
        )
    return ", ".join(f"{value:.4g}" for value in values)


def _abridged(names: Sequence[str]) -> str:
    """A list in which "..." stands for the middle of a run of names whose numbers rise evenly."""
    runs: list[list[str]] = []
    for name in names:
        if runs and _is_even([*runs[-1][-2:], name]):
            runs[-1].append(name)
        else:
            runs.append([name])
    return ", ".join(name for run in runs for name in (run if len(run) < 6 else [*run[:2], "...", run[-1]]))


def _is_even(names: list[str]) -> bool:
    matches = [match for name in names if (match := _LAST_NUMBER.fullmatch(name))]
    if len(matches) < len(names) or len({(match[1], match[3]) for match in matches}) > 1:
        return False
    first, second, *rest = (float(match[2]) for match in matches)
    return all(abs(third - 2 * second + first) < 1e-6 * abs(second - first) for third in rest)
