"""The reference chain: PettingZoo -> SuperSuit -> Stable-Baselines3, for one role of any scenario.

    python baselines/supersuit_ppo.py --settings "{tax: none, utility: {labor_cost: 0.05}}"
    python baselines/supersuit_ppo.py --scenario commons_v0 --no-masks --out models/commons

It is made of stock parts, to be copied and changed. `econ train ppo` is many times faster.
"""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
import typer
from gymnasium.spaces import Dict
from ruamel.yaml import YAML, YAMLError
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecMonitor, VecNormalize
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

import econ_envs
from econ_envs.adapters import RoleView

try:
    import supersuit
except ModuleNotFoundError as error:  # The extra `train` has it only where it installs from wheels.
    raise ModuleNotFoundError("this needs SuperSuit: with a C compiler, pip install supersuit") from error


class MaskedVecEnv(VecEnv):
    """SuperSuit's vector env as SB3 needs it. SuperSuit's own wrapper has no seeds and no masks."""

    render_mode = None

    def __init__(self, venv: Any) -> None:
        self.venv = venv
        space = venv.observation_space
        space = space["observation"] if isinstance(space, Dict) else space
        super().__init__(venv.num_envs, space, venv.action_space)

    def reset(self) -> np.ndarray:
        # Copy i gets seed + i, so without scrambling, runs with seeds 0 and 1 would share worlds.
        seed = self._seeds[0]
        scrambled = None if seed is None else np.random.SeedSequence(seed).generate_state(1).item()
        self._reset_seeds()
        return self._keep_masks(*self.venv.reset(seed=scrambled))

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
        return self._keep_masks(observations, infos), rewards, dones, infos

    def action_masks(self) -> np.ndarray:
        return self.masks

    def _keep_masks(self, observations: Any, infos: list[dict[str, Any]]) -> np.ndarray:
        """Takes the masks from where the observation mode has them. Several heads have a tuple of masks."""
        if isinstance(observations, dict):
            masks, observations = observations["action_mask"], observations["observation"]
            self.masks = np.hstack(masks) if isinstance(masks, tuple) else masks
        else:
            masks = [info["action_mask"] for info in infos]
            self.masks = np.array([np.hstack(mask) if isinstance(mask, tuple) else mask for mask in masks])
        return observations

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        return getattr(self, method_name)(*args, **kwargs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"SuperSuit's copies cannot be given {attr_name!r}")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self.venv.close()


def make_env(scenario: str, role: str | None, copies: int, cpus: int, settings: dict[str, Any]) -> VecEnv:
    """SuperSuit needs equal agents who stay: so one role, by slots. The other roles play at random."""
    env = econ_envs.parallel_env(scenario, **{"observation": "compact"} | settings)
    if env.batch.settings.observation == "structured":
        raise ValueError('this script needs the observation "compact" or "flat"')
    role = role or env.batch.roles[0]
    view = RoleView(
        env, role, {other: "random" for other in env.batch.roles if other != role}, fixed_slots=True
    )
    # The copies are pickled clones. Nothing has been reset yet, so they share no random stream.
    venv = supersuit.pettingzoo_env_to_vec_env_v1(view)
    venv = supersuit.concat_vec_envs_v1(venv, copies, num_cpus=cpus, base_class="gymnasium")
    return VecMonitor(MaskedVecEnv(venv))


def play(model: PPO | MaskablePPO, env: VecNormalize, seed: int) -> dict[str, float]:
    """The mean reward of a slot, and the economy's figures, over one episode in each copy."""
    env.seed(seed)
    observations: Any = env.reset()
    results: dict[int, dict[str, float]] = {}
    totals = np.zeros(env.num_envs)
    while len(results) < env.num_envs:
        masks: Any = (
            {"action_masks": env.env_method("action_masks")} if isinstance(model, MaskablePPO) else {}
        )
        observations, _, _, infos = env.step(model.predict(observations, **masks)[0])
        totals += env.get_original_reward()
        for row, info in enumerate(infos):
            if "episode_metrics" in info and row not in results:
                results[row] = {"reward": totals[row]} | info["episode_metrics"]
    names = [name for name in ("reward", "productivity", "equality", "mean_utility") if name in results[0]]
    return {name: float(np.mean([result[name] for result in results.values()])) for name in names}


def train(
    scenario: str = "gather_trade_build_v0",
    role: Annotated[str | None, typer.Option(help="By default, the first.")] = None,
    settings: Annotated[str, typer.Option(help="The scenario's settings, in YAML.")] = "{}",
    masks: Annotated[bool, typer.Option(help="MaskablePPO, or plain PPO.")] = True,
    samples: Annotated[int, typer.Option(min=1, help="Agent-steps to train for.")] = 500_000,
    copies: Annotated[int, typer.Option(min=1, help="Copies of the economy.")] = 16,
    cpus: Annotated[int, typer.Option(min=0, help="Processes for the copies.")] = 0,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    out: Annotated[
        Path | None, typer.Option(help="A new folder for the model and its normalisation.")
    ] = None,
) -> PPO | MaskablePPO:
    """Train one policy for all agents of a role, and print its results before and after."""
    given = YAML(typ="safe").load(settings)
    if not isinstance(given, dict):
        raise ValueError(f'--settings should look like "{{tax: none}}", not {settings!r}')
    with closing(VecNormalize(make_env(scenario, role, copies, cpus, given))) as env:
        if out:
            out.mkdir(parents=True)
        algorithm = MaskablePPO if masks else PPO
        size: dict[str, Any] = {"n_steps": 32, "batch_size": 8 * env.num_envs, "n_epochs": 2}
        model = algorithm(
            "MlpPolicy", env, 2e-3, gae_lambda=0.8, ent_coef=0.1, seed=seed, device="cpu", **size
        )
        untrained = play(model, env, seed + 2**31)
        env.seed(seed)
        model.learn(samples)
        env.training = False
        print(json.dumps({"untrained": untrained, "trained": play(model, env, seed + 2**31)}, indent=2))
        if out:
            model.save(out / "model.zip")
            env.save(str(out / "normalization.pkl"))
    return model


if __name__ == "__main__":
    torch.set_num_threads(1)  # the network is small, and one thread repeats on any number of cores
    try:
        typer.run(train)
    except (ValueError, TypeError, OSError, YAMLError) as error:
        raise SystemExit(f"error: {error}") from None
