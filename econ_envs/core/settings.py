"""Immutable, validated settings."""

import difflib
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from econ_envs.core.files import MAX_FILE_BYTES, read_bytes, read_mapping

__all__ = [
    "MAX_FILE_BYTES",
    "Reasons",
    "RootSettings",
    "Settings",
    "dropping_unused",
    "keeping_unused",
    "read_bytes",
    "read_mapping",
    "unknown",
]

Reasons = Iterator[tuple[str | tuple[str, ...], str]]
"""Pairs of a setting's name, or several names, and the reason why it has no effect."""

_Report = Callable[[str, Any, str], None]  # of a setting without effect: its name, value and reason
_NUMBERS = (int, float, int | None, float | None)


class _Tolerated(str):
    """The reason for a setting that programs share among economies: it gets a warning, and is kept."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Return an error message for an unknown name, which suggests the nearest known one.

    Args:
        kind: What the name should refer to, such as "role".
        name: The name that was given.
        known: The valid names.
    """
    choices = list(known)
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower, n=1, cutoff=0)
    if not nearest:
        return f"unknown {kind} {name!r}: there are none"
    others = f" (choices: {', '.join(choices)})" if 1 < len(choices) <= 8 else ""
    return f"unknown {kind} {name!r}; did you mean {by_lower[nearest[0]]!r}?{others}"


