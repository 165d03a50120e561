"""A Stable-Baselines3 VecEnv straight over a Batch."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from econ_baselines.sb3.rows import as_rows, ended_rows, split_mask
from econ_envs import Batch
from econ_envs.core.settings import unknown


@runtime_checkable
class Trained(Protocol):
    """What the VecEnv needs of a trained `Policy`."""

    def act(self, observations: Mapping[str, Any]) -> dict[str, np.ndarray]: ...

    def reset(self, worlds: np.ndarray | None = None) -> None: ...


class BatchVecEnv(VecEnv):
    """One SB3 env for each slot of `role` in each world, for PPO and MaskablePPO.

    `policies` maps other roles to a trained `Policy`, or to a function from the role's batched observation
    to its actions. Roles without one do nothing. A row is done once for each agent: when it leaves or its
    world ends. While a slot is empty, its row has zeros and can only do nothing. With `bootstrap`, SB3 is
    told to value what would have followed the time limit; otherwise the limit is the economy's end.
    """

    render_mode = None

    def __init__(
        self,
        batch: Batch,
        role: str | None = None,
        policies: Mapping[str, Trained | Callable[[Any], Any]] | None = None,
        *,
        bootstrap: bool = False,
    ) -> None:
        self.batch, self.bootstrap = batch, bootstrap
        self.role = batch.roles[0] if role is None else role
        self.policies = dict(policies or {})
        for name in (self.role, *self.policies):
            if name not in batch.roles:
                raise ValueError(unknown("role", name, batch.roles))
        if self.role in self.policies:
            raise ValueError(f"the role {self.role!r} is the learner's, so it cannot have a policy too")
        self._slots = batch.n_slots(self.role)
        self._observations: Mapping[str, Any] = {}
        space = _without_mask(batch.observation_space(self.role))
        super().__init__(batch.n_worlds * self._slots, space, batch.action_space(self.role))

    def reset(self) -> Any:
        self._restart(seed=self._seeds[0])
        self._reset_seeds()
        self._reset_options()
        return self._observe()

    def step_async(self, actions: np.ndarray) -> None:
        if not self._observations:
            raise ValueError("call reset before step")
        actions, shape = np.asarray(actions), self.action_space.shape or ()
        if actions.shape != (self.num_envs, *shape):
            raise ValueError(f"the actions have shape {actions.shape}, not {(self.num_envs, *shape)}")
        self._actions = {self.role: actions.reshape(self.batch.n_worlds, self._slots, *shape)}

    def step_wait(self) -> VecEnvStepReturn:
        for role, policy in self.policies.items():
            seen = self._observations[role]
            self._actions[role] = (
                policy.act({role: seen})[role] if isinstance(policy, Trained) else policy(seen)
            )
        self._observations, rewards, done = self.batch.step(self._actions)
        reward = as_rows(rewards[self.role]).numpy().astype(np.float32)
        ended = ended_rows(self.batch, self.role, done)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if ended.any():
            self._describe_endings(np.flatnonzero(ended), done, infos)
        if done.any():
            self._restart(worlds=done)
        return self._observe(), reward, ended, infos

    def action_masks(self) -> np.ndarray:
        """Which actions are legal, as (envs, actions). The no-op always is."""
        if not self._observations:
            raise ValueError("call reset before asking for masks")
        return as_rows(self._observations[self.role]["action_mask"]).numpy() != 0

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r} for single rows: use `env.batch.set`")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        if method_name != "action_masks":
            raise AttributeError(f"rows have no method {method_name!r}: use `env.batch`")
        masks = self.action_masks()
        return masks if indices is None else masks[list(self._get_indices(indices))]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """The batch is the caller's."""

    def _restart(self, seed: int | None = None, worlds: np.ndarray | None = None) -> None:
        self._observations = self.batch.reset(seed=seed, worlds=worlds)
        for policy in self.policies.values():
            if isinstance(policy, Trained):
                policy.reset(worlds)

    def _observe(self) -> Any:
        """Copies, because SB3 stores an observation only after the next step."""
        tensors, _ = split_mask(self._observations[self.role])
        arrays = {name: tensor.numpy().copy(order="K") for name, tensor in tensors.items()}
        return arrays if len(arrays) > 1 else arrays["flat"]

    def _describe_endings(self, rows: np.ndarray, done: np.ndarray, infos: list[dict[str, Any]]) -> None:
        last, left = self._observe(), self.batch.left[self.role].ravel()
        metrics = self.batch.metrics() if done.any() else {}
        results = {world: {k: v[world].item() for k, v in metrics.items()} for world in np.flatnonzero(done)}
        for row in rows:
            world, info = row // self._slots, infos[row]
            info["terminal_observation"] = (
                {k: v[row] for k, v in last.items()} if isinstance(last, dict) else last[row]
            )
            info["TimeLimit.truncated"] = bool(
                self.bootstrap and self.batch.truncated[world] and not left[row]
            )
            if done[world]:
                info["episode_metrics"] = results[world]


def _without_mask(space: spaces.Dict) -> spaces.Space:
    """A Box for a lone vector. Maps stay bytes, but below 255, or SB3 would take them for photographs."""
    boxes: dict[str, Any] = {name: box for name, box in space.items() if name != "action_mask"}
    for name, box in boxes.items():
        if box.dtype == np.uint8:
            boxes[name] = spaces.Box(box.low, np.minimum(box.high, 254), dtype=np.uint8)
    return spaces.Dict(boxes) if len(boxes) > 1 else boxes["flat"]
