"""A Gymnasium vector environment over a batch."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from econ_envs import render
from econ_envs.core.batch import Batch, Observations
from econ_envs.core.policy import Policy, as_policy, reset_policy, seed_policy
from econ_envs.core.settings import unknown

Arrays = dict[str, np.ndarray]


class RoleVectorEnv(VectorEnv[Any, Any, Any]):
    """A Gymnasium vector environment with one row for each slot of a role in each world of a batch.

    `num_envs` is worlds times slots, and the rows of one world are adjacent and end together. An observation
    is a dict that includes "action_mask". `infos["active"]` says which rows hold an agent.

    Args:
        batch: A batch on the CPU.
        role: The role to control.
        others: A `Policy` for the other roles, or a function like its `act`. With None they take the no-op.
        autoreset_mode: Any of Gymnasium's three autoreset modes.
        render_mode: "rgb_array" or None.

    Raises:
        ValueError: If the batch is on a GPU, or the role or a mode is unknown.
    """

    def __init__(
        self,
        batch: Batch,
        role: str,
        others: Policy | Callable[[Observations], Mapping[str, Any]] | None = None,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
    ) -> None:
        if batch.device != "cpu":
            raise ValueError("a Gymnasium vector env returns NumPy arrays, so it needs a batch on the CPU")
        if render_mode not in (None, "rgb_array"):
            raise ValueError(unknown("render_mode", render_mode, ["rgb_array"]))
        self.batch, self.role, self.others, self.render_mode = batch, role, others, render_mode
        self._mode, self._slots = AutoresetMode(autoreset_mode), batch.n_slots(role)
        self.metadata = {"autoreset_mode": self._mode, "render_modes": ["rgb_array"], "render_fps": 10}
        self.num_envs = batch.n_worlds * self._slots
        self.single_observation_space = batch.observation_space(role)
        self.single_action_space = batch.action_space(role)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._observed: Observations = {}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        """Start new episodes.

        Args:
            seed: The seed of the batch and of `others`.
            options: `{"reset_mask": rows}`, with a bool array of shape (`num_envs`,), resets only those rows.

        Returns:
            A tuple `(observations, infos)`, whose arrays have the shape (`num_envs`, ...).

        Raises:
            ValueError: If the mask has the wrong shape, or selects only some rows of a world.
        """
        worlds = None
        if options and "reset_mask" in options:
            if np.shape(options["reset_mask"]) != (self.num_envs,):
                raise ValueError(f"reset_mask must have the shape ({self.num_envs},)")
            rows = np.reshape(options["reset_mask"], (-1, self._slots))
            if ((worlds := rows.any(axis=1)) != rows.all(axis=1)).any():
                raise ValueError("reset_mask must choose all of a world's rows, or none of them")
        self._observed = self.batch.reset(seed, worlds)
        reset_policy(self.others, None if worlds is None else np.asarray(worlds))
        if seed is not None:
            seed_policy(self.others, seed)
        super().reset(seed=seed)
        return self._rows(), self._infos()

    def step(self, actions: Any) -> tuple[Arrays, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Advance every world by one step.

        Args:
            actions: Integers of shape (`num_envs`,), or (`num_envs`, heads) for a multi-action role.

        Returns:
            A tuple `(observations, rewards, terminations, truncations,
            infos)`, whose arrays have the shape (`num_envs`, ...). When an episode ends, `infos` has
            "episode_metrics", which is inside "final_info" in same-step mode.

        Raises:
            ValueError: If the actions are outside the action space, or `reset` has not been called.
        """
        batch, shape = self.batch, self.action_space.shape or ()
        if not self._observed:
            raise ValueError("call reset() before step()")
        if np.shape(actions) != shape:
            raise ValueError(f"actions must have the shape {shape}, not {np.shape(actions)}")
        restarting = batch.done & (self._mode == AutoresetMode.NEXT_STEP)
        rewards = np.zeros(self.num_envs)
        if not restarting.all():
            ours = {self.role: np.array(actions).reshape((batch.n_worlds, self._slots, *shape[1:]))}
            self._observed, earned, _ = batch.step(
                {**(as_policy(self.others).act(self._copies()) if self.others else {}), **ours}
            )
            rewards = earned[self.role].flatten()
        done, truncated = batch.done & ~restarting, batch.truncated & ~restarting
        infos = self._ending(done) if done.any() else {}
        if (worlds := done if self._mode == AutoresetMode.SAME_STEP else restarting).any():
            self._observed = batch.reset(worlds=worlds)
            reset_policy(self.others, worlds)
        return (
            self._rows(),
            rewards,
            self._spread(done & ~truncated),
            self._spread(truncated),
            infos | self._infos(),
        )

    def render(self) -> tuple[np.ndarray, ...] | None:
        """Return an RGB frame of each row's world, or None if there is no `render_mode`."""
        if self.render_mode is None:
            return None
        frames = [render.frame(self.batch, world) for world in range(self.batch.n_worlds)]
        return tuple(frame for frame in frames for _ in range(self._slots))

    def _ending(self, done: np.ndarray) -> dict[str, Any]:
        rows = self._spread(done)
        metrics = {
            name: self._spread(values) for name, values in self.batch.metrics().items() if "/" not in name
        }
        infos = {
            "episode_metrics": metrics | {f"_{name}": rows.copy() for name in metrics},
            "_episode_metrics": rows,
        }
        if self._mode != AutoresetMode.SAME_STEP:
            return infos
        last, final = self._rows(), np.full(self.num_envs, None)
        for row in np.flatnonzero(rows):
            final[row] = {name: array[row] for name, array in last.items()}
        return {
            "final_obs": final,
            "_final_obs": rows.copy(),
            "final_info": infos,
            "_final_info": rows.copy(),
        }

    def _rows(self) -> Arrays:
        arrays = self._observed[self.role]
        return {name: array.copy().reshape(self.num_envs, *array.shape[2:]) for name, array in arrays.items()}

    def _copies(self) -> Observations:
        """For `others`, which may keep or change what it is given."""
        return {role: {name: a.copy() for name, a in seen.items()} for role, seen in self._observed.items()}

    def _infos(self) -> dict[str, Any]:
        return {"active": self.batch.active[self.role].ravel(), "_active": np.ones(self.num_envs, bool)}

    def _spread(self, per_world: np.ndarray) -> np.ndarray:
        return np.repeat(per_world, self._slots)
