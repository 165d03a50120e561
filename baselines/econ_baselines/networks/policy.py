"""A trained policy with a network for each group of agents."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from econ_baselines.learner import section
from econ_baselines.networks.history import History
from econ_baselines.rollout.policy import TrainedPolicy
from econ_envs.core.settings import unknown


class NetworkPolicy(TrainedPolicy):
    recipe: Any
    _make_model: Callable[..., Any]

    def __init__(self, recipe: Any, state: Mapping[str, np.ndarray]) -> None:
        super().__init__(recipe, state, recipe.share_policy)
        self.models = {
            name: self._make_model(recipe, self._example, g.role) for name, g in self.groups.items()
        }
        for name, model in self.models.items():
            model.policy.load_weights(section(state, f"roles/{name}/weights"))
        self._generator = torch.Generator().manual_seed(0)
        self._histories: dict[str, History] = defaultdict(lambda: History(recipe.stack_size))  # by viewer

    def seed(self, seed: int) -> None:
        super().seed(seed)
        self._generator.manual_seed(np.random.SeedSequence(seed).generate_state(1).item())

    def reset(self, worlds: np.ndarray | None = None) -> None:
        super().reset(worlds)
        if worlds is None:
            self._histories.clear()
        for name in self.groups.keys() & self._histories.keys():
            for stack in self._histories[name].stacks.values():
                stack.view(len(worlds), -1)[worlds] = 0  # type: ignore[arg-type]

    def sb3_model(self, role: str | None = None) -> Any:
        """The SB3 model of a role, or of a slot such as `worker_0`. By default, the first."""
        if (role := next(iter(self.models)) if role is None else role) not in self.models:
            raise ValueError(f"the policy was not trained for it: {unknown('role', role, self.models)}")
        return self.models[role]

    @torch.no_grad()
    def _choose(self, name: str, viewer: str, rows: dict[str, np.ndarray]) -> np.ndarray:
        seen = {key: torch.as_tensor(array) for key, array in rows.items()}
        mask, network = seen.pop("action_mask"), self.models[name].policy
        return self._pick(name, self._histories[viewer].push(seen, network.memory_size), mask).numpy()

    @abstractmethod
    def _pick(self, name: str, observation: dict[str, Tensor], mask: Tensor) -> Tensor:
        """Actions, as (rows, heads)."""
