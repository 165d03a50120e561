"""The reference chain: PettingZoo -> SuperSuit -> a VecEnv of Stable-Baselines3."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Dict
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from econ_baselines.sb3.vec_env import SlotVecEnv, _has_arrivals
from econ_envs import Batch, parallel_env
from econ_envs.adapters import RoleView
from econ_envs.core.arguments import whole_number


def make_vec_env(
    scenario: str,
    role: str | None = None,
    n_envs: int = 8,
    seed: int | None = None,
    *,
    policies: Mapping[str, Any] | None = None,
    cpus: int = 0,
    **settings: Any,
) -> VecEnv:
    """Make a Stable-Baselines3 `VecEnv` for one role, through PettingZoo and SuperSuit.

    It works with PPO, and has the `action_masks()` that MaskablePPO needs.

    Args:
        scenario: The scenario's name.
        role: The role that learns. The default is the first.
        n_envs: The number of copies of the economy.
        seed: The seed of the next reset. Copies never share a random stream, even for adjacent seeds.
        policies: A policy or "random" for other roles. Roles without one do nothing.
        cpus: The number of other processes that run the copies, or 0 to run them in this one.
        **settings: The scenario's settings. `observation` is "compact" by default, and may be "flat". With
            `render_mode="rgb_array"`, `render()` gives a picture of the first copy.

    Returns:
        A `VecEnv` with `n_envs * slots` environments, one for each slot of the role in each copy.
        Observations have the shape (environments, features). It is wrapped in a `VecMonitor` unless the role
        has arrivals, as the monitor would count empty slots as episodes.

    Raises:
        ValueError: If the observation is "structured", or `role` is unknown or also in `policies`.
        ModuleNotFoundError: If SuperSuit is not installed.
    """
    try:
        import supersuit
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{error}: pip install supersuit, which may need a C compiler") from None
    env = parallel_env(scenario, **{"observation": "compact"} | settings)
    if env.batch.settings.observation == "structured":
        raise ValueError('the SuperSuit chain needs the observation "compact" or "flat"')
    if (role := role or env.batch.roles[0]) in (policies or {}):
        raise ValueError(f"the role {role!r} is the learner's, so it cannot have a policy too")
    # SuperSuit needs equal agents who stay. It pickles clones, which share no random stream before a reset.
    copies = supersuit.pettingzoo_env_to_vec_env_v1(RoleView(env, role, policies, fixed_slots=True))
    copies = supersuit.concat_vec_envs_v1(copies, whole_number("n_envs", n_envs, 1), cpus, "gymnasium")
    venv = MaskedVecEnv(copies, _has_arrivals(env.batch, role), env.render_mode)
    venv.seed(seed)
    return venv if venv._has_arrivals else VecMonitor(venv)


class MaskedVecEnv(SlotVecEnv):
    """SuperSuit's vector env as SB3 needs it. SuperSuit's own wrapper has no seeds and no masks."""

    def __init__(self, venv: Any, has_arrivals: bool = False, render_mode: str | None = None) -> None:
        self.venv, self.render_mode = venv, render_mode
        space = venv.observation_space
        space = space["observation"] if isinstance(space, Dict) else space
        super().__init__(venv.num_envs, space, venv.action_space, has_arrivals)

    @property
    def views(self) -> list[RoleView]:
        """The copies, to read or to set their `env.batch`."""
        if not hasattr(self.venv, "vec_envs"):
            raise ValueError("the copies run in other processes: leave out cpus")
        return [copy.par_env for copy in self.venv.vec_envs]

    def reset(self) -> np.ndarray:
        # Copy i gets seed + i, so without scrambling, runs with seeds 0 and 1 would share worlds.
        seed = self._seeds[0]
        scrambled = None if seed is None else np.random.SeedSequence(seed).generate_state(1).item()
        self._reset_seeds()
        self._returns[:] = self._lengths[:] = 0
        observations, infos = self.venv.reset(seed=scrambled)
        if not hasattr(self.venv, "vec_envs"):  # Each process sends a list of its rows and their infos.
            infos = [info for rows in infos for _, info in rows]
        return self._keep_masks(observations, infos)

    def observe(self) -> np.ndarray:
        """The observations, read again after the `views` were changed."""
        seen, infos = zip(*(view.observe() for view in self.views), strict=True)
        parts = [copy.concat_obs(own) for copy, own in zip(self.venv.vec_envs, seen, strict=True)]
        return self._keep_masks(self.venv.concat_obs(parts), [info for own in infos for info in own.values()])

    def step_async(self, actions: np.ndarray) -> None:
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, infos = self.venv.step_wait()
        # A slot's episode also ends when its agent leaves. Dones must be bools, or VecNormalize goes wrong.
        dones = (terminated | truncated).astype(bool) | [info["left"] for info in infos]
        for row in np.flatnonzero(dones):
            infos[row]["TimeLimit.truncated"] = bool(truncated[row] and not terminated[row])
            if isinstance(last := infos[row].get("terminal_observation"), dict):
                infos[row]["terminal_observation"] = last["observation"]
        self._monitor(self._active, rewards, dones, infos)
        return self._keep_masks(observations, infos), rewards, dones, infos

    def action_masks(self) -> np.ndarray:
        return self.masks

    def get_images(self) -> list[np.ndarray]:
        return [self.venv.render()]

    def close(self) -> None:
        self.venv.close()

    def _worlds(self) -> list[tuple[Batch, int]]:
        if not hasattr(self.venv, "vec_envs"):
            raise AttributeError("the copies run in other processes, out of reach: leave out cpus")
        return [(view.batch, 0) for view in self.views]

    def _keep_masks(self, observations: Any, infos: list[dict[str, Any]]) -> np.ndarray:
        """Takes the masks from where the observation mode has them. Several heads have a tuple of masks."""
        self._active = [info["active"] for info in infos]
        if isinstance(observations, dict):
            masks, observations = observations["action_mask"], observations["observation"]
            self.masks = np.hstack(masks) if isinstance(masks, tuple) else masks
        else:
            masks = [info["action_mask"] for info in infos]
            self.masks = np.array([np.hstack(mask) if isinstance(mask, tuple) else mask for mask in masks])
        return observations
