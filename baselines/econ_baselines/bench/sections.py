"""What `econ bench` measures. A rate is in environment steps a second unless its name says otherwise."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from econ_baselines.bench.rival import foundation, gain_over
from econ_baselines.bench.timing import (
    DEFAULT,
    Workload,
    against_processes,
    stepping,
    stepping_alone,
    stepping_one_env,
    take_turns,
    writing_observations,
)
from econ_envs import make_batch, scenarios_available
from econ_envs.layouts import MapLayout

Measurements = dict[str, float]
Figures = Measurements  # an alias
EPISODE = 1000
FIRST_STEP = f"""
import econ_envs
batch = econ_envs.make_batch({DEFAULT!r}, n_worlds=256, seed=0)
batch.reset()
batch.step(batch.sample_actions())
"""


@dataclass(frozen=True)
class Options:
    seconds: float
    """About how long each comparison lasts."""
    foundation_python: Path | None
    baseline: Path | None = None
    """A checkout of another version, for `gain`."""


def speed(options: Options) -> Measurements:
    """The default economy on one thread, against Foundation and against merely writing the observations."""
    batch = make_batch(DEFAULT, 256, seed=0)
    workloads = {
        "batch_256": stepping_alone(batch, EPISODE),
        "batch_256_with_sampling": stepping(batch, EPISODE),
        "parallel_env": stepping_one_env(),
        "writing_observations": writing_observations(batch, EPISODE),
    }
    with foundation(options.foundation_python) as rival:
        rates = take_turns(workloads | ({"foundation": rival} if rival else {}), options.seconds)
    metrics = rates | {"batch_256_over_writing": rates["batch_256"] / rates["writing_observations"]}
    for name in ("batch_256", "batch_256_with_sampling", "parallel_env") if rival else ():
        metrics[f"{name}_over_foundation"] = rates[name] / rates["foundation"]
    return metrics


def large_batch(options: Options) -> Measurements:
    """16,384 worlds against 256, over the same first steps of an episode."""
    small, large = (make_batch(DEFAULT, n_worlds, seed=0) for n_worlds in (256, 16_384))
    workloads = {f"batch_{batch.n_worlds}": stepping(batch, 60, with_reset=False) for batch in (small, large)}
    rates = take_turns(workloads, options.seconds)
    return rates | {
        "large_over_small": rates["batch_16384"] / rates["batch_256"],
        "state_bytes": large.state_bytes,
    }


def threads(options: Options) -> Measurements:
    """4,096 worlds on one thread, on two, and halved between two processes."""
    batches = {
        name: make_batch(DEFAULT, 4096, seed=0, threads=n)
        for n, name in ((1, "one_thread"), (2, "two_threads"))
    }
    workloads = {
        name: stepping(batch, 100, with_reset=False, wall_clock=True) for name, batch in batches.items()
    }
    return against_processes(workloads, _half, options.seconds)


def population(options: Options) -> Measurements:
    """Nanoseconds for each agent-step, with compact observations, on the default map tiled."""
    tile, workloads = MapLayout(file="open_quadrant").terrain(), {}
    for workers in (4, 40, 400, 4000):
        side = round(len(tile) * (workers / 4) ** 0.5)
        cells = np.tile(tile, (side // len(tile) + 1,) * 2)[:side, :side]
        layout = MapLayout(rows=tuple(map("".join, cells)))
        batch = make_batch(
            DEFAULT,
            max(1, 1024 // workers),
            seed=0,
            n_workers=workers,
            layout=layout,
            start="random",
            observation="compact",
        )
        workloads[str(workers)] = stepping(batch, EPISODE // 2, with_reset=False)
    rates = take_turns(workloads, options.seconds)
    times = {f"ns_with_{workers}_workers": 1e9 / rate / int(workers) for workers, rate in rates.items()}
    return times | {"slowest_over_4_workers": max(times.values()) / times["ns_with_4_workers"]}


def scenarios(options: Options) -> Measurements:
    """Agent-steps a second in 256 worlds of each scenario, counting the mobile agents present."""
    workloads, agents = {}, {}
    for name in scenarios_available():
        batch = make_batch(name, 256, seed=0)
        agents[name] = _mean_population(name)
        workloads[name] = stepping(batch, max(20, min(EPISODE, batch.max_cycles)))
    rates = {name: rate * agents[name] for name, rate in take_turns(workloads, options.seconds).items()}
    return rates | {
        f"{name}_over_default": rate / rates[DEFAULT] for name, rate in rates.items() if name != DEFAULT
    }


def generated_maps(options: Options) -> Measurements:
    """Whole episodes with their resets in 256 worlds, on each kind of generated map against the fixed one."""
    layouts = {"fixed": "open_quadrant"} | {
        kind: {"kind": kind} for kind in ("uniform", "quadrant", "multi_zone")
    }
    batches = {name: make_batch(DEFAULT, 256, seed=0, layout=layout) for name, layout in layouts.items()}
    rates = take_turns({name: stepping(batch, EPISODE) for name, batch in batches.items()}, options.seconds)
    return rates | {f"{name}_over_fixed": rates[name] / rates["fixed"] for name in rates if name != "fixed"}


def training(options: Options) -> Measurements:
    """Samples a second of `econ train ppo` and of stock MaskablePPO: same network, batch and epochs."""
    from econ_baselines.bench.training import training_speed

    return training_speed(options.seconds)


def training_variants(options: Options) -> Measurements:
    """Samples a second of PPO's variants on one thread, against the default recipe."""
    from econ_baselines.bench.training import variant_speeds

    return variant_speeds(options.seconds)


