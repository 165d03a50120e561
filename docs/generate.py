"""Fills the generated tables of the scenarios' pages: `python docs/generate.py [PAGE ...]`.

The page `scenarios/<name>.md` describes the latest version of the scenario `<name>`. A table goes between
the lines `<!-- generated: <table> -->` and `<!-- end generated -->`, and `TABLES` has their names.
"""

import ast
import inspect
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np
from gymnasium import spaces
from pydantic.fields import FieldInfo

import econ_envs
from econ_envs import Batch, Settings, layouts
from econ_envs.components import Population
from econ_envs.core.settings import unknown

PAGES = Path(__file__).parent / "scenarios"
_BLOCK = re.compile(
    r"(<!-- generated: (\S+) -->\n)(?:(?!<!-- generated).)*?(<!-- end generated -->)", re.DOTALL
)
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
_SETTINGS_HEADER = ("Setting", "Default", "Range", "Meaning")
Row = Sequence[str]


def filled(page: Path) -> str:
    """A page's text with its tables up to date."""
    text = page.read_text(encoding="utf-8")
    versions = [name for name in econ_envs.scenarios_available() if name.rpartition("_v")[0] == page.stem]
    if not versions:
        raise ValueError(f"{page}: no scenario is named {page.stem}_v<number>")
    if len(_BLOCK.findall(text)) != text.count("<!-- generated"):
        raise ValueError(f"{page}: each <!-- generated: TABLE --> line needs its <!-- end generated -->")
    scenario = max(versions, key=lambda name: int(name.rpartition("_v")[2]))

    def fill(block: re.Match[str]) -> str:
        if block[2] not in TABLES:
            raise ValueError(f"{page}: {unknown('table', block[2], TABLES)}")
        return f"{block[1]}\n{TABLES[block[2]](scenario)}\n\n{block[3]}"

    return _BLOCK.sub(fill, text)


def _settings(scenario: str) -> str:
    return _table(_SETTINGS_HEADER, _setting_rows(econ_envs.scenario_settings(scenario)))


def _layouts(scenario: str) -> str:
    kinds = (layouts.SplitLayout, layouts.UniformLayout, layouts.QuadrantLayout, layouts.MultiZoneLayout)
    users: dict[Row, list[str]] = {}
    for layout in (kind() for kind in kinds):
        for row in _setting_rows(layout, skip=("kind", "rows", "file")):
            users.setdefault(row, []).append(layout.kind)
    return _table((*_SETTINGS_HEADER, "Kinds"), ((*row, ", ".join(names)) for row, names in users.items()))


@cache
def _meanings(kind: type) -> dict[str, str]:
    """The string below each field of a settings class, or of its bases."""
    meanings = {}
    for base in reversed(kind.__mro__):
        if issubclass(base, Settings):
            definition: Any = ast.parse(inspect.getsource(base)).body[0]
            for field, below in pairwise(definition.body):
                if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
                    meanings[ast.unparse(field.target)] = inspect.cleandoc(ast.literal_eval(below.value))
    return meanings


def _setting_rows(settings: Settings, prefix: str = "", skip: Sequence[str] = ()) -> Iterator[Row]:
    for name, field in type(settings).model_fields.items():
        if name in skip:
            continue
        value, meaning = getattr(settings, name), _meanings(type(settings)).get(name, "")
        options = _options(field.annotation)
        nested = [kind for kind in options if isinstance(kind, type) and issubclass(kind, Settings)]
        if isinstance(value, layouts.Layout):
            yield f"`{prefix}{name}`", "a {} by {} map".format(*value.terrain().shape), "", meaning
        elif Population in nested:
            yield f"`{prefix}{name}`", "`None`", "[a population](../own_economy.md#the-population)", meaning
        elif nested:
            if meaning or NoneType in options:
                choices = "the settings below" + (", or `None`" if NoneType in options else "")
                yield f"`{prefix}{name}`", "`None`" if value is None else "", choices, meaning
            yield from _setting_rows(value or nested[0](), f"{prefix}{name}.")
        else:
            yield f"`{prefix}{name}`", _literal(value), _range(field), meaning


