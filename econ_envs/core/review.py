"""Static checks of users' components, which also cover branches that the dry run does not take."""

import difflib
import dis
import inspect
import random
import warnings
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from econ_envs.compiler.fingerprint import Reach, is_foreign
from econ_envs.compiler.rule import is_rule
from econ_envs.compiler.state import is_checked
from econ_envs.compiler.view import view_type
from econ_envs.core.component import Component, hooks

_RULE_HOOKS = ("start", "draw", "depart", "step", "arrive", "score", "finish", "observe", "measure")
_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator)
_MAKERS = (random.Random, np.random.RandomState, np.random.default_rng)


def review(components: Sequence[Component]) -> None:
    """Raise if a rule draws unseeded random numbers, and warn of other likely mistakes."""
    named = Reach(*(method for component in components for method in _methods(type(component)))).names
    for place, component in enumerate(components):
        if is_foreign(type(component)):
            _require_no_arguments(component)
            for doubt in (
                *_unseeded(component),
                *_unchecked(component),
                *_never_run(type(component), named),
                *_overwritten(component, components[place + 1 :]),
            ):
                warnings.warn(f"component {component.name}: {doubt}", stacklevel=2)


def _require_no_arguments(component: Component) -> None:
    for hook in hooks([component], *_RULE_HOOKS):
        if is_rule(hook) and hook.__code__.co_argcount != 1:
            raise TypeError(f"component {component.name}: its hook {hook.__name__} must take only self")


def _unseeded(component: Component) -> Iterator[str]:
    for function in Reach(*view_type(component).all_rules()).functions:
        if isinstance(function, FunctionType) and is_foreign(function) and _draws(function):
            raise ValueError(
                f"component {component.name}: {function.__name__} draws from np.random or random, which no "
                "seed or snapshot reaches. Use self.clock.uniform(purpose, index), with a world.purpose"
            )
    seen: set[Any] = set()
    culprits = [name for name, value in vars(component).items() if isinstance(value, _GENERATORS)]
    culprits += [method.__name__ for method in _methods(type(component)) if _draws(method, seen)]
    for culprit in culprits:
        yield (
            f"its {culprit} uses random numbers that the batch's seed and snapshots do not reach. "
            "Use self.clock.uniforms(purpose, count) or self.clock.generators(purpose, worlds)"
        )


def _draws(function: FunctionType, seen: set[Any] | None = None) -> bool:
    """Whether it uses a global generator, or makes one with no seed. With `seen`, its helpers count too."""
    for value, has_no_arguments in _outside_values(function, function.__code__):
        if (
            value is random
            or value is np.random
            or isinstance(getattr(value, "__self__", value), _GENERATORS)
        ):
            return True
        if has_no_arguments and any(value is maker for maker in _MAKERS):
            return True
        if seen is not None and isinstance(value, FunctionType) and value not in seen:
            seen.add(value)
            if value.__module__.split(".")[0] == function.__module__.split(".")[0] and _draws(value, seen):
                return True
    return False


def _outside_values(function: FunctionType, code: CodeType) -> Iterator[tuple[Any, bool]]:
    """What each dotted name from outside the function stands for, and whether `()` follows it."""
    scope = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    value = None
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, ModuleType):
            value = getattr(value, step.argval, None)
        elif step.opname not in ("PUSH_NULL", "EXTENDED_ARG"):
            if value is not None:
                yield value, step.opname in ("PRECALL", "CALL") and step.arg == 0
            value = scope.get(step.argval) if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") else None
            if isinstance(step.argval, CodeType):
                yield from _outside_values(function, step.argval)


def _unchecked(component: Component) -> Iterator[str]:
    """Indices that Numba does not check, although the rule that leads to them asks it to."""
    reached = Reach(*view_type(component).all_rules()).functions if is_checked(component) else []
    checked = [f.py_func for f in reached if getattr(f, "targetoptions", {}).get("boundscheck")]
    for function in reached:
        if isinstance(function, FunctionType) and is_foreign(function):
            steps = list(dis.get_instructions(function))
            if any(step.opname.endswith("_SUBSCR") for step in steps):
                if not (is_rule(function) or function in checked):
                    yield f"its helper {function.__name__} checks no indices. Mark it @rule instead"
                if any((step.opname, step.argval) == ("LOAD_ATTR", "flat") for step in steps):
                    yield f"its {function.__name__} uses .flat, whose indices are never checked"


def _never_run(kind: type, named: dict[str, None]) -> Iterator[str]:
    """Methods that nothing calls, and that look like a hook or like an override."""
    own = {method.__name__: method for method in _methods(kind)}
    built_in = [base for base in kind.__mro__ if not is_foreign(base)]
    known = {name for base in built_in for name, value in vars(base).items() if inspect.isfunction(value)}
    free = sorted(name for name in known - own.keys() if not name.startswith("_") and name != "serves")
    for name, method in own.items():
        if name in known or name in named or name.startswith("__"):
            continue
        plain = name.lower().strip("_")
        near = difflib.get_close_matches(plain, free, n=1, cutoff=0.8)
        near += [hook for hook in free if plain.endswith(f"_{hook}")]
        if near or (is_rule(method) and method.__code__.co_argcount == 1):
            hint = f"; did you mean {near[0]!r}?" if near else ""
            yield f"its {name} never runs, because it is not a hook and no component calls it{hint}"


def _overwritten(component: Component, later: Sequence[Component]) -> Iterator[str]:
    for score in hooks([component], "score"):
        for other in later:
            is_shared = other._overwrites != "welfare" or other._region == component._region
            if other._overwrites in score.__code__.co_names and other.roles is None and is_shared:
                yield f"its score comes before {other.name}, which overwrites agents.{other._overwrites}"


def _methods(kind: type) -> list[FunctionType]:
    """Those that a user wrote."""
    values = [value for base in kind.__mro__ if is_foreign(base) for value in vars(base).values()]
    functions = [getattr(value, "fget", getattr(value, "__func__", value)) for value in values]
    return [function for function in functions if isinstance(function, FunctionType)]
