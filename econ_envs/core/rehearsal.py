"""A dry run of users' components, so that their errors are raised when the scenario is built."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from numbers import Number
from typing import Any

import numpy as np

from econ_envs.compiler.cpu import Cpu
from econ_envs.compiler.fingerprint import is_foreign
from econ_envs.compiler.rule import is_rule
from econ_envs.compiler.state import OneWorld
from econ_envs.core.component import Component
from econ_envs.core.economy import Economy, Scenario
from econ_envs.core.engine import Engine
from econ_envs.core.metrics import gather_agent_metrics, gather_metrics
from econ_envs.core.review import review
from econ_envs.core.settings import unknown
from econ_envs.core.world import blaming

_SCORES = ("agents.utility", "agents.welfare", "Regions.welfare")


def dry_run(scenario: Scenario, economy: Economy) -> None:
    """Reset and step a few spare worlds, if any component comes from outside this package."""
    if not any(map(_is_foreign, economy.components)):
        return
    # A size unlike the number of slots, so that NumPy cannot broadcast one axis onto the other.
    n_worlds = 5 if sum(role.slots for role in economy.roles) == 3 else 3
    engine = Engine(scenario, economy, n_worlds, Cpu(threads=1))
    review(engine.world.components)
    engine.clear(np.arange(n_worlds), seed=0, streams=None)
    _run_checked(engine, engine.start_stages())
    engine.sample(engine.everywhere)
    for actions in engine.actions.values():
        actions.given = actions.sampled
    _run_checked(engine, engine.step_stages() + engine.hooks("measure"))
    _warn_of_double_counting(engine)
    gather_metrics(engine)
    gather_agent_metrics(engine)


rehearse = dry_run  # the released name


def _run_checked(engine: Engine, stages: list[Any]) -> None:
    for stage in stages:
        run = engine.program([stage])
        if is_rule(stage) and _is_foreign(stage.__self__):
            _check_bounds(engine, stage)
        if is_rule(stage) or not _is_foreign(stage.__self__):
            run(engine.everywhere)
        else:
            with _watching(engine, stage.__self__):
                run(engine.everywhere)


def _warn_of_double_counting(engine: Engine) -> None:
    """A `score` that runs twice in a step must leave the same state each time."""
    stages, storage = engine.step_stages(), engine.world.storage
    for score in engine.hooks("score"):
        if _is_foreign(score.__self__) and stages.count(score) > 1:
            run, before = engine.program([score]), storage.snapshot()
            run(engine.everywhere)
            for name, after in storage.snapshot().items():
                if name not in _SCORES and after.tobytes() != before[name].tobytes():
                    warnings.warn(
                        f"component {score.__self__.name}: its score changes {name} each time, and runs "
                        "twice in a step, as the welfare function weighs utilities. Move that to its step",
                        stacklevel=2,
                    )
            storage.restore(before)


@contextmanager
def _watching(engine: Engine, component: Component) -> Iterator[None]:
    """Report NumPy code that stores state outside the world's arrays, where resets and snapshots miss it."""
    shared = {"agents": component.agents, "clock": component.clock}
    known = {name: set(vars(state)) for name, state in shared.items()}
    numbers = _numbers(component)
    yield
    for name, _ in sorted(_numbers(component).items() - numbers.items()):
        warnings.warn(
            f"component {component.name}: its {name} is a plain number that a hook changes. All worlds share "
            "it, and no reset, snapshot or rule sees the change. Declare it with world.array()",
            stacklevel=2,
        )
    with blaming(component):
        engine.world.check_arrays(component)
        for name, state in shared.items():
            for stray in sorted(vars(state).keys() - known[name]):
                raise ValueError(f"it assigns to {name}.{stray}: {unknown('array', stray, known[name])}")


def _numbers(component: Component) -> dict[str, str]:
    """The component's numeric attributes as text, so that NaN equals itself."""
    return {name: repr(value) for name, value in vars(component).items() if isinstance(value, Number)}


def _check_bounds(engine: Engine, stage: Any) -> None:
    """Run a rule as plain Python, which checks indices, and undo it."""
    lenient = suppress(ArithmeticError, ValueError)  # Python is stricter about numbers than compiled code
    with (
        engine.world.storage.sparing(np.array([0])),
        blaming(stage.__self__),
        np.errstate(all="ignore"),
        lenient,
    ):
        stage.__func__(OneWorld(stage.__self__, 0))


def _is_foreign(component: Component) -> bool:
    return is_foreign(type(component))
