"""Training speed: `econ train ppo` against stock MaskablePPO, against its variants, and on two threads."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

import torch
from sb3_contrib import MaskablePPO

from econ_baselines.bench.timing import Workload, against_processes, take_turns
from econ_baselines.ppo.learner import PPOLearner
from econ_baselines.ppo.recipe import PPORecipe
from econ_baselines.recipes import load_recipe
from econ_baselines.sb3 import reference
from econ_baselines.sb3.vec_env import BatchVecEnv
from econ_envs import make_batch

_ROUNDS = 4  # in one turn
# One phase that never ends, so that all rounds are alike. gain_process.py has the same.
_WORK = {"total_steps": 10**12, "n_worlds": 512, "n_steps": 16, "batch_size": 4096}
_VARIANTS: dict[str, dict[str, Any]] = {
    "plain": {},
    "unshared": {"share_policy": False},
    "mappo": {"central_critic": True},
    "recurrent": {"recurrent": True},
    "through_torch": {"fused": False},
}


def training_speed(seconds: float) -> dict[str, float]:
    """Samples per CPU-second of `ppo` on one thread: "ours", "stock" and their "ratio".

    "stock" is given our very network. "stock_unshared" has SB3's own, with layers of the same widths
    for each of actor and critic. They take turns, round by round, so that all meet the same load.
    Each rate is that of the median round, as a pause to collect garbage may fall on any.
    """
    threads = torch.get_num_threads()
    try:
        return _race(seconds)
    finally:
        torch.set_num_threads(threads)


def _race(seconds: float) -> dict[str, float]:
    recipe = load_recipe("ppo", settings=_WORK)
    assert isinstance(recipe, PPORecipe)
    learner, stock, unshared = PPOLearner(recipe), stock_model(recipe), stock_model(recipe, shared=False)
    samples = recipe.n_steps * stock.n_envs

    def our_round() -> None:
        learner.collect()
        learner.update()

    rounds: dict[str, Callable[[], object]] = {
        "ours": our_round,
        "stock": lambda: stock.learn(samples, reset_num_timesteps=False),
        "stock_unshared": lambda: unshared.learn(samples, reset_num_timesteps=False),
    }
    for warm_up in rounds.values():
        warm_up()
    times: dict[str, list[float]] = {name: [] for name in rounds}
    while not times["ours"] or sum(map(sum, times.values())) < seconds:
        for name, play in rounds.items():
            times[name].append(_time(play))
    rates = {name: samples / median(taken) for name, taken in times.items()}
    return rates | {
        "ratio": rates["ours"] / rates["stock"],
        "ratio_unshared": rates["ours"] / rates["stock_unshared"],
    }


def variant_speeds(seconds: float) -> dict[str, float]:
    """Samples per CPU-second of each variant of PPO, on one thread."""
    workloads = {name: _training(time.process_time, **settings) for name, settings in _VARIANTS.items()}
    rates = take_turns(workloads, seconds)
    return rates | {f"{name}_over_plain": rates[name] / rates["plain"] for name in rates if name != "plain"}


def thread_speeds(seconds: float) -> dict[str, float]:
    """Samples per second of one run on one thread, of one on two, and of two runs in two processes."""
    workloads = {name: _training(threads=n) for n, name in ((1, "one_thread"), (2, "two_threads"))}
    return against_processes(workloads, _training, seconds)


def _training(clock: Callable[[], float] = time.perf_counter, **settings: Any) -> Workload:
    learner = load_recipe("ppo", settings=_WORK | settings).make_learner()
    assert isinstance(learner, PPOLearner)

    def run() -> float:
        before, start = learner.steps, clock()
        for _ in range(_ROUNDS):
            learner.collect()
            learner.update()
        return (learner.steps - before) * learner.batch.n_slots("worker") / (clock() - start)

    return run


def stock_model(recipe: PPORecipe, *, shared: bool = True) -> MaskablePPO:
    """MaskablePPO as it comes, with the recipe's layers, batch and epochs."""
    batch = make_batch(recipe.scenario, n_worlds=recipe.n_worlds, seed=recipe.seed, **recipe.env)
    env = BatchVecEnv(batch)
    own = (
        {} if shared else {"policy_kwargs": {"net_arch": list(recipe.hidden), "activation_fn": torch.nn.ReLU}}
    )
    return reference.stock_model(recipe, env, batch, env.role, seed=recipe.seed, **own)


def _time(play: Callable[[], object]) -> float:
    start = time.process_time()
    play()
    return time.process_time() - start
