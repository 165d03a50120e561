"""`econ play`."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

import econ_baselines
import econ_envs
from econ_baselines.commands import options
from econ_baselines.recipes.resolve import import_modules
from econ_baselines.runs.s3 import is_s3
from econ_envs import render
from econ_envs.core.settings import unknown


def play(
    run: Annotated[
        str, Argument(help="A trained run, or the name of a scenario to play at random.")
    ] = "gather_trade_build_v0",
    out: Annotated[Path, Option(metavar="FILE", help="The GIF to write.")] = Path("economy.gif"),
    settings: options.Settings = None,
    seed: Annotated[int, Option(min=0, help="The episode's seed.")] = 0,
    frames: Annotated[int, Option(min=1, max=2000, help="The most frames to show after the first.")] = 200,
    fps: Annotated[int, Option(min=1, max=50, help="Frames a second.")] = 10,
    checkpoint: options.Checkpoint = "best",
    imports: options.Imports = None,
    s3_endpoint: options.Endpoint = None,
) -> None:
    """Write a GIF of one episode."""
    if out.suffix.lower() != ".gif":
        raise ValueError(f"--out {out}: should be the name of a .gif file")
    if is_s3(run) or Path(run).expanduser().exists():
        policy = econ_baselines.load_policy(run, checkpoint, options.s3_options(endpoint=s3_endpoint))
        env = options.changed_env(policy.recipe.scenario, policy.recipe.env, settings, type(policy.recipe))
        batch = policy.make_batch(1, seed, **env)
        policy.seed(seed)
        pictures = _episode(batch, policy.act, frames)
    elif ":" in run or run in econ_envs.scenarios_available():
        import_modules({"scenario": run})
        batch = econ_envs.make_batch(run, n_worlds=1, seed=seed, **options.changed_env(run, {}, settings))
        pictures = _episode(batch, lambda observations: batch.sample_actions(), frames)
    else:
        raise ValueError(
            f"there is no run at {run}; {unknown('scenario', run, econ_envs.scenarios_available())}"
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    render.save_gif(pictures, out, fps=fps)
    print(f"Wrote {out}")


def _episode(batch: econ_envs.Batch, act: Callable[[Any], Any], frames: int) -> Iterator[np.ndarray]:
    observations, stride = batch.reset(), math.ceil(batch.max_cycles / frames)
    yield render.frame(batch)
    for step in range(1, batch.max_cycles + 1):
        observations, _, done = batch.step(act(observations))
        if done[0] or step % stride == 0:
            yield render.frame(batch)
        if done[0]:
            return
