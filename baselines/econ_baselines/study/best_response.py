"""A study's check of its workers: what one gains by deviating, with the agents grouped into skill ranks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from econ_baselines._moved import lazily
from econ_baselines.exploit._deviations import Game
from econ_baselines.exploit._exploitability import NEAR_ZERO, TRAINED, search
from econ_baselines.exploit._heuristics import idle
from econ_baselines.exploit._learning import learn
from econ_baselines.exploit._measuring import mean, measure, standard_error
from econ_baselines.exploit._networks import Learned, compiled
from econ_baselines.networks.budget import plan
from econ_baselines.ppo.policy import PPOPolicy
from econ_baselines.ppo.recipe import PPORecipe
from econ_baselines.study.ranks import MAX_RANKS
from econ_baselines.study.training import training_env
from econ_envs import Batch


def _exploitability(
    policy: PPOPolicy, checking: Mapping[str, Any], steps: int, episodes: int, seed: int
) -> dict[str, Any]:
    """Measure a policy's exploitability, with the gains by skill rank.

    Where utility is near zero, the share is of `NEAR_ZERO` for each agent, so that there always is one.
    "trained" and "idle" come from the episodes in which the deviations were chosen.
    """
    found = search(_batch(policy, checking["n_worlds"]), policy, seed, steps, episodes, settings=checking)
    ranks = _ranks([agent["skill"] for agent in found["agents"]])
    if (share := found["exploitability"]) is None:
        share = found["total_gain"] / max(abs(found["total_utility"]), NEAR_ZERO * len(found["agents"]))
    results = {key: _means(found[key], ranks) for key in ("utility", "gain")}
    for key, name in ("trained", TRAINED), ("idle", "idle"):
        results[key] = _means(found["searches"][name]["gain"], ranks)
        results[f"{key}_error"] = _errors(found["searches"][name]["standard_error"], ranks)
    whole = {key: found[key] for key in ("steps", "deviation", "utility_near_zero")}
    return results | whole | {"exploitability": share}


def best_response(policy: PPOPolicy, recipe: PPORecipe) -> dict[str, Any]:
    """What each rank gains by training further with `recipe`, and by doing nothing.

    It misses whatever the recipe does. `econ_baselines.exploitability` is the stronger check.
    """
    budget = plan(recipe, policy.make_batch())
    batch = _batch(policy, budget.n_worlds)
    game = Game(batch, compiled(policy), [*batch.slots])
    trained = Learned(learn(game, policy, budget.total_steps, recipe.seed, dict(recipe)))
    idling = {role: idle(batch, role) for role in batch.slots}
    columns = [trained] * len(game.agents), [idling[agent.role] for agent in game.agents]
    episodes = max(2, policy.recipe.evaluation_worlds // len(game.agents))
    gains, _, usual = measure(game, columns, episodes, policy.recipe.evaluation_seed)
    ranks = _ranks(mean(game.skill.T))
    results: dict[str, Any] = {"utility": _means(mean(usual), ranks), "steps": budget.total_steps}
    for key, own in zip(("trained", "idle"), gains, strict=True):
        results |= {key: _means(mean(own), ranks), f"{key}_error": _errors(standard_error(own), ranks)}
    return results


def _batch(policy: PPOPolicy, n_worlds: int) -> Batch:
    """A deviating agent feels the tax as it earns, however the others were trained."""
    env = training_env(policy.recipe.env, accrual=True)
    return policy.make_batch(n_worlds, **{key: env[key] for key in {"extra_components"} & env.keys()})


def _ranks(skills: Any) -> Sequence[np.ndarray]:
    """The agents of each rank."""
    return np.array_split(np.argsort(np.array(skills, float), kind="stable"), min(len(skills), MAX_RANKS))


def _means(values: Any, ranks: Sequence[np.ndarray]) -> list[float]:
    return [float(mean(np.array(values, float)[rank])) for rank in ranks]


def _errors(errors: Any, ranks: Sequence[np.ndarray]) -> list[float]:
    return [float(np.linalg.norm(np.array(errors, float)[rank]) / len(rank)) for rank in ranks]


__getattr__ = lazily(Deviation="_released:Deviation")
