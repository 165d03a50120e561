"""Scores a policy over whole episodes, at the full cost of labour."""

import os
from collections.abc import Collection, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from econ_baselines.evaluation.known_answers import known_answers
from econ_envs import Batch, make_batch
from econ_envs.core.policy import PolicyByRole, episode, seed_policy
from econ_envs.core.settings import unknown
from econ_envs.recording._panel import Panel, require_writable


def evaluate(
    policy: Any,
    n_worlds: int,
    seed: int,
    *,
    random_roles: Collection[str] = (),
    scenario: Any = None,
    panel: str | os.PathLike[str] | None = None,
    **env_overrides: Any,
) -> dict[str, Any]:
    """Evaluate a policy over one episode in each of several worlds, at the full cost of labour.

    The same arguments give the same result.

    Args:
        policy: Any `econ_envs.Policy`.
        n_worlds: The number of episodes.
        seed: The seed of the worlds and of the policy.
        random_roles: Roles that take random legal actions instead, as a baseline.
        scenario: The scenario to play. The default is the one that a trained policy was trained in.
        panel: A .csv or .parquet file to which these episodes' `Panel` is written.
        **env_overrides: Changes to the scenario's settings.

    Returns:
        A dict of means over the episodes, ready for JSON. A value that is undefined is None.

        - `score`: the mobile agents' mean utility, or the metric that the policy's `score_name` names.
        - `productivity`, `equality`, `welfare`, `mean_utility`: those metrics at the end of the episode.
        - `rewards`: the return of one agent of each role.
        - `tax_rates`: the marginal rate in each bracket.
        - `utility`, `houses`: lists by skill rank, lowest first, of the agents present at the end.
        - `regret`, `gap_closed`: in the one-step economy only, the workers' regret and, with a planner, the
          share of the gap in welfare between no tax and the optimum that its schedule closes.

    Raises:
        TypeError: If the policy has no recipe and no `scenario` is given.
        ValueError: If a role or a setting is unknown, or the policy does not fit the settings.
    """
    env = env_overrides | ({"ledger": True} if panel else {})
    return evaluate_in(_batch_for(policy, n_worlds, seed, scenario, env), policy, seed, random_roles, panel)


def _batch_for(policy: Any, n_worlds: int, seed: int, scenario: Any, env: Mapping[str, Any]) -> Batch:
    if scenario is not None and scenario != getattr(getattr(policy, "recipe", None), "scenario", None):
        return make_batch(scenario, n_worlds, seed=seed, **env)
    if not hasattr(policy, "make_batch"):
        raise TypeError("this policy has no recipe, so say where it plays, as in scenario='commons_v0'")
    return policy.make_batch(n_worlds, seed, **env)


def evaluate_in(
    batch: Batch,
    policy: Any,
    seed: int,
    random_roles: Collection[str] = (),
    panel: str | os.PathLike[str] | None = None,
) -> dict[str, Any]:
    """As `evaluate`, in a given batch."""
    panel = panel and require_writable(panel)
    for role in random_roles:
        if role not in batch.roles:
            raise ValueError(unknown("role", role, batch.roles))
    if "labor_weight" in batch.parameters:
        batch.set(labor_weight=1.0)
    seed_policy(policy, seed)
    rewards = _play(policy, batch, random_roles, panel)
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


def _play(policy: Any, batch: Batch, random_roles: Collection[str], panel_file: Any) -> dict[str, float]:
    others = PolicyByRole(batch, {role: policy for role in batch.roles if role not in random_roles})

    def act(observations: Any) -> dict[str, Any]:
        drawn = batch.sample_actions() if random_roles else {}
        return {role: drawn[role] for role in random_roles} | others.act(observations)

    earned, agents = dict.fromkeys(batch.roles, 0.0), dict.fromkeys(batch.roles, 0)
    running, steps = (
        np.ones(batch.n_worlds, bool),
        episode(batch, SimpleNamespace(act=act, reset=others.reset)),
    )
    next(steps)
    panel = Panel(batch) if panel_file else None
    for rewards in steps:
        if panel:
            panel.capture()
        for role in rewards:
            earned[role] += float(rewards[role].sum())
            agents[role] += int(batch.left[role][running].sum())
        running = ~batch.done
    if panel:
        panel.save(panel_file)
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
