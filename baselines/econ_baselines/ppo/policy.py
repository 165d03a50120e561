"""The policies that PPO trains. Those with plain networks, as all that are shipped, play without torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from econ_baselines.networks.actor import Actor, Distribution, Uniforms, head_sizes
from econ_baselines.networks.policy import NetworkPolicy
from econ_baselines.rollout.observations import WAGE
from econ_envs import Batch


class PPOPolicy(NetworkPolicy):
    """A policy that PPO has trained, as `load_policy` returns it. It samples legal actions.

    It plays in NumPy, without torch, unless it has maps, stacked frames, a memory or several `peaks`, or
    plays workers in the one-step economy. A seed gives the same actions with and without torch. It is also
    `econ_baselines.sb3.Policy`.
    """

    def __init__(self, recipe: Any, state: Mapping[str, np.ndarray]) -> None:
        super().__init__(recipe, state)
        self._sizes = {role: head_sizes(self._example.action_space(role)) for role in self._shapes}
        self._uniforms, self._actors = Uniforms(0), {}
        for name, (role, _) in self.groups.items():
            if self._is_plain(role):
                inputs, outputs = self._shapes[role]["flat"][0] * recipe.stack_size, sum(self._sizes[role])
                curves = self._sizes[role] if recipe.for_role(role).ordered_actions else ()
                self._actors[name] = Actor(self._weights[name], [inputs, *recipe.hidden, outputs], curves)

    def seed(self, seed: int) -> None:
        super().seed(seed)
        self._uniforms = Uniforms(np.random.SeedSequence(seed).generate_state(1).item())

    def sb3_model(self, role: str | None = None) -> Any:
        """Return a Stable-Baselines3 model with the policy's weights, for `predict` and `save`.

        The model takes the observations of a `BatchVecEnv`, inside `VecFrameStack(env, stack_size, "first")`
        if frames are stacked. Pass `action_masks` to its `predict`. `MaskablePPO.load` opens its file.

        Args:
            role: A role or, with `share_policy=False`, a slot such as "worker_0". The default is the first.

        Raises:
            ValueError: If that role did not learn, or the policy is recurrent or has a central critic.
        """
        if self.recipe.recurrent or self.recipe.central_critic:
            raise ValueError(
                "MaskablePPO has no place for a memory or a central critic: use the policy's act"
            )
        return super().sb3_model(role)

    @staticmethod
    def _make_model(recipe: Any, batch: Batch, role: str) -> Any:
        from econ_baselines.ppo.model import make_model

        return make_model(recipe, batch, role)

    def _is_plain(self, role: str) -> bool:
        """Whether the role's network is an `Actor`: no maps, waves of the wage, memory or several peaks."""
        has_waves = any(field.name == WAGE for field in self._example.fields(role))
        own = self.recipe.for_role(role)
        is_mixture = own.ordered_actions and own.peaks > 1
        return not ("map" in self._shapes[role] or has_waves or self.recipe.recurrent or is_mixture)

    def _needs_torch(self) -> bool:
        return self.recipe.stack_size > 1 or not all(map(self._is_plain, self._shapes))

    def _choose(self, name: str, viewer: str, rows: dict[str, np.ndarray]) -> np.ndarray:
        role, mask = self.groups[name].role, rows["action_mask"]
        logits, sizes = self._logits(name, viewer, rows), self._sizes[role]
        if logits is None:
            return np.zeros((len(mask), len(sizes)), np.int64)
        # Each policy draws from the same end of (0, 1] as it did in training.
        is_free = not self.recipe.for_role(role).ordered_actions
        rising = bool(self.recipe.fused) and name in self._actors and len(sizes) == 1 and is_free
        return self._draw(role, Distribution(logits, mask, sizes, rising))

    def _draw(self, role: str, distribution: Distribution) -> np.ndarray:
        return distribution.sample(self._uniforms)

    def _logits(self, name: str, viewer: str, rows: dict[str, np.ndarray]) -> np.ndarray | None:
        """Return logits of shape (choices, rows), or None if no row has a choice."""
        if name not in self._actors:
            return self._logits_in_torch(name, viewer, rows)
        flat, mask = rows["flat"], rows["action_mask"]
        if self.recipe.stack_size > 1:
            flat = self._tensors(name, viewer, rows)[0]["flat"].numpy()
        heads = len(self._sizes[self.groups[name].role])
        deciding = np.count_nonzero(mask) > heads * len(mask) or (mask.sum(axis=1) > heads).any()
        return self._actors[name].logits(flat) if deciding else None

    def _logits_in_torch(self, name: str, viewer: str, rows: dict[str, np.ndarray]) -> np.ndarray | None:
        import torch

        model, (observation, mask) = self.models[name], self._tensors(name, viewer, rows)
        network = model.policy
        if not len(stepping := network.stepping(observation, mask, model.every_step)):
            return None
        with torch.no_grad():
            inputs = observation | network.features_extractor.prepare(observation)
            distribution, _, memory = network.unroll(inputs, mask)
        if network.memory_size:
            observation["memory"][stepping] = memory[stepping]
        return distribution.logits.numpy().T.copy()


class TwoLevelPolicy(PPOPolicy):
    """The policy of `two_level`. A role with `ordered_actions` takes its likeliest action."""

    score_name = "welfare"

    def _draw(self, role: str, distribution: Distribution) -> np.ndarray:
        if not self.recipe.for_role(role).ordered_actions:
            return super()._draw(role, distribution)
        return distribution.mode(self._uniforms)
