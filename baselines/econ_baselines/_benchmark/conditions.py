"""The conditions in which a task evaluates a policy, and the episodes that it plays in one."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from econ_baselines.runs.loading import load_policy
from econ_envs import Batch, Task, make_batch
from econ_envs._benchmark.task import Player
from econ_envs.core.batch import Observations
from econ_envs.core.economy import PLANNER
from econ_envs.core.policy import PolicyByRole, episode

TRAINED = Path(__file__).with_name("partners")
Metrics = dict[str, np.ndarray]


class Condition(NamedTuple):
    """A way to evaluate a policy: other partners or other settings. The default is the task as trained on."""

    partners: Player | None = None
    """They play the roles that do not learn, and every other slot of the mobile roles that do."""
    settings: Mapping[str, Any] = {}


def unseen(task: Task) -> dict[str, Condition]:
    """The conditions that test generalisation."""
    partners = dict(task._unseen_partners)
    if has_partners(task):
        partners["trained"] = trained_partners(task)
    return {f"{name} partners": Condition(partners=each) for name, each in partners.items()} | {
        f"unseen {name}": Condition(settings=each) for name, each in task._unseen_settings.items()
    }


def has_partners(task: Task) -> bool:
    """Whether partners matter, which they do not where no agent affects another."""
    return bool(task._partners or task._unseen_partners)


def trained_partners(task: Task) -> str:
    """The path of the task's shipped partners, who trained with a seed that no suite uses."""
    return str(TRAINED / f"{task.name}.safetensors")


def batch_for(task: Task, n_worlds: int, **changes: Any) -> Batch:
    """A batch with no partners of its own."""
    return make_batch(task.scenario, n_worlds, **task.settings | changes)


Factory = Callable[[Batch], Any]
"""A function from a batch to the focal policy: a `Policy`, "random", or None to do nothing."""


def made(player: Player, batch: Batch) -> Any:
    return _shipped(player) if isinstance(player, str) else player(batch)


@cache
def _shipped(name: str) -> Any:
    return load_policy(name)


class JointPolicy:
    """A `Policy` for all roles: a focal policy in the task's learning roles, among a condition's partners.

    The focal policy may also be "random", or None to do nothing.
    """

    def __init__(self, task: Task, batch: Batch, policy: Any, partners: Player | None = None) -> None:
        playable = [role for role in task.roles if role in getattr(policy, "roles", task.roles)]
        self._policy = PolicyByRole(batch, dict.fromkeys(playable, policy))
        self.focal = {role: np.ones((batch.n_worlds, batch.n_slots(role)), bool) for role in task.roles}
        """Which slots the focal policy plays, as (worlds, slots) for each of its roles."""
        shared = [role for role in task.roles if partners and role != PLANNER]
        for role in shared:
            self.focal[role] = np.indices(self.focal[role].shape).sum(axis=0) % 2 == 0
        others = [role for role in batch.roles if role not in task.roles] + shared
        partner = made(player, batch) if (player := partners or task._partners) else None
        self._partners = PolicyByRole(batch, dict.fromkeys(others, partner))

    def act(self, observations: Observations) -> dict[str, Any]:
        ours, actions = self._policy.act(observations), self._partners.act(observations)
        for role in actions.keys() & self.focal.keys():
            theirs = np.asarray(actions[role])
            is_focal = self.focal[role].reshape(*theirs.shape[:2], *[1] * (theirs.ndim - 2))
            ours[role] = np.where(is_focal, np.reshape(ours.get(role, 0 * theirs), theirs.shape), theirs)
        return actions | ours

    def seed(self, seed: int) -> None:
        ours, theirs = np.random.SeedSequence(seed).generate_state(2).tolist()
        self._policy.seed(ours)
        self._partners.seed(theirs)

    def reset(self, done: np.ndarray | None = None) -> None:
        self._policy.reset(done)
        self._partners.reset(done)


def play(task: Task, batch: Batch, joint: JointPolicy, seed: int) -> Metrics:
    """One episode in each world: the focal agents' mean "return", and "welfare"."""
    roles, earned = measured_roles(task), np.zeros(batch.n_worlds)
    joint.seed(seed)
    with out_of_training():
        for rewards in episode(batch, joint, seed):
            for role in roles if rewards else ():
                earned += (rewards[role] * joint.focal[role]).sum(axis=1)
    agents = sum(joint.focal[role].sum(axis=1) for role in roles)
    return {"return": earned / agents, "welfare": batch.metrics()["welfare"]}


def measured_roles(task: Task) -> list[str]:
    """Those whose return and exploitability count: all that learn, but a planner only if it learns alone."""
    return [role for role in task.roles if role != PLANNER] or [PLANNER]


@contextmanager
def out_of_training() -> Iterator[None]:
    """Policies meet taxes and maps here that they were not trained for, and need not warn of it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the policy was trained")
        yield
