"""A trained policy with a network for each group of agents. This module imports without torch."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from econ_baselines.learner import section
from econ_baselines.rollout.policy import TrainedPolicy
from econ_envs.core.settings import unknown

if TYPE_CHECKING:
    from torch import Tensor

    from econ_baselines.networks.history import History


class NetworkPolicy(TrainedPolicy):
    recipe: Any
    _make_model: Callable[..., Any]

    def __init__(self, recipe: Any, state: Mapping[str, np.ndarray]) -> None:
        super().__init__(recipe, state, recipe.share_policy)
        self._weights = {
            name: {key: np.array(array) for key, array in section(state, f"roles/{name}/weights").items()}
            for name in self.groups
        }
        self._histories: dict[str, History] = {}  # by viewer
        if self._needs_torch():
            self.models  # noqa: B018 (now, so that what is amiss shows on loading)

    @cached_property
    def models(self) -> dict[str, Any]:
        """The SB3 model of each role or slot. Once they exist, the policy uses their weights."""
        models = {
            name: self._make_model(self.recipe, self._example, g.role) for name, g in self.groups.items()
        }
        for name, model in models.items():
            model.policy.load_weights(self._weights[name])
            self._weights[name] |= {
                key: each.detach().numpy() for key, each in model.policy.weights().items()
            }
        return models

    def reset(self, worlds: np.ndarray | None = None) -> None:
        super().reset(worlds)
        if worlds is None:
            self._histories.clear()
        for name in self.groups.keys() & self._histories.keys():
            for stack in self._histories[name].stacks.values():
                stack.view(len(worlds), -1)[worlds] = 0  # type: ignore[arg-type]

    def sb3_model(self, role: str | None = None) -> Any:
        """The SB3 model of a role, or of a slot such as `worker_0`. By default, the first."""
        if (role := next(iter(self.groups)) if role is None else role) not in self.groups:
            raise ValueError(f"the policy was not trained for it: {unknown('role', role, self.groups)}")
        return self.models[role]

    def _needs_torch(self) -> bool:
        return True

    def _tensors(
        self, name: str, viewer: str, rows: Mapping[str, np.ndarray]
    ) -> tuple[dict[str, "Tensor"], "Tensor"]:
        """The observation with the viewer's history, and the mask."""
        import torch

        from econ_baselines.networks.history import History

        seen = {key: torch.as_tensor(array) for key, array in rows.items()}
        mask, history = (
            seen.pop("action_mask"),
            self._histories.setdefault(viewer, History(self.recipe.stack_size)),
        )
        return history.push(seen, self.models[name].policy.memory_size), mask