def training_threads(options: Options) -> Measurements:
    """Samples a second of `econ train ppo` on one thread, on two, and in two processes together."""
    from econ_baselines.bench.training import thread_speeds

    return thread_speeds(options.seconds)


def gain(options: Options) -> Measurements:
    """Rates on one thread, over those of the version that --baseline names."""
    if options.baseline is None:
        raise ValueError("the section gain needs --baseline, a checkout of the version to compare with")
    return gain_over(options.baseline.resolve(), options.seconds)


def evolution(options: Options) -> Measurements:
    """Updates a second of evolution strategies, at es_planner's batch size, with 1 of 4 evaluators slow."""
    from econ_baselines.bench.evolution import DEFAULT_BATCH, evolution_speed

    return evolution_speed([DEFAULT_BATCH], options.seconds)[DEFAULT_BATCH]


def _live(options: Options) -> Measurements:
    """Thirty players of `econ serve` at 5 steps a second, with the server on one core."""
    from econ_baselines.bench._live import live_speed

    return live_speed(options.seconds)


def startup(options: Options) -> Measurements:
    """Seconds from starting Python to the first step, and of `econ --help` and `econ evaluate`."""

    def seconds(compiled: str, *arguments: str) -> float:
        start, variables = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": compiled}
        subprocess.run([sys.executable, *arguments], env=variables, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    econ = "-m", "econ_baselines.cli"
    with TemporaryDirectory() as compiled:
        metrics = {name: seconds(compiled, "-c", FIRST_STEP) for name in ("cold_seconds", "cached_seconds")}
    with TemporaryDirectory() as compiled:
        metrics["help_seconds"] = seconds(compiled, *econ, "--help")
        for name in ("first_evaluate_seconds", "later_evaluate_seconds"):
            metrics[name] = seconds(compiled, *econ, "evaluate", "pretrained:free_market")
    return metrics


def cuda(options: Options) -> Measurements:
    """The GPU against one CPU thread, over whole episodes with their resets."""
    sizes = ("cuda", 512), ("cuda", 4096), ("cuda", 65_536), ("cpu", 256)
    batches = {
        f"{device}_{n_worlds}": make_batch(DEFAULT, n_worlds, seed=0, device=device)
        for device, n_worlds in sizes
    }
    workloads = {name: stepping(batch, EPISODE, wall_clock=True) for name, batch in batches.items()}
    rates = take_turns(workloads, options.seconds)
    return rates | {"cuda_over_cpu": rates["cuda_65536"] / rates["cpu_256"]}


SECTIONS: dict[str, Callable[[Options], Measurements]] = {
    section.__name__.lstrip("_"): section
    for section in (
        speed,
        large_batch,
        threads,
        population,
        scenarios,
        generated_maps,
        training,
        training_variants,
        training_threads,
        gain,
        evolution,
        _live,
        startup,
        cuda,
    )
}


def _half() -> Workload:
    return stepping(make_batch(DEFAULT, 2048, seed=0), 100, with_reset=False, wall_clock=True)


def _mean_population(name: str) -> float:
    """Over an episode of random play."""
    batch = make_batch(name, 16, seed=0)
    counts: list[float] = []
    batch.reset()
    while not batch.done.any() and len(counts) < EPISODE:
        counts.append(sum(batch.active[role].sum(axis=1).mean() for role in batch.slots))
        batch.step(batch.sample_actions())
    return float(np.mean(counts))
