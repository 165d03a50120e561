"""An economy's components, joined with the core's own and put in the order of a step."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from itertools import groupby
from threading import RLock
from typing import Any

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from econ_envs.compiler.cpu import Cpu
from econ_envs.compiler.rule import is_rule
from econ_envs.compiler.state import is_checked
from econ_envs.core._diagnosis import explain
from econ_envs.core._scope import Delivery
from econ_envs.core.actions import RoleActions
from econ_envs.core.audit import Audit
from econ_envs.core.basics import Holdings, Time
from econ_envs.core.component import Component, hooks
from econ_envs.core.delivery import Blanking, RoleObservation
from econ_envs.core.economy import Economy, Scenario
from econ_envs.core.rewards import Rewards
from econ_envs.core.scoring import score_stages
from econ_envs.core.surroundings import Surroundings
from econ_envs.core.turnover import Turnover
from econ_envs.core.vision import Vision
from econ_envs.core.world import World, blaming

Program = Callable[[np.ndarray], None]
"""Runs on the worlds that a boolean mask selects."""


class Engine:
    """Owns the worlds and their programs, which are compiled on first use. It checks no arguments."""

    def __init__(self, scenario: Scenario, economy: Economy, n_worlds: int, backend: Cpu) -> None:
        plan = _set_up(World(scenario, economy, 1, plan=None))
        self._assemble(World(scenario, economy, 1, plan))
        storage = self.world.storage
        storage.require_room(n_worlds, sum(array.nbytes for array in storage.arrays()))
        if n_worlds > 1:
            self._assemble(World(scenario, economy, n_worlds, plan))
        self.backend, self.everywhere = backend, np.ones(n_worlds, bool)
        self._attach()
        self.has_checked = any(map(is_checked, self.world.components))
        self.one_thread = _OneThread()

    def _assemble(self, world: World) -> None:
        self.world = _set_up(world)
        self.turnover, self.rewards = world.component(Turnover), world.component(Rewards)
        self.rewards.has_planner = bool(world.planner.all_heads)
        self._scores = score_stages(world)
        self._regions = [scope.region for scope in world._scopes]
        # The first planner's row is the last to be blanked, as the others copy from it.
        self._deliveries = [world.install(Delivery(scope)) for scope in reversed(world._scopes)]
        visions = {}
        if world.economy.map_shape and not world.compact:
            visions[world.mobile] = world.install(Vision(for_planner=False))
            if world.economy.vision.planner_sees_map:
                visions[world.planner] = world.install(Vision(for_planner=True))
        world.install(Blanking())
        self.observations = {
            role: RoleObservation(world, role, visions.get(own.interface))
            for role, own in world._roles.items()
        }
        self.actions = {
            role: world.install(RoleActions(role, seen.arrays["action_mask"]))
            for role, seen in self.observations.items()
            if world._roles[role].is_played
        }

    def _attach(self) -> None:
        self.backend.attach(self.world.storage.arrays(), self.world.storage.constants)

    def on_host(self, *hooks: str, edited: int | None = None) -> AbstractContextManager[None]:
        """A block in which NumPy code, these hooks included, may read the state, or edit one world's."""
        return self.backend.on_host(write=edited is not None)

    def hooks(self, *names: str) -> list[Any]:
        return hooks(self.world.components, *names)

    def step_stages(self, *, draw: bool = True) -> list[Any]:
        stages = [
            self.world.clock.tick,
            *(self.hooks("draw") if draw else []),
            self.turnover.mark_leavers,
            *(region.mark_leavers for region in self._regions),
            *(hook for hook in self.hooks("depart") if hook.__self__ is not self.turnover),
            self.turnover.depart,
            *(region.release for region in self._regions),
            *(actions.decode for actions in self.actions.values()),
            *(delivery.pass_choices for delivery in self._deliveries if delivery.heads.size),
            *self.hooks("step"),
            *self._arrivals(),
            *self._scores,
            self.rewards.pay,
            *self.hooks("finish", "observe"),
        ]
        return list(self.world._accounts.booking(stages))

    def start_stages(self) -> list[Any]:
        begun = [*self._arrivals(), *self.hooks("start"), *self._scores, self.rewards.rebase]
        ledger = self.world._accounts.ledger
        return [*begun, *([ledger.open] if ledger else []), *self.hooks("observe")]

    def _arrivals(self) -> list[Any]:
        return [
            self.turnover.arrive,
            *(region.mark_movers for region in self._regions),
            *(hook for hook in self.hooks("depart") if hook.__self__._region),
            *(region.release for region in self._regions),
            *(hook for hook in self.hooks("arrive") if hook.__self__ is not self.turnover),
        ]

    @cached_property
    def step(self) -> Program:
        return self.program(self.step_stages())

    @cached_property
    def start(self) -> Program:
        return self.program(self.start_stages())

    @cached_property
    def rebase(self) -> Program:
        return self.program([*self._scores, self.rewards.rebase])

    @cached_property
    def observe(self) -> Program:
        return self.program(self.hooks("observe"))

    @cached_property
    def idle(self) -> Program:
        return self.program([self.rewards.idle])

    @cached_property
    def measure(self) -> Program:
        return self.program(self.hooks("measure"))

    @cached_property
    def _book_edits(self) -> Program:
        return self.program([self.world._accounts.edits()])

    @cached_property
    def check(self) -> Program:
        return self.program([actions.check for actions in self.actions.values()])

    @cached_property
    def sample(self) -> Program:
        return self.program([actions.sample for actions in self.actions.values()])

    def begin_step(self, finished: int | np.integer) -> None:
        """Before `step`, with the actions taken and this many worlds finished."""
        self.require_valid_actions()
        if finished:
            self.idle(self.world.clock.done)

    def end_step(self) -> np.ndarray:
        """After `step`: a copy of `done`."""
        return self.world.clock.done.copy()

    def require_valid_actions(self) -> None:
        """Raise if an action that was taken is outside its space."""
        self.check(self.everywhere)
        for actions in self.actions.values():
            if np.count_nonzero(self.backend.fetch(actions.outside)):
                actions.refuse(self.backend.fetch(actions.given))

    def clear(self, worlds: np.ndarray, seed: int | None, streams: np.ndarray | None) -> None:
        """The host's half of a reset, which `start` completes."""
        clock = self.world.clock
        clock.completions[worlds] += clock.done[worlds]
        self.world.storage.clear(worlds, seeded=seed is not None)
        if seed is not None:
            clock.seed[worlds] = np.random.SeedSequence(seed).generate_state(1, np.uint64)
            clock.stream[worlds] = worlds
        if streams is not None:
            clock.stream[worlds] = streams
        clock.begin_episode(worlds)
        for hook in self.hooks("reset"):
            with blaming(hook.__self__):
                hook(worlds)

    def program(self, stages: Sequence[Any]) -> Program:
        """Each unbroken run of rules becomes one compiled call, with the NumPy hooks between them."""
        parts: list[Program] = []
        for compiled, group in groupby(stages, is_rule):
            if compiled:
                parts.append(self._compile([each for rule in group for each in (rule, *self._audits(rule))]))
            else:
                audited = [(hook, [self._compile([a]) for a in self._audits(hook)]) for hook in group]
                parts.append(partial(self._run_in_numpy, audited))

        def run(selected: np.ndarray) -> None:
            for part in parts:
                part(selected)

        return parts[0] if len(parts) == 1 else run

    def _audits(self, stage: Any) -> list[Any]:
        """One after a user's hook, and after any `score` of what such hooks have left."""
        owner, hook = stage.__self__, stage.__name__
        if not self.has_checked or hook in ("observe", "measure"):
            return []
        is_due = hook == "score" or is_checked(owner)
        return [Audit(getattr(owner, "agents", self.world.agents), owner.name, hook).check] if is_due else []

    def _compile(self, rules: list[Any]) -> Program:
        for rule in rules:
            try:
                self.backend.compile(rule)
            except (NumbaError, UnsupportedBytecodeError) as error:
                name = getattr(rule.__self__, "name", "clock")
                raise TypeError(
                    f"component {name}: its rule {rule.__name__} does not compile. {explain(error)}"
                ) from None
        return self.backend.program(rules, [self._gate(rule) for rule in rules])

    def _gate(self, rule: Any) -> np.ndarray:
        """The worlds in which a rule has something to do."""
        gates = {"arrive": self.turnover.anyone_arrived, "depart": self.turnover.anyone_left}
        gates["release"] = gates["depart"]
        hook = getattr(rule.__self__, "stands_for", rule.__name__)
        return self.everywhere if rule == self.turnover.arrive else gates.get(hook, self.everywhere)

    def _run_in_numpy(self, stages: list[tuple[Any, list[Program]]], selected: np.ndarray) -> None:
        with self.world.storage.sparing(np.flatnonzero(~selected)):
            for hook, audits in stages:
                with blaming(hook.__self__):
                    hook()
                for audit in audits:
                    audit(selected)


class _OneThread:
    """A block that a second thread may not enter, because rules run without the GIL and take no locks."""

    def __init__(self) -> None:
        self._lock = RLock()

    def __enter__(self) -> None:
        if not self._lock.acquire(False):
            raise RuntimeError(
                "another thread is using this batch or env. Give each thread its own, or take turns under a "
                "lock; to step one batch on several cores, pass `threads` to make_batch"
            )

    def __exit__(self, *_: object) -> None:
        self._lock.release()


def _set_up(world: World) -> World:
    world.install(Turnover(), prefix="world")
    world._divide()
    core: list[Component] = [Rewards()]
    if world.economy.map_shape:
        core += [Holdings(), Surroundings()] if world.compact else [Holdings()]
    for component in core:
        world.install(component, prefix="world")
    world.install(Time(), prefix="")
    for component in world.economy.components:
        world.install(component)
    return world
