"""A Stable-Baselines3 VecEnv straight over a Batch."""

import time
import warnings
from abc import abstractmethod
from collections.abc import Callable, Mapping
from itertools import compress
from types import SimpleNamespace
from typing import Any, Protocol, runtime_checkable

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv, VecFrameStack
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from econ_baselines.rollout.collector import AgentGroup, Collector, Step
from econ_envs import Batch, Policy, render
from econ_envs.adapters._attributes import get_attribute, has_attribute, set_attribute
from econ_envs.core.settings import unknown


@runtime_checkable
class Trained(Policy, Protocol):
    """A policy with a memory to clear."""

    def reset(self, worlds: np.ndarray | None = None) -> None: ...


class SlotVecEnv(VecEnv):
    """A VecEnv whose envs are the slots of a role, with the masks that MaskablePPO asks for.

    A row is done when its agent leaves, and when its world ends, even if it is empty: SB3's evaluation waits
    for every row. Only an agent's last info has "episode", with its return and the steps that it was there.
    """

    render_mode: str | None = None

    def __init__(
        self,
        num_envs: int,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        has_arrivals: bool = False,
    ) -> None:
        super().__init__(num_envs, observation_space, action_space)
        self.metadata: dict[str, Any] = self.metadata | {"render_fps": 10}
        self._has_arrivals, self._began = has_arrivals, time.time()
        self._returns, self._lengths = np.zeros(num_envs, np.float32), np.zeros(num_envs, np.int32)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return an attribute of this VecEnv, or else a parameter or a setting of each row's world."""
        rows = list(self._get_indices(indices))
        if hasattr(self, attr_name) or not has_attribute((worlds := self._worlds())[0][0], attr_name):
            return [getattr(self, attr_name)] * len(rows)
        own = (worlds[row * len(worlds) // self.num_envs] for row in rows)
        return [get_attribute(batch, attr_name, world) for batch, world in own]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set a parameter, such as `tax_rates`, or `max_cycles`. `indices` must cover whole worlds."""
        worlds = self._worlds()
        rows = np.zeros((len(worlds), self.num_envs // len(worlds)), bool)
        rows.flat[list(self._get_indices(indices))] = True
        if (rows.any(axis=1) != rows.all(axis=1)).any():
            raise ValueError(f"indices must be all of a world's {rows.shape[1]} rows, or none of them")
        chosen: dict[Batch, list[int]] = {}
        for batch, world in compress(worlds, rows[:, 0]):
            chosen.setdefault(batch, []).append(world)
        for batch, own in chosen.items():
            set_attribute(batch, attr_name, value, own)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        if method_name != "action_masks":
            raise AttributeError(f"rows have no method {method_name!r}, only 'action_masks'")
        masks = self.action_masks()
        return masks if indices is None else masks[list(self._get_indices(indices))]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        if wrapper_class is Monitor and self._has_arrivals:  # which both of these ask when they start
            warnings.warn(
                "VecMonitor and evaluate_policy count an empty slot as an episode with a return of 0: "
                'without VecMonitor, info["episode"] has the agents\' episodes alone',
                stacklevel=3,
            )
        return [False for _ in self._get_indices(indices)]

    @abstractmethod
    def action_masks(self) -> np.ndarray:
        """Return the legal actions, as bools of shape (envs, actions). The no-op is always legal."""

    def _worlds(self) -> list[tuple[Batch, int]]:
        """The batch and the index of each world, in the order of the rows."""
        raise AttributeError("the worlds are out of this VecEnv's reach")

    def _monitor(self, played: Any, rewards: Any, dones: np.ndarray, infos: list[dict[str, Any]]) -> None:
        """What SB3's `Monitor` does, for the rows that held an agent when the step began."""
        self._returns += rewards
        self._lengths += played
        for row in np.flatnonzero(dones):
            if length := int(self._lengths[row]):
                seconds = round(time.time() - self._began, 6)
                infos[row]["episode"] = {"r": self._returns[row], "l": length, "t": seconds}
            self._returns[row] = self._lengths[row] = 0


class BatchVecEnv(SlotVecEnv):
    """A Stable-Baselines3 `VecEnv` that steps a whole `Batch` in one call, for PPO and MaskablePPO.

    It has one environment, or row, for each slot of `role` in each world. Observations are new arrays without
    the action mask: a Box for `MlpPolicy` or, with maps, a Dict for `MultiInputPolicy`. A masked action is
    counted and does nothing. An empty slot observes zeros and can only do nothing.

    A row is done when its agent leaves or its world ends. Its info is empty until then, and then has
    `terminal_observation`, `TimeLimit.truncated`, `episode` if it held an agent, and `episode_metrics` if the
    world ended. Lower SB3's `n_steps`, as its default of 2048 takes gigabytes with thousands of rows.

    Args:
        batch: The worlds.
        role: The role that learns. The default is the first.
        policies: For other roles, a `Policy`, "random", or a function from the role's batched observation to
            its actions. Roles without one do nothing.
        bootstrap: Let SB3 bootstrap the value at the time limit, which is slow. Otherwise that is final.
        render_mode: With "rgb_array", `render()` gives a picture of the first world.

    Raises:
        ValueError: If `render_mode` is unknown, or `role` is unknown or also in `policies`.
    """

    def __init__(
        self,
        batch: Batch,
        role: str | None = None,
        policies: Mapping[str, Policy | str | Callable[[Any], Any]] | None = None,
        *,
        bootstrap: bool = False,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(unknown("render_mode", render_mode, ["rgb_array"]))
        self.batch, self.bootstrap, self.render_mode = batch, bootstrap, render_mode
        self.role = batch.roles[0] if role is None else role
        self.policies = dict(policies or {})
        if self.role not in batch.roles:
            raise ValueError(unknown("role", self.role, batch.roles))
        if self.role in self.policies:
            raise ValueError(f"the role {self.role!r} is the learner's, so it cannot have a policy too")
        partners = {name: _as_partner(name, given) for name, given in self.policies.items()}
        self._collector = Collector(batch, partners, autoreset=False)
        self._slots, self._rows = batch.n_slots(self.role), AgentGroup(self.role, slice(None)).rows
        space = _without_mask(batch.observation_space(self.role))
        super().__init__(
            batch.n_worlds * self._slots,
            space,
            batch.action_space(self.role),
            _has_arrivals(batch, self.role),
        )

    def reset(self) -> Any:
        self._collector.reset(self._seeds[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return self._observe()

    def step_async(self, actions: np.ndarray) -> None:
        if not self._collector.observations:
            raise ValueError("call reset before step")
        actions, shape = np.asarray(actions), self.action_space.shape or ()
        if actions.shape != (self.num_envs, *shape):
            raise ValueError(f"the actions have shape {actions.shape}, not {(self.num_envs, *shape)}")
        self._actions = {self.role: actions.reshape(self.batch.n_worlds, self._slots, *shape)}

    def step_wait(self) -> VecEnvStepReturn:
        played = self.batch.active[self.role].ravel()
        step = self._collector.step(self._actions)
        ended = (step.ended[self.role] | step.done[:, None]).ravel()
        rewards = step.rewards[self.role].ravel().astype(np.float32)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if ended.any():
            self._describe_endings(np.flatnonzero(ended), step, infos)
        self._monitor(played, rewards, ended, infos)
        if step.done.any():
            self._collector.reset(worlds=step.done)
        return self._observe(), rewards, ended, infos

    def action_masks(self) -> np.ndarray:
        """Return the legal actions, as bools of shape (envs, actions). The no-op is always legal."""
        if not self._collector.observations:
            raise ValueError("call reset before asking for masks")
        return self._rows(np.asarray(self._collector.observations[self.role]["action_mask"])) != 0

    def get_images(self) -> list[np.ndarray]:
        return [render.frame(self.batch)]

    def close(self) -> None:
        """Do nothing, as the batch belongs to the caller."""

    def _worlds(self) -> list[tuple[Batch, int]]:
        return [(self.batch, world) for world in range(self.batch.n_worlds)]

    def _observe(self) -> Any:
        """Copies, because SB3 stores an observation only after the next step."""
        seen = self._collector.observations[self.role]
        arrays = {name: self._rows(np.array(seen[name])) for name in seen if name != "action_mask"}
        return arrays if len(arrays) > 1 else arrays["flat"]

    def _describe_endings(self, rows: np.ndarray, step: Step, infos: list[dict[str, Any]]) -> None:
        last, active, truncated = self._observe(), self.batch.active[self.role].ravel(), self.batch.truncated
        results = {w: {k: v[w].item() for k, v in step.metrics.items()} for w in np.flatnonzero(step.done)}
        for row in rows:
            world, info = row // self._slots, infos[row]
            info["terminal_observation"] = (
                {k: v[row] for k, v in last.items()} if isinstance(last, dict) else last[row]
            )
            info["TimeLimit.truncated"] = bool(self.bootstrap and truncated[world] and active[row])
            if step.done[world]:
                info["episode_metrics"] = results[world]


def role_env(recipe: Any, batch: Batch, role: str) -> VecEnv:
    """The env from which a role's model takes its spaces."""
    env = BatchVecEnv(batch, role)
    return VecFrameStack(env, recipe.stack_size, channels_order="first") if recipe.stack_size > 1 else env


def _has_arrivals(batch: Batch, role: str) -> bool:
    return batch._roles[role].role.max_arrivals > 0


def _as_partner(role: str, given: Any) -> Any:
    if hasattr(given, "act") or not callable(given):
        return given
    return SimpleNamespace(act=lambda observations: {role: given(observations[role])})


def _without_mask(space: spaces.Dict) -> spaces.Space:
    """A Box for a lone vector. Maps stay bytes, but below 255, or SB3 would take them for photographs."""
    boxes: dict[str, Any] = {name: box for name, box in space.items() if name != "action_mask"}
    for name, box in boxes.items():
        if box.dtype == np.uint8:
            boxes[name] = spaces.Box(box.low, np.minimum(box.high, 254), dtype=np.uint8)
    return spaces.Dict(boxes) if len(boxes) > 1 else boxes["flat"]
