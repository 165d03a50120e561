"""A benchmark task: an economy with fixed settings, the roles that learn, a budget and an evaluation."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pettingzoo import ParallelEnv

from econ_envs.adapters import RoleView, parallel_env
from econ_envs.core.batch import Batch, Observations
from econ_envs.core.economy import PLANNER
from econ_envs.core.policy import Policy, as_policy
from econ_envs.scenarios.registry import scenario_settings

Player = Callable[[Batch], Any] | str
"""A function from a batch to a policy for it, or the name of a shipped policy."""


@dataclass(frozen=True, eq=False)
class Task:
    """One task of the benchmark, as `econ_envs.task(name)` returns it. Any change makes a new version."""

    name: str
    """Its name, which ends in its version."""
    scenario: str
    """The name of its economy."""
    roles: tuple[str, ...]
    """The roles that learn. The task's scripted partners play any others."""
    budget: int
    """The environment steps that a learner may train for, summed over parallel worlds."""
    _settings: Mapping[str, Any] = field(repr=False)
    _references: Mapping[str, Player] = field(repr=False)
    """The best of these scores 1."""
    _partners: Callable[[Batch], Any] | None = field(repr=False, default=None)
    _unseen_partners: Mapping[str, Player] = field(repr=False, default_factory=dict)
    _unseen_settings: Mapping[str, Mapping[str, Any]] = field(repr=False, default_factory=dict)

    @property
    def settings(self) -> dict[str, Any]:
        """The scenario's settings, where they are not its defaults."""
        return deepcopy({"observation": "compact", **self._settings})

    @property
    def metric(self) -> str:
        """What is scored: "welfare" if a planner learns, or else "return", the mean over learning agents."""
        return "welfare" if PLANNER in self.roles else "return"

    def parallel_env(self, **options: Any) -> ParallelEnv[str, Any, Any]:
        """A PettingZoo parallel environment whose agents are those that learn.

        `options`, such as `render_mode`, are passed on to `econ_envs.parallel_env`.
        """
        env = parallel_env(self.scenario, **self.settings | options)
        if not self._partners:
            return env
        (role,), partners = self.roles, Partners(self, env.batch)
        return RoleView(env, role, {other: partners for other in env.batch.roles if other != role})

    def make_batch(self, n_worlds: int = 1, seed: int | None = None, **options: Any) -> Batch:
        """A batch of worlds in which the partners play any role that does not learn and is given no action.

        `options`, such as `threads`, are passed on to `econ_envs.make_batch`.
        """
        engine = {name: options.pop(name) for name in ("threads", "device") if name in options}
        settings = scenario_settings(self.scenario, **self.settings | options)
        if not self._partners:
            return Batch(settings, n_worlds, seed=seed, **engine)
        batch = _BatchWithPartners(settings, n_worlds, seed=seed, **engine)
        batch._partners = Partners(self, batch)
        return batch


class Partners:
    """The policy of the roles that do not learn. Made on first use, so a copy plays its own batch."""

    def __init__(self, task: Task, batch: Batch) -> None:
        self._task, self._batch = task, batch

    @cached_property
    def _policy(self) -> Policy:
        assert self._task._partners
        return as_policy(self._task._partners(self._batch))

    def act(self, observations: Observations) -> dict[str, Any]:
        actions = self._policy.act(observations)
        return {role: actions[role] for role in actions if role not in self._task.roles}

    def __reduce__(self) -> tuple[Any, ...]:
        return Partners, (self._task, self._batch)


class _BatchWithPartners(Batch):
    _partners: Partners

    def step(self, actions: Mapping[str, Any]) -> Any:
        self._require_started("step")
        return super().step({**self._partners.act(self._observed()), **actions})

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"task": self._partners._task}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._partners = Partners(state["task"], self)
