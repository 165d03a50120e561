"""The reference chain: PettingZoo -> SuperSuit -> Stable-Baselines3, for one role of any scenario.

    python baselines/supersuit_ppo.py --settings "{tax: none}" --copies 64 --samples 6400000
    python baselines/supersuit_ppo.py --scenario commons_v0 --no-masks --out models/commons

It is made of stock parts, to be copied and changed. `econ train sb3` is the same with runs and resume.
"""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
import typer
from ruamel.yaml import YAML, YAMLError
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

import econ_envs
from econ_baselines import make_vec_env
from econ_baselines.rollout.curriculum import follow, ramp
from econ_baselines.sb3.chain import MaskedVecEnv  # noqa: F401


def make_env(scenario: str, role: str | None, copies: int, cpus: int, settings: dict[str, Any]) -> VecEnv:
    """The other roles play at random."""
    roles = econ_envs.make_batch(scenario, **settings).roles
    others = {other: "random" for other in roles if other != (role or roles[0])}
    return make_vec_env(scenario, role, copies, policies=others, cpus=cpus, **settings)


def play(model: PPO | MaskablePPO, env: VecNormalize, seed: int) -> dict[str, float]:
    """The mean reward of a slot, and the economy's metrics, over one episode in each copy."""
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
    cpus: Annotated[int, typer.Option(min=0, help="Processes for the copies. Labour then has no ramp.")] = 0,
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
        batches = [] if cpus else [view.env.batch for view in env.views]

        def raise_labor_cost(*_: Any) -> bool:  # At its full cost from the start, workers learn to idle.
            if model.num_timesteps % (32 * env.num_envs) == 0:
                follow({"labor_weight": ramp(0.1, 0.6)}, batches, model.num_timesteps / samples)
            return True

        model.learn(samples, raise_labor_cost)
        follow({"labor_weight": ramp(0, 0)}, batches, 1)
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