class Settings(BaseModel):
    """The base class of all settings, which is an immutable pydantic model.

    Args:
        **values: A value for any of the fields. Nested settings may be given as a dict of the values to
            change.

    Raises:
        ValueError: If a name is unknown or a value is invalid. The message suggests the nearest valid one.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise ValueError("; ".join(map(_explain, error.errors()))) from None

    @model_validator(mode="before")
    @classmethod
    def _check_and_complete(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        for name, value in values.items():
            if name not in cls.model_fields:
                raise ValueError(unknown("setting", name, cls.model_fields))
            if isinstance(value, bool) and cls.model_fields[name].annotation in _NUMBERS:
                raise ValueError(f"{name}={value}: should be a number")
        return {name: cls._merged(name, _default(cls, name), value) for name, value in values.items()}

    @classmethod
    def _merged(cls, name: str, before: Any, given: Any) -> Any:
        """The value of a setting that was `before`. The text "None" is None wherever it cannot be text."""
        kinds = get_args(cls.model_fields[name].annotation) if name in cls.model_fields else ()
        if isinstance(given, str) and given == "None" and type(None) in kinds and str not in kinds:
            return None
        return before.changed_by(given) if isinstance(before, Settings) else given

    def changed_by(self, given: Any) -> Any:
        """Return these settings' values as a dict, updated at every depth from the dict `given`.

        A setting that is a plain mapping, such as `build.recipe`, is replaced whole. If `given` is not a
        mapping, it is returned as it is.
        """
        if not isinstance(given, Mapping):
            return given
        changes = {name: self._merged(name, vars(self).get(name), value) for name, value in given.items()}
        return {name: getattr(self, name) for name in self.model_fields_set} | changes

    def without_effect(self) -> Reasons:
        """Yield the settings that have no effect, given the others. Override it to have them refused.

        A scenario refuses any value but the default for such a setting. A name may be dotted, and the name of
        nested settings covers all within them. Outer settings override inner ones, and can keep a setting
        that they use themselves by yielding an empty reason.

        Yields:
            Pairs of a name, or a tuple of names, and the reason.
        """
        yield from ()


class RootSettings(Settings):
    """The outermost settings, such as a scenario's. They refuse a setting that is `without_effect`.

    Nested settings are checked from here, because it is here that their defaults are chosen.
    """

    @model_validator(mode="after")
    def _check_effects(self) -> Self:
        if report := _on_unused.get():
            vars(self).update(_unused(self, None, {}, "", report))
        return self

    def with_changes(self, /, **changes: Any) -> Self:
        """Return a validated copy with some settings changed.

        Earlier values that the changes leave without effect go back to their defaults.

        Args:
            **changes: The new values. A dict changes only the named values of nested settings.

        Raises:
            ValueError: If a change is invalid or has no effect.
        """
        report = _on_unused.get()

        def report_if_new(name: str, value: Any, reason: str) -> None:
            before: Any = self
            for key in name.split("."):
                before = getattr(before, key, None)
            if report and value != before:
                report(name, value, reason)

        with _handling_unused(report and report_if_new):
            return type(self)(**self.changed_by(changes))


def dropping_unused(*, warn: bool = True, refuse: Collection[str] = ()) -> AbstractContextManager[None]:
    """A context in which a setting without effect is not refused, but goes back to its default.

    It is for stored settings, which must open. What is built in it is valid outside it, and plays the same.
    `refuse` has the dotted names of those that were given just now, which are refused as ever.
    """

    def handle(name: str, value: Any, reason: str) -> None:
        if any(f"{name}.".startswith(f"{key}.") for key in refuse):
            _refuse(name, value, reason)
        elif warn:
            _warn(name, value, reason)

    return _handling_unused(handle)


def keeping_unused() -> AbstractContextManager[None]:
    """A context in which a setting without effect is kept, for settings from which others are derived."""
    return _handling_unused(None)


def _refuse(name: str, value: Any, reason: str) -> None:
    if not isinstance(reason, _Tolerated):
        raise ValueError(f"{name}={value!r:.60} has no effect: {reason}")
    _warn(name, value, reason)


def _warn(name: str, value: Any, reason: str) -> None:
    fate = "" if isinstance(reason, _Tolerated) else ", and is left out"
    warnings.warn(f"{name}={value!r:.60} has no effect{fate}: {reason}", stacklevel=2)


_on_unused: ContextVar[_Report | None] = ContextVar("on_unused", default=_refuse)


@contextmanager
def _handling_unused(handler: _Report | None) -> Iterator[None]:
    token = _on_unused.set(handler)
    try:
        yield
    finally:
        _on_unused.reset(token)


def _unused(
    settings: Settings, defaults: Any, reasons: Mapping[str, str], prefix: str, report: _Report
) -> dict[str, Any]:
    """Report each setting that is changed to no effect, and return the values that undo those changes.

    `defaults` is the default of `settings` in the enclosing ones, and `reasons` are theirs, by dotted name.
    """
    reasons = {
        prefix + name: reason
        for names, reason in settings.without_effect()
        for name in ((names,) if isinstance(names, str) else names)
    } | dict(reasons)
    undone = {}
    for name, value in settings:
        path, own = prefix + name, _default(type(settings), name)
        usual = getattr(defaults, name) if type(defaults) is type(settings) else own
        reason = next((why for start, why in reasons.items() if f"{path}.".startswith(f"{start}.")), None)
        if isinstance(value, Settings) and (reason is None or type(usual) is type(value)):
            if within := _unused(value, usual, reasons, f"{path}.", report):
                undone[name] = value.model_copy(update=within)
        elif reason and value != usual and not type(settings).model_fields[name].is_required():
            if name in settings.model_fields_set:
                report(path, value, reason)
            if not isinstance(reason, _Tolerated):
                undone[name] = usual
    return undone


def _default(kind: type[Settings], name: str) -> Any:
    field = kind.model_fields[name]
    needs_others = getattr(field, "default_factory_takes_validated_data", False)  # since pydantic 2.10
    factory: Any = None if needs_others else field.default_factory
    return factory() if factory else field.default


def _explain(error: Any) -> str:
    where = ".".join(map(str, error["loc"]))
    context = error.get("ctx", {})
    if error["type"] == "value_error":
        return f"{where}: {context['error']}" if where else str(context["error"])
    if error["type"] == "missing":
        return f"{where} is required"
    if error["type"] == "literal_error" and (choices := re.findall(r"'([^']*)'", context["expected"])):
        return f"{where}: {unknown('value', error['input'], choices)}"
    bound = context.get("ge", context.get("le"))
    hint = "" if bound is None else f" (the nearest valid value is {bound})"
    if isinstance(error["input"], str) and error["input"].lower() in ("none", "null"):
        hint = " (where a setting can be left empty, write None in Python, and null in a file or a command)"
    return f"{where}={error['input']!r:.80}: {error['msg'].removeprefix('Input ')}{hint}"
