"""Any economy as a task of BenchMARL, and a trained experiment as a Policy. It needs `benchmarl`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from benchmarl.environments import TaskClass
from benchmarl.experiment import Experiment
from tensordict import TensorDictBase
from torchrl.data import Composite
from torchrl.envs import EnvBase, ObservationTransform, Transform

import econ_envs
from econ_baselines.torchrl import ActorPolicy, TorchRLEnv
from econ_envs import Batch, Scenario
from econ_envs.core.settings import unknown
from econ_envs.scenarios.registry import name_of

__all__ = ["BenchMARLTask", "experiment_policy"]


class BenchMARLTask(TaskClass):
    """A benchmark task, or a scenario with settings, for BenchMARL's `Experiment`. Each role is a group.

    BenchMARL takes one choice from an agent, so each head of an action is an agent (see `TorchRLEnv`). A
    centralised critic sees the global state, as `sign(x) * log(1 + |x|)`.

    Args:
        name: A benchmark task, its name, or a scenario. A benchmark task takes no other argument.
        roles: Those that learn; by default, all.
        others: For the other roles, "random" or a function from a batch to a `Policy`, such as a scenario's
            `scripted`. BenchMARL pickles it. Without it they do nothing.
        settings: The scenario's. `observation` is "compact" unless it is given.

    Raises:
        ValueError: For an unknown name, role or setting, or for observations that hold a map apart.
    """

    def __init__(
        self,
        name: str | econ_envs.Task | type[Scenario] | Scenario,
        roles: tuple[str, ...] | None = None,
        others: Callable[[Batch], Any] | str | None = None,
        **settings: Any,
    ) -> None:
        name = name.name if isinstance(name, econ_envs.Task) else name
        known = [*econ_envs.tasks_available(), *econ_envs.scenarios_available()]
        if isinstance(name, str) and ":" not in name and name not in known:
            raise ValueError(unknown("task or scenario", name, known))
        if not (others is None or others == "random" or callable(others)):
            raise TypeError(f"others must be 'random' or a function from a batch to a policy, not {others!r}")
        self._roles, self._others, self._is_task = roles, others, name in econ_envs.tasks_available()
        if not self._is_task:
            compact = {} if isinstance(name, Scenario) else {"observation": "compact"}
            self._scenario = econ_envs.scenario_settings(name, **compact | settings)
            self.name = name_of(self._scenario)
        elif roles is not None or others or settings:
            raise ValueError(f"the task {name} fixes its roles and settings: to change them, name a scenario")
        else:
            self.name, self._roles = str(name), econ_envs.task(str(name)).roles
        env = self._make_env(1, None, "cpu")
        if any("map" in env.batch.observation_space(role).spaces for role in env.group_map):
            raise ValueError("BenchMARL's models take one vector: give observation='compact' or 'flat'")
        config = {"roles": list(env.group_map), **env.batch.settings.model_dump(mode="json")}
        super().__init__(self.name, config)

    def get_env_fun(
        self, num_envs: int, continuous_actions: bool, seed: int | None, device: Any
    ) -> Callable[[], EnvBase]:
        return partial(self._make_env, num_envs, seed, device)

    def get_env_transforms(self, env: EnvBase) -> list[Transform]:
        return [_SymLog(["state"], ["state"])]

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def has_render(self, env: EnvBase) -> bool:
        return False

    def max_steps(self, env: EnvBase) -> int:
        return env.batch.max_cycles

    def group_map(self, env: EnvBase) -> dict[str, list[str]]:
        return env.group_map

    def observation_spec(self, env: EnvBase) -> Composite:
        return _of_groups(env, "observation")

    def action_mask_spec(self, env: EnvBase) -> Composite:
        return _of_groups(env, "action_mask")

    def state_spec(self, env: EnvBase) -> Composite:
        return Composite(state=env.full_observation_spec_unbatched["state"])

    def info_spec(self, env: EnvBase) -> None:
        return None

    def action_spec(self, env: EnvBase) -> Composite:
        return env.full_action_spec_unbatched

    @staticmethod
    def env_name() -> str:
        return "econ_envs"

    def _make_env(self, n_worlds: int, seed: int | None, device: Any) -> TorchRLEnv:
        if self._is_task:
            batch = econ_envs.task(self.name).make_batch(n_worlds, seed)
        else:
            batch = econ_envs.make_batch(self._scenario, n_worlds, seed=seed)
        others = self._others(batch) if callable(self._others) else self._others
        return TorchRLEnv(batch, self._roles, others, state=True, heads_as_agents=True, device=device)


def experiment_policy(experiment: Experiment, *, deterministic: bool = False) -> ActorPolicy:
    """Return the actors of a BenchMARL experiment as an `econ_envs.Policy`, which follows their training.

    Args:
        experiment: An experiment on a `BenchMARLTask`.
        deterministic: Take the most likely action, and do not sample.
    """
    return ActorPolicy(experiment.policy, experiment.test_env, deterministic=deterministic)


class _SymLog(ObservationTransform):
    """The state is not scaled, and its larger entries would saturate a network."""

    def _apply_transform(self, values: torch.Tensor) -> torch.Tensor:
        return values.sign() * values.abs().log1p()

    def _reset(self, tensordict: TensorDictBase, tensordict_reset: TensorDictBase) -> TensorDictBase:
        return self._call(tensordict_reset)


def _of_groups(env: EnvBase, key: str) -> Composite:
    specs = {group: env.full_observation_spec_unbatched[group] for group in env.group_map}
    return Composite({group: Composite({key: spec[key]}, shape=spec.shape) for group, spec in specs.items()})
