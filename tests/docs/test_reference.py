"""The reference has every public name and every command, and each is described."""

import ast
import inspect
import re
import runpy
from functools import cached_property
from importlib import import_module
from pathlib import Path

import pytest
from sphinx.ext.autodoc.mock import mock
from sphinx.pycode import ModuleAnalyzer
from typer.main import get_command

import econ_baselines
import econ_envs
from docs.pages import PAGES, ROOT, blocks_of
from econ_baselines import cli
from econ_envs.scripted.script import Script

REFERENCE = "\n".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/reference/*.md"))
# Their methods without a docstring are internal, or are described by the base class.
WITH_INTERNAL_METHODS = (econ_envs.Settings, econ_envs.Component, Script)
meanings = runpy.run_path(str(ROOT / "docs/generate.py"))["_meanings"]


def find(module, name):
    with mock(["benchmarl"]):
        return getattr(import_module(module), name)


def entries():
    directives = re.findall(r"^\.\. api:: (\S+)\n(?:   :.*\n)?\n((?:   .*\n)+)", REFERENCE, re.MULTILINE)
    return [(module, name) for module, names in directives for name in names.split()]


def exported():
    """`__all__` of each package, and of the modules directly within our two."""
    for package in econ_envs, econ_baselines:
        root = Path(package.__file__).parent
        for path in sorted({*root.glob("*.py"), *root.rglob("__init__.py")}):
            parts = path.relative_to(root.parent).with_suffix("").parts
            module = ".".join(parts).removesuffix(".__init__")
            if "._" not in module and "\n__all__" in path.read_text(encoding="utf-8"):
                yield from ((module, name) for name in find(module, "__all__"))


def imported_by_the_manual():
    code = [block.code for page in PAGES for block in blocks_of(page) if block.language == "python"]
    code += [path.read_text(encoding="utf-8") for path in ROOT.glob("examples/**/*.py")]
    for statement in re.findall(r"^from econ_\S+ import (?:\([^)]*\)|.*)", "\n".join(code), re.MULTILINE):
        (node,) = ast.parse(statement).body
        yield from ((node.module, alias.name) for alias in node.names)


def undescribed(module, name):
    value = find(module, name)
    if not (inspect.isclass(value) or inspect.isfunction(value)):
        return [] if ("", name) in ModuleAnalyzer.for_module(module).find_attr_docs() else [name]
    is_generated = (value.__doc__ or "").startswith(f"{value.__name__}(")  # by a dataclass or a named tuple
    missing = [name] * (not value.__doc__ or is_generated)
    if inspect.isclass(value) and issubclass(value, econ_envs.Settings):
        missing += [f"{name}.{field}" for field in value.model_fields if not described_field(value, field)]
    if inspect.isclass(value) and not issubclass(value, WITH_INTERNAL_METHODS):
        missing += [f"{name}.{member}" for member in vars(value) if lacks_docstring(value, member)]
    return missing


def described_field(kind, name):
    """Nested settings may leave it to their own fields."""
    annotation = kind.model_fields[name].annotation
    options = (annotation, *getattr(annotation, "__args__", ()))
    is_nested = any(inspect.isclass(each) and issubclass(each, econ_envs.Settings) for each in options)
    return is_nested or name in meanings(kind)


def lacks_docstring(kind, name):
    """An override is described by its base class."""
    member = vars(kind)[name]
    is_code = inspect.isfunction(member) or isinstance(member, property | cached_property | classmethod)
    is_override = any(hasattr(base, name) or hasattr(base, "__sphinx_mock__") for base in kind.__bases__)
    return is_code and not (name.startswith("_") or member.__doc__ or is_override)


@pytest.mark.parametrize("public", [exported, imported_by_the_manual])
def test_every_public_name_is_in_the_reference(public):
    listed, names = {id(find(*entry)) for entry in entries()}, set(public())
    assert {("econ_envs", "make_batch"), ("econ_baselines.torchrl", "TorchRLEnv")} <= names
    missing = [
        entry for entry in names if id(value := find(*entry)) not in listed and not inspect.ismodule(value)
    ]
    assert sorted(missing) == []


def test_every_name_in_the_reference_has_a_docstring():
    assert [f"{module}.{each}" for module, name in entries() for each in undescribed(module, name)] == []


def test_every_command_is_in_the_reference_and_every_argument_has_help():
    commands = get_command(cli.app).commands
    assert re.findall(r"^\.\. command:: (\S+)", REFERENCE, re.MULTILINE) == list(commands)
    for command in commands.values():
        assert command.help and all(parameter.help for parameter in command.params)
