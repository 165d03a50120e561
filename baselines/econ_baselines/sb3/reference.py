"""The learner behind `econ train sb3`: unmodified MaskablePPO or PPO on the SuperSuit chain."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from econ_baselines.learner import HEADLINES, Learner, nest, section
from econ_baselines.networks.budget import plan
from econ_baselines.networks.encoder import encoder_arguments, encoder_settings
from econ_baselines.networks.heads import discourage_orders
from econ_baselines.networks.seeding import drawing_from, seeded
from econ_baselines.networks.weights import arrays, load_moments, moments, tensors
from econ_baselines.rollout.curriculum import follow
from econ_baselines.rollout.partners import make_partners, stored_partners
from econ_baselines.rollout.policy import TrainedPolicy
from econ_baselines.sb3.chain import make_vec_env
from econ_baselines.sb3.settings import SB3Recipe
from econ_baselines.sb3.vec_env import BatchVecEnv
from econ_envs import Batch
from econ_envs.adapters._partners import Partners


def stock_model(recipe: Any, env: VecEnv, batch: Batch, role: str, **changes: Any) -> Any:
    """SB3's own model, with our encoder as its features extractor."""
    network = {**encoder_arguments(encoder_settings(recipe, batch, role), batch, role), "net_arch": []}
    arguments = recipe.sb3_arguments() | {"policy_kwargs": network, "device": "cpu"} | changes
    algorithm = MaskablePPO if getattr(recipe, "masks", True) else PPO
    with seeded(recipe, role):
        model = algorithm(
            "MlpPolicy" if env.observation_space.shape else "MultiInputPolicy", env, **arguments
        )
    model.set_logger(Logger(None, []))
    discourage_orders(model.policy, batch.action_names(role))
    return model


class SB3Policy(TrainedPolicy):
    """Draws actions with SB3's `predict`. It does not need SuperSuit."""

    def __init__(self, recipe: SB3Recipe, state: Mapping[str, np.ndarray]) -> None:
        super().__init__(recipe, state)
        (role,) = self.groups
        self._model = stock_model(recipe, BatchVecEnv(self._example, role), self._example, role)
        self._model.policy.load_state_dict(tensors(section(state, f"roles/{role}/weights"), "cpu"))
        self._generator = torch.Generator().manual_seed(0)

    def seed(self, seed: int) -> None:
        super().seed(seed)
        self._generator.manual_seed(np.random.SeedSequence(seed).generate_state(1).item())

    def sb3_model(self) -> PPO | MaskablePPO:
        return self._model

    def _choose(self, name: str, viewer: str, rows: dict[str, np.ndarray]) -> np.ndarray:
        masks = {"action_masks": rows["action_mask"]} if isinstance(self._model, MaskablePPO) else {}
        with drawing_from(self._generator):
            return self._model.predict(rows["flat"], **masks)[0]


class SB3Learner(Learner):
    """A round is one call of SB3's `learn`, which both collects and updates."""

    def __init__(self, recipe: SB3Recipe) -> None:
        torch.set_num_threads(recipe.threads)
        self.recipe, self.steps, self.episodes, self._example = recipe, 0, 0, recipe.example()
        (self.role,) = recipe.learning_roles(self._example)
        self.budget = plan(recipe, self._example)
        self.total_steps = self.budget.total_steps
        self._generator = torch.Generator().manual_seed(recipe.seed)
        self._partners = stored_partners(recipe.partners, recipe.task)
        env = make_vec_env(recipe.scenario, self.role, self.budget.n_worlds, recipe.seed, **recipe.env)
        self.env: Any = VecNormalize(env.unwrapped, norm_obs=False, gamma=recipe.discount_factor)
        self.views = self.env.views
        for view in self.views:  # A script plays only the world that it was made for.
            policies = make_partners(recipe.partners, self._partners, view.env.batch, recipe.task)
            view._partners = Partners(view.env, policies)
        self.model = stock_model(recipe, self.env, self._example, self.role, n_steps=self.budget.round_steps)
        self.env.reset()
        for number, view in enumerate(self.views):  # staggered, for the reason that `Collector` gives
            for _ in range(number % self.budget.groups * view.max_cycles // self.budget.groups):
                view.step({}) if view.agents else view.reset()
            if not view.agents:
                view.reset()

    def collect(self) -> None:
        recipe, model, progress = self.recipe, self.model, self.steps / self.total_steps
        self._results: dict[str, list[float]] = defaultdict(list)
        self._parameters = follow(
            recipe.whole_curriculum(), [view.env.batch for view in self.views], progress
        )
        for number, view in enumerate(self.views):  # so that a resumed run repeats
            seed = recipe.seed << 48 | self.steps + number << 4
            view.env.np_random = np.random.default_rng(seed)
            view._partners.batched.seed(seed)
        model.lr_schedule = ConstantSchedule(recipe.lr * recipe.lr_share(progress))
        model.ent_coef = recipe.beta_entropy * recipe.entropy_share(progress)
        model._last_obs, model._last_episode_starts = self.env.observe(), np.zeros(model.n_envs, bool)
        with drawing_from(self._generator):
            model.learn(
                model.n_steps * model.n_envs, self._on_step, log_interval=None, reset_num_timesteps=False
            )

    def update(self) -> dict[str, float]:
        logged = {
            name.removeprefix("train/"): value for name, value in self.model.logger.name_to_value.items()
        }
        losses = {f"{name}/{self.role}": float(logged[name]) for name in logged if name != "n_updates"}
        return (
            {name: float(np.mean(values)) for name, values in self._results.items()}
            | losses
            | self._parameters
        )

    def state(self) -> dict[str, np.ndarray]:
        env, scale, network = self.env, self.env.ret_rms, self.model.policy
        play = {"counts": [self.steps, self.episodes], "scale": [scale.mean, scale.var, scale.count]}
        play |= {"discounted": env.returns, "returns": env.unwrapped._returns}
        parts = {
            f"roles/{self.role}/weights": network.state_dict(),
            f"roles/{self.role}/adam": moments(network.optimizer),
            "play": {name: np.array(value) for name, value in play.items()}
            | {"random": self._generator.get_state()},
            **{f"worlds/{number}": view.env.batch.snapshot() for number, view in enumerate(self.views)},
        }
        return arrays(nest(parts)) | self._partners

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        env, scale, network, play = self.env, self.env.ret_rms, self.model.policy, section(state, "play")
        network.load_state_dict(tensors(section(state, f"roles/{self.role}/weights"), "cpu"))
        load_moments(network.optimizer, section(state, f"roles/{self.role}/adam"))
        (self.steps, self.episodes), (scale.mean, scale.var, scale.count) = (
            play["counts"].tolist(),
            play["scale"],
        )
        env.returns[:], env.unwrapped._returns[:] = play["discounted"], play["returns"]
        self._generator.set_state(torch.tensor(play["random"]))
        for number, view in enumerate(self.views):
            view.env.batch.restore(section(state, f"worlds/{number}"))

    def _on_step(self, variables: dict[str, Any], _: Any) -> bool:
        self.steps, infos = self.steps + len(self.views), variables["infos"]
        for row in np.flatnonzero(variables["dones"]):
            if "episode" in infos[row]:  # which an empty slot has not
                self._results[f"reward/{self.role}"].append(infos[row]["episode"]["r"])
            if "episode_metrics" in infos[row] and row % self._example.n_slots(self.role) == 0:
                self.episodes += 1
                for name, value in infos[row]["episode_metrics"].items():
                    if name.startswith(HEADLINES):
                        self._results[name].append(value)
        return True
