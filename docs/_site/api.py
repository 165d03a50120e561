"""The directive `api`, which takes a module and some of its names, and documents them from their docstrings.

A settings class gets a table of its fields. Anything else goes to autodoc.
"""

import inspect
import json
from collections.abc import Iterator
from importlib import import_module
from textwrap import indent
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from pydantic.fields import FieldInfo
from sphinx.application import Sphinx
from sphinx.ext.autodoc.mock import mock
from sphinx.ext.napoleon import GoogleDocstring
from sphinx.util.docutils import SphinxDirective

import econ_envs
from econ_baselines import classic
from econ_baselines.study.resolve import resolve_study
from econ_baselines.study.settings import Study
from econ_envs import Component, Settings, components, layouts
from generate import _meanings, _options, _range

# Nested settings of these kinds have entries of their own. Others are spelled out, with dotted names.
_HAVE_ENTRIES = {
    getattr(module, name): f"{module.__name__}.{name}"
    for module in (econ_envs, components, layouts, classic)
    for name in module.__all__
    if inspect.isclass(getattr(module, name))
}


class Api(SphinxDirective):
    """With the option `extends`, a settings class leaves out the fields that it shares with that base."""

    required_arguments, has_content = 1, True
    option_spec: ClassVar = {"extends": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        with mock(self.config.autodoc_mock_imports):
            module = import_module(self.arguments[0])
        entries = [self._entry(name, getattr(module, name)) for name in " ".join(self.content).split()]
        return self.parse_text_to_nodes("\n\n".join([f".. currentmodule:: {module.__name__}", *entries]))

    def _entry(self, name: str, value: Any) -> str:
        if not inspect.isclass(value):
            return f".. auto{'function' if inspect.isfunction(value) else 'data'}:: {name}"
        if issubclass(value, Settings):
            return f".. class:: {name}\n\n" + indent("\n\n".join(self._settings(name, value)), "   ")
        # Inherited members are shown unless their class is another library's, or has an entry of its own.
        apart = [
            base.__name__
            for base in value.__mro__[1:]
            if base in _HAVE_ENTRIES or not base.__module__.startswith("econ_")
        ]
        options = [":members:", ":special-members: __call__", f":inherited-members: {', '.join(apart)}"]
        if Component in value.__mro__[1:]:  # autodoc counts these as a subclass's own
            options.append(f":exclude-members: {', '.join(Component.__annotations__)}")
        return "\n   ".join([f".. autoclass:: {name}", *options])

    def _settings(self, name: str, kind: type[Settings]) -> Iterator[str]:
        yield str(GoogleDocstring(inspect.cleandoc(kind.__doc__ or ""), self.config))
        fields = dict(kind.model_fields)
        if extends := self.options.get("extends"):
            (base,) = (each for each in kind.__mro__ if each.__name__ == extends)
            yield f"It also has the settings of :class:`.{extends}`."
            fields = {key: f for key, f in fields.items() if repr(f) != repr(base.model_fields.get(key))}
        # A study's own defaults are those of old stored studies. A new study gets the resolver's.
        if rows := list(_rows(kind, fields, resolve_study() if kind is Study else None)):
            yield table(("Setting", "Default", "Values", "Meaning"), rows)
        for member, method in dict(vars(kind)).items():
            is_method = inspect.isfunction(getattr(method, "__func__", method))
            if is_method and method.__doc__ and not member.startswith(("_", "model_")):
                yield f".. automethod:: {member}"


def table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [".. list-table::", "   :header-rows: 1", "   :class: settings", ""]
    for row in header, *rows:
        lines += [f"   {' ' if k else '*'} - {' '.join(cell.split())}" for k, cell in enumerate(row)]
    return "\n".join(lines)


def _rows(
    kind: type[Settings], fields: dict[str, FieldInfo], defaults: Settings | None, prefix: str = ""
) -> Iterator[tuple[str, ...]]:
    for name, field in fields.items():
        required = defaults is None and field.is_required()
        value = getattr(defaults, name) if defaults else field.get_default(call_default_factory=True)
        row = f"`{prefix}{name}`", "required" if required else _default(value)
        meaning, options = _meanings(kind).get(name, ""), _options(field.annotation)
        nested = next(
            (each for each in options if inspect.isclass(each) and issubclass(each, Settings)), None
        )
        if nested is None:
            yield *row, _limits(field), meaning
        elif nested in _HAVE_ENTRIES:
            yield *row, f":class:`~{_HAVE_ENTRIES[nested]}`", meaning
        else:
            yield row[0], "`None`" * (value is None), "the settings below", meaning
            yield from _rows(nested, nested.model_fields, None if required else value, f"{prefix}{name}.")


def _limits(field: FieldInfo) -> str:
    parts = [field, *map(FieldInfo.from_annotation, _options(field.annotation))]
    lengths = [f"up to {each.max_length:,} long" for each in field.metadata if hasattr(each, "max_length")]
    return "; ".join(dict.fromkeys(filter(None, [*map(_range, parts), *lengths])))


def _default(value: Any) -> str:
    if isinstance(value, layouts.Layout):
        return "a built-in map"
    if isinstance(value, Settings):
        value = value.model_dump(mode="json", exclude_defaults=True)
    text = str(value) if value is None or isinstance(value, bool) else json.dumps(value, default=str)
    return f"`{text}`" if len(text) < 200 else ""


def _keep_colons(app: Sphinx, what: str, name: str, value: Any, options: Any, lines: list[str]) -> None:
    """Keeps napoleon from taking the words before a colon for a type, in a result or an attribute."""
    if lines and what in ("attribute", "data", "property"):
        lines[0] = f": {lines[0]}"
    lines[:] = [{"Returns:": ":returns:", "Yields:": ":yields:"}.get(line, line) for line in lines]


def setup(app: Sphinx) -> None:
    app.add_directive("api", Api)
    app.connect("autodoc-process-docstring", _keep_colons, priority=400)  # before napoleon
