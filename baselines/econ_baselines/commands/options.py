"""Options that several commands share."""

import logging
import secrets
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

import econ_baselines

if TYPE_CHECKING:
    from econ_baselines import Recipe, S3Options
    from econ_envs import Batch

_log = logging.getLogger(__name__)


def _import_modules(names: list[str] | None) -> list[str] | None:
    from econ_baselines.recipes.registry import import_module

    for name in names or ():
        import_module(name)
    return names


Settings = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a setting; repeatable. Keys may be dotted; values are YAML.",
    ),
]
Imports = Annotated[
    list[str] | None,
    Option(
        "--import",
        metavar="MODULE",
        callback=_import_modules,
        help="Import your own module that holds a scenario, a learner or a component.",
    ),
]
Scenario = Annotated[str | None, Option(metavar="NAME", help="The scenario for a module:factory policy.")]
Json = Annotated[bool, Option("--json", help="Print the results as JSON.")]
PanelFile = Annotated[
    Path | None,
    Option(
        "--panel",
        metavar="FILE",
        help="Also write panel data (.csv or .parquet), with a row for each world, period and agent.",
    ),
]
Checkpoint = Annotated[str, Option(metavar="best|last", help="Which of the run's checkpoints to use.")]
Processes = Annotated[
    int | None,
    Option(
        metavar="N",
        min=0,
        help="Parallel jobs. The default is one for each core; 0 runs them in this process.",
    ),
]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler that runs the jobs.")]
Endpoint = Annotated[
    str | None,
    Option(
        metavar="URL",
        envvar="S3_ENDPOINT_URL",
        help="An S3 server other than Amazon's.",
        rich_help_panel="S3",
    ),
]


def parse_settings(items: list[str] | None) -> dict[str, Any]:
    from ruamel.yaml import YAML, YAMLError

    settings: dict[str, Any] = {}
    for item in items or ():
        key, _, text = map(str.strip, item.partition("="))
        if not key or not text:
            raise ValueError(f"--set {item}: should have the form KEY=VALUE")
        settings.pop(key, None)  # The order matters where one key lies within another.
        try:
            settings[key] = YAML(typ="safe", pure=True).load(text)
        except YAMLError as error:
            raise ValueError(f"--set {item}: {error}") from None
    return settings


def changed_env(
    scenario: str, env: Mapping[str, Any], items: list[str] | None, kind: "type[Recipe] | None" = None
) -> Mapping[str, Any]:
    """A scenario's settings after `--set`."""
    from econ_baselines.recipes.resolve import with_setting
    from econ_envs.core.settings import dropping_unused

    validate = partial((kind or econ_baselines.Recipe).settings_of, scenario)
    changes = {key.removeprefix("env."): value for key, value in parse_settings(items).items()}
    for key, value in changes.items():
        env = with_setting(env, tuple(key.split(".")), value, validate)
    with dropping_unused(warn=False, refuse=changes):
        return validate(env).model_dump(mode="json")


def trained_policy(
    run: str, checkpoint: str, s3: "S3Options", scenario: str | None, items: list[str] | None
) -> tuple[Any, Mapping[str, Any]]:
    """A run's policy, and its scenario's settings after `--set`."""
    policy = econ_baselines.load_policy(run, checkpoint, s3)
    if scenario not in (None, name := policy.recipe.scenario):
        raise ValueError(f"--scenario {scenario}: this run plays {name}")
    return policy, changed_env(name, policy.recipe.env, items, type(policy.recipe))


def batch_for(scenario: str, items: list[str] | None, n_worlds: int, seed: int) -> "Batch":
    """The worlds of a policy that has no recipe."""
    from econ_baselines.recipes.resolve import import_modules
    from econ_envs import make_batch

    import_modules({"scenario": scenario})
    return make_batch(scenario, n_worlds, seed=seed, **changed_env(scenario, {}, items))


def out_folder(out: str | None, source: str, resume: bool) -> str:
    """`--out`, or a new folder that is named after a recipe or a study."""
    if out is not None:
        return out
    if resume:
        raise ValueError("--resume needs the run's --out")
    tag = secrets.token_hex(4)  # A sweep starts many runs in one second, perhaps on several machines.
    return f"runs/{Path(source).stem}-{datetime.now():%Y%m%d-%H%M%S}-{tag}"


def s3_options(**given: Any) -> "S3Options":
    return econ_baselines.S3Options(**{name: value for name, value in given.items() if value is not None})


def factory_scenario(policy: str, scenario: str | None) -> str | None:
    """The scenario in which a `module:factory` policy plays, or None for a policy of another kind."""
    import econ_envs
    from econ_baselines.recipes.registry import imported
    from econ_baselines.recipes.resolve import is_factory

    if is_factory(policy) and not Path(policy).exists():
        found = imported(policy)
        if not (isinstance(found, type) and issubclass(found, econ_envs.Scenario)):
            return scenario or econ_baselines.Recipe.model_fields["scenario"].default
    return None


@contextmanager
def _resumable(out: str, kept: str) -> Iterator[None]:
    """On Ctrl-C, say how to resume in `out`, and exit with status 130."""
    try:
        yield
    except KeyboardInterrupt:
        _log.info("Stopped. The finished %s are kept: resume with --out %s", kept, shlex.quote(out))
        raise Exit(130) from None
