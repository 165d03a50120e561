"""Scores a policy over whole episodes, at the full cost of labour."""

from collections.abc import Collection, Mapping
from typing import Any, Protocol

import numpy as np

from econ_baselines.known_answers import known_answers
from econ_envs import Batch
from econ_envs.core.settings import unknown

__all__ = ["Playable", "evaluate"]


class Playable(Protocol):
    """What any learner's policy needs in order to be evaluated."""

    def make_batch(self, n_worlds: int, seed: int, **overrides: Any) -> Batch: ...

    def seed(self, seed: int) -> None: ...

    def reset(self) -> None: ...

    def act(self, observations: Mapping[str, Any]) -> dict[str, np.ndarray]: ...


def evaluate(
    policy: Playable, n_worlds: int, seed: int, *, random_roles: Collection[str] = (), **env_overrides: Any
) -> dict[str, Any]:
    """Means over one episode in each world, ready for JSON. The same arguments give the same result.

    `score` is the mean utility of the mobile agents, or the metric that the policy's `score_name` names.
    `rewards` is the total reward of one agent of each role.
    The one-step economy adds `regret` and `gap_closed`.
    `utility` and `houses` are by skill rank, lowest first, among those present at the end.
    The roles in `random_roles` take random legal actions, as a yardstick.
    """
    batch = policy.make_batch(n_worlds, seed, **env_overrides)
    for role in random_roles:
        if role not in batch.roles:
            raise ValueError(unknown("role", role, batch.roles))
    if "labor_weight" in batch.parameters:
        batch.set(labor_weight=1.0)
    policy.seed(seed)
    policy.reset()
    rewards = _play(policy, batch, random_roles)
    metrics = {name: _mean(values) for name, values in batch.metrics().items()}
    agents = batch.agent_metrics()
    return {
        "score": metrics[getattr(policy, "score_name", "mean_utility")],
        **{name: metrics.get(name) for name in ("productivity", "equality", "welfare", "mean_utility")},
        "rewards": rewards,
        "tax_rates": [rate for name, rate in metrics.items() if name.startswith("tax_rate_")],
        **{name: _by_rank(agents, name) if name in agents else [] for name in ("utility", "houses")},
        **known_answers(batch),
    }


def _play(policy: Playable, batch: Batch, random_roles: Collection[str]) -> dict[str, float]:
    earned, agents = dict.fromkeys(batch.roles, 0.0), dict.fromkeys(batch.roles, 0)
    observations, done = batch.reset(), np.zeros(batch.n_worlds, bool)
    while not done.all():
        running = ~done
        actions = batch.sample_actions() if random_roles else {}
        actions |= policy.act({role: observations[role] for role in batch.roles if role not in random_roles})
        observations, rewards, done = batch.step(actions)
        for role in batch.roles:
            earned[role] += float(rewards[role].sum())
            agents[role] += int(batch.left[role][running].sum())
    return {role: earned[role] / max(1, agents[role] + int(batch.active[role].sum())) for role in batch.roles}


def _by_rank(agents: Mapping[str, np.ndarray], name: str) -> list[float | None]:
    present = agents["active"].astype(bool)
    order = np.argsort(np.where(present, agents["skill"], np.inf), axis=1, kind="stable")
    ranked = np.take_along_axis(np.where(present, agents[name], np.nan), order, axis=1)
    return [_mean(rank) for rank in ranked.T[: present.sum(axis=1).max()]]


def _mean(values: np.ndarray) -> float | None:
    """The mean of the values that exist, or None."""
    found = values[np.isfinite(values)]
    return float(found.mean()) if found.size else None
