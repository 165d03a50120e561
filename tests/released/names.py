"""Public names, and how to call them. A signature is written as in Python, with `=` where a default is."""

import ast
import inspect
from functools import partial
from importlib import import_module
from inspect import Parameter
from pathlib import Path

import typer
from pydantic import BaseModel

PACKAGES = ("econ_envs", "econ_baselines")
NOT_IMPORTED = ("cuda", "kernels", "benchmarl")  # they need the extra `cuda`, or BenchMARL


def public_names():
    """By module: each name and each public member of a class, with its signature if it has one."""
    found = {}
    for package in PACKAGES:
        root = Path(import_module(package).__file__).parent
        for path in sorted(root.rglob("*.py")):
            parts = [package, *path.relative_to(root).with_suffix("").parts]
            parts = parts[:-1] if parts[-1] == "__init__" else parts
            if not any(part.startswith("_") for part in parts) and path.stem not in NOT_IMPORTED:
                module = import_module(".".join(parts))
                found[module.__name__] = dict(_entries(module, path))
    return found


def commands():
    """Each command of `econ`, with its flags and its arguments."""
    from econ_baselines.cli import app

    return {
        name: [flag for option in command.params for flag in option.opts + option.secondary_opts]
        for name, command in typer.main.get_command(app).commands.items()
    }


def signature(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # a constant, or a class written in C
        return None
    bare = [p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else 0) for p in parameters]
    return str(inspect.Signature(bare)).replace("=0", "=")


def refusal(function, released):
    """Why a call that fits the released signature would now fail or mean something else, or None."""
    was = inspect.signature(eval(f"lambda {released[1:-1].replace('=', '=0')}: 0")).parameters.values()
    if inspect.isclass(function) and issubclass(function, BaseModel) and released == "(**values)":
        function = partial(function.__init__, None)  # pydantic shows the fields instead once it is first used
    now = inspect.signature(function)
    by_place = [p for p in was if p.kind <= Parameter.POSITIONAL_OR_KEYWORD]
    for old, new in zip(by_place, now.parameters.values(), strict=False):
        if old.kind == new.kind == Parameter.POSITIONAL_OR_KEYWORD and old.name != new.name:
            return f"{new.name} took the place of {old.name}"
    kinds = {p.kind for p in now.parameters.values()}
    if lost := [p for p in was if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) and p.kind not in kinds]:
        return f"{lost[0]} is gone"
    named = [p for p in was if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    place_only = [p for p in named if p.kind == p.POSITIONAL_ONLY]
    try:
        for given in named, [p for p in named if p.default is p.empty]:
            for first in by_place, place_only:
                now.bind(*(p for p in given if p in first), **{p.name: p for p in given if p not in first})
    except TypeError as error:
        return str(error)
    return None


def _entries(module, path):
    names = {*getattr(module, "__all__", ()), *_defined(path)}
    for name in sorted(name for name in names if not name.startswith("_")):
        value = getattr(module, name)
        yield name, signature(value) if _is_ours(value) else None
        if inspect.isclass(value) and value.__module__ == module.__name__:
            own = {member for base in value.__mro__ if _is_ours(base) for member in vars(base)}
            for member in sorted(own - {"model_config", "model_post_init"}):
                if not member.startswith("_") or member == "__call__":
                    method = getattr(value, member)
                    yield f"{name}.{member}", signature(method) if inspect.isroutine(method) else None


def _defined(path):
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            stored = (n for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            own = {inner for target in targets for inner in ast.walk(target)}
            yield from (name.id for name in stored if name in own and name.id != "log")


def _is_ours(value):
    callable_kind = inspect.isclass(value) or inspect.isroutine(value)
    return callable_kind and str(getattr(value, "__module__", "")).startswith(PACKAGES)