def _options(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _range(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(map(_literal, get_args(field.annotation)))
    return ", ".join(
        f"{sign} {getattr(bound, name):g}"
        for bound in field.metadata
        for name, sign in _BOUNDS.items()
        if hasattr(bound, name)
    )


def _literal(value: Any) -> str:
    return f"`{value if value is None or isinstance(value, bool) else json.dumps(value, default=dict)}`"


def _spaces(scenario: str) -> str:
    batches = [econ_envs.make_batch(scenario, observation=mode) for mode in ("structured", "flat", "compact")]
    rows = [
        (
            f"`{role}`",
            str(batches[0].n_slots(role)),
            f"`{batches[0].action_space(role)}`",
            *(_shapes(batch.observation_space(role)) for batch in batches),
        )
        for role in batches[0].roles
    ]
    return _table(("Role", "Slots", "Action", "Structured", "Flat", "Compact"), rows)


def _shapes(space: spaces.Dict) -> str:
    return ", ".join(f"`{name}` {part.shape}" for name, part in space.items() if name != "action_mask")


def _observations(scenario: str) -> str:
    full, compact = (econ_envs.make_batch(scenario, observation=mode) for mode in ("structured", "compact"))
    return "\n\n".join(_role_observations(role, full, compact) for role in full.roles)


def _role_observations(role: str, *batches: Batch) -> str:
    modes = [{field.name: field for field in batch.fields(role)} for batch in batches]
    rows = [
        (f"`{name}`", *(_span(mode[name].slice) if name in mode else "" for mode in modes), field.meaning)
        for name, field in (modes[1] | modes[0]).items()
        if not re.match(r"p[1-9]\d*\.", name)
    ]
    rows.sort(key=lambda row: (not row[1], int((row[1] or row[2]).partition(":")[0])))
    lead = f"What a `{role}` observes, by place in `flat`."
    if any(name.startswith("p0.") for name in modes[0]):
        lead += " The `p0.` fields are of slot 0, and those of the other slots follow."
    if channels := batches[0].map_channels(role):
        lead += f" The channels of its `map` are {_names(channels)}."
    return f"{lead}\n\n{_table(('Field', 'Structured', 'Compact', 'Meaning'), rows)}"


def _span(place: slice) -> str:
    return str(place.start) if place.stop == place.start + 1 else f"{place.start}:{place.stop}"


def _actions(scenario: str) -> str:
    """Actions whose names differ only in their numbers share a row."""
    batch, rows = econ_envs.make_batch(scenario), []
    for role in batch.roles:
        space, names = batch.action_space(role), iter(batch.action_names(role))
        sizes = space.nvec if isinstance(space, spaces.MultiDiscrete) else [len(batch.action_names(role))]
        for head, size in enumerate(sizes):
            choices = [(number, next(names)) for number in range(size)]
            runs = [list(run) for _, run in groupby(choices, lambda c: re.sub(r"-?[\d.]+", "", c[1]))]
            cells = [_run(*run[0], *run[-1]) for run in runs]
            if isinstance(space, spaces.MultiDiscrete):
                rows.append((f"`{role}`", f"entry {head}", "; ".join(map(": ".join, cells[1:]))))
            else:
                rows += [(f"`{role}`", *cell) for cell in cells]
    return _table(("Role", "Action", "Meaning"), rows)


def _run(first: int, first_name: str, last: int, last_name: str) -> tuple[str, str]:
    if first == last:
        return str(first), first_name
    return f"{first} to {last}", f"{first_name}, ..., {last_name}"


def _metrics(scenario: str) -> str:
    batch = econ_envs.make_batch(scenario, seed=0)
    batch.reset()
    reported: dict[str, dict[str, np.ndarray]] = {
        "metrics": batch.metrics(),
        "agent_metrics": batch.agent_metrics(),
    }
    rows = [
        (
            f"`{method}()`",
            _names({re.sub(r"_\d+$", "_<n>", name) for name in figures if "/" not in name}, sorted),
        )
        for method, figures in reported.items()
    ]
    return _table(("From", "Names"), rows)


def _names(names: Iterable[str], order: Callable[..., Any] = list) -> str:
    return ", ".join(f"`{name}`" for name in order(names))


def _table(header: Row, rows: Iterable[Row]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(
        f"| {' | '.join(' '.join(c.split()).replace('|', '&#124;') for c in row)} |" for row in lines
    )


TABLES = {
    "settings": _settings,
    "layouts": _layouts,
    "spaces": _spaces,
    "observations": _observations,
    "actions": _actions,
    "metrics": _metrics,
}

if __name__ == "__main__":
    try:
        for path in list(map(Path, sys.argv[1:])) or sorted(PAGES.glob("*.md")):
            path.write_text(filled(path), encoding="utf-8")
    except (ValueError, OSError) as error:
        sys.exit(str(error))
