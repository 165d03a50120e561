"""Have workers adapted? In each world one of them leaves the shared policy, while all others keep to it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.utils import ConstantSchedule

from econ_baselines.networks.budget import plan
from econ_baselines.ppo.algorithm import FastPPO
from econ_baselines.ppo.model import make_model
from econ_baselines.ppo.policy import PPOPolicy
from econ_baselines.ppo.recipe import PPORecipe
from econ_baselines.ppo.transfer import inherit
from econ_baselines.rollout.collector import Collector
from econ_baselines.study.ranks import count_ranks, mean, mean_by_rank, skill_ranks
from econ_baselines.study.training import training_env
from econ_envs import Batch

Deviation = Callable[[str, dict[str, torch.Tensor], torch.Tensor], Any]
"""From a role, and one observation and mask for each world, to the actions of those who deviate."""


def best_response(policy: PPOPolicy, recipe: PPORecipe) -> dict[str, Any]:
    """What each rank gains in utility by training further with `recipe`, and by doing nothing."""
    models, steps = _train_deviants(policy, recipe)

    def trained(role: str, seen: dict[str, torch.Tensor], mask: torch.Tensor) -> Any:
        model = models[role]
        return model.choose(model.policy.features_extractor.prepare(seen), mask)["action"].numpy()

    batch = policy.make_batch(policy.recipe.evaluation_worlds)
    trial = _Trial(policy, batch, policy.recipe.evaluation_seed)
    usual = trial.play(None)
    figures: dict[str, Any] = {"utility": mean_by_rank(usual, trial.ranks, trial.n_ranks), "steps": steps}
    for name, deviation in ("trained", trained), ("idle", lambda role, seen, mask: np.zeros((len(mask), 1))):
        gains = _Trial(policy, batch, policy.recipe.evaluation_seed).play(deviation) - usual
        figures[name] = mean_by_rank(gains, trial.ranks, trial.n_ranks)
        figures[f"{name}_error"] = [_standard_error(gains[trial.ranks == r]) for r in range(trial.n_ranks)]
    return figures


class _Trial:
    """Worlds take the ranks in turn. A deviant is chosen as an episode starts, and counts until it leaves."""

    def __init__(self, policy: PPOPolicy, batch: Batch, seed: int, groups: int = 1) -> None:
        self.batch, self.worlds = batch, np.arange(batch.n_worlds)
        self.collector = Collector(batch, dict.fromkeys(batch.roles, policy), groups, autoreset=False)
        policy.seed(seed)
        self.collector.reset(seed)
        self.n_ranks = count_ranks(batch)
        self.ranks = self.worlds % self.n_ranks
        self.slots, self.present = np.zeros_like(self.worlds), np.zeros(batch.n_worlds, bool)
        self._random = np.random.default_rng(seed)
        self._choose(~self.present)

    def play(self, deviation: Deviation | None) -> np.ndarray:
        """The deviants' utilities after one episode."""
        utility = np.where(
            self.present, self.batch.agent_metrics()["utility"][self.worlds, self.slots], np.nan
        )
        while self.present.any():
            utility += self.step(deviation)[0]
        return utility

    def step(self, deviation: Deviation | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The deviants' rewards, whose episode has ended, and which worlds are over."""
        actions, places = {}, {}
        for role, slots in self.batch.slots.items():
            mine = self.present & (slots.start <= self.slots) & (self.slots < slots.stop)
            place = np.where(mine, self.slots - slots.start, 0)
            places[role] = mine, place[mine]
            if deviation and mine.any():
                seen = {
                    k: torch.as_tensor(v[self.worlds, place])
                    for k, v in self.collector.observations[role].items()
                }
                mask = seen.pop("action_mask") * torch.as_tensor(mine)[:, None]
                chosen = deviation(role, seen, mask)[mine]
                actions[role] = chosen if self.batch.action_space(role).shape else chosen[:, 0]
        step = self.collector.step(actions, places)
        earned, ended = np.zeros(len(self.worlds)), np.zeros_like(self.present)
        for role, own in places.items():
            earned[own[0]], ended[own[0]] = step.rewards[role][own], step.ended[role][own]
        self.present &= ~ended
        return earned, ended, step.done | step.cut

    def restart(self, worlds: np.ndarray) -> None:
        self.collector.reset(worlds=worlds)
        self._choose(worlds)

    def _choose(self, worlds: np.ndarray) -> None:
        fitting = (skill_ranks(self.batch, self.n_ranks) == self.ranks[:, None])[worlds]
        self.slots[worlds] = (fitting * (1 + self._random.random(fitting.shape))).argmax(axis=1)
        self.present[worlds] = fitting.any(axis=1)


def _train_deviants(policy: PPOPolicy, recipe: PPORecipe) -> tuple[Mapping[str, FastPPO], int]:
    """One network for each role serves all ranks: agents see their skill, and each is alone in its world."""
    budget = plan(recipe, policy.make_batch())
    batch = policy.make_batch(budget.n_worlds, **training_env(policy.recipe.env, accrual=True))
    models = {role: make_model(recipe, batch, role) for role in batch.slots}
    for role, model in models.items():
        inherit(model.policy, batch, policy.sb3_model(role).policy, batch, role)
        model.rollout_buffer.n_envs = batch.n_worlds
        model.rollout_buffer.reset()
    trial, n_steps = _Trial(policy, batch, recipe.seed, budget.groups), budget.total_steps // budget.n_worlds
    for step in range(1, n_steps + 1):
        rewards, ended, over = trial.step(lambda role, seen, mask: models[role].decide(seen, mask).numpy())
        for model in models.values():
            model.rollout_buffer.credit(rewards, ended | over)
            if step % budget.round_steps == 0:
                model.lr_schedule = ConstantSchedule(recipe.lr * recipe.lr_share((step - 1) / n_steps))
                model.ent_coef = recipe.beta_entropy * recipe.entropy_share((step - 1) / n_steps)
                model.train()
        if over.any():
            trial.restart(over)
    return models, budget.total_steps


def _standard_error(values: np.ndarray) -> float:
    count = np.isfinite(values).sum()
    return float(np.sqrt(mean((values - mean(values)) ** 2) / (count - 1))) if count > 1 else np.nan
