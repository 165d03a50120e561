"""Rivals that need a process of their own: Foundation, as a black box, and other versions of this package."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import econ_baselines
import econ_envs
from econ_baselines.bench.timing import Workload, take_turns
from econ_envs.layouts import read_map

# The default economy, in Foundation's words.
CONFIG = {
    "scenario_name": "layout_from_file/simple_wood_and_stone",
    "world_size": [25, 25],
    "n_agents": 4,
    "episode_length": 1000,
    "components": [
        {"Build": {"payment_max_skill_multiplier": 3, "skill_dist": "pareto"}},
        {"ContinuousDoubleAuction": {"max_num_orders": 5}},
        {"Gather": {"skill_dist": "pareto"}},
        {"PeriodicBracketTax": {}},
    ],
    "fixed_four_skill_and_loc": True,
    "planner_gets_spatial_info": False,
    "flatten_observations": True,
    "flatten_masks": True,
}


@contextmanager
def foundation(python: Path | None) -> Iterator[Workload | None]:
    """Foundation's steps a second, in that Python or else in this one; None if it is not here."""
    if python is None and find_spec("ai_economist") is None:
        yield None
        return
    with TemporaryDirectory() as folder:
        map_file = Path(folder, "map.txt")
        map_file.write_text(";".join(read_map("open_quadrant")).replace(".", " "))
        script = Path(__file__).with_name("rival_process.py")
        command = [str(python or sys.executable), str(script), json.dumps(CONFIG), str(map_file)]
        with _asking(command, f"Foundation does not run in {command[0]}") as ask:
            yield partial(ask, "")


def gain_over(checkout: Path, seconds: float) -> dict[str, float]:
    """Our rates over those of the version in that folder. Each runs in a process of its own."""
    if not (checkout / "econ_envs").is_dir() or not (checkout / "baselines/econ_baselines").is_dir():
        raise ValueError(f"{checkout} is not a checkout of econ-envs")
    names = ["batch_256", "parallel_env", *(["training"] if find_spec("sb3_contrib") else [])]
    command = [sys.executable, "-P", str(Path(__file__).with_name("gain_process.py")), *names]
    here = [Path(str(package.__file__)).parents[1] for package in (econ_envs, econ_baselines)]
    with (
        _asking(command, "the benchmark does not run", here) as ours,
        _asking(
            command, f"the version in {checkout} does not run", [checkout, checkout / "baselines"]
        ) as theirs,
    ):
        pairs = {
            name: take_turns({"theirs": partial(theirs, name), "ours": partial(ours, name)}, seconds)
            for name in names
        }
    return {name: rates["ours"] / rates["theirs"] for name, rates in pairs.items()}


@contextmanager
def _asking(command: list[str], failure: str, path: Sequence[Path] = ()) -> Iterator[Callable[[str], float]]:
    """A process that says when it is ready, and answers a line with a rate."""
    pipe, variables = subprocess.PIPE, {"PYTHONPATH": os.pathsep.join(map(str, path))} if path else {}
    with (
        TemporaryFile("w+") as errors,
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=errors, text=True, env=os.environ | variables
        ) as child,
    ):

        def ask(line: str) -> float:
            assert child.stdin and child.stdout
            if child.stdout.readline():  # it is ready
                print(line, file=child.stdin, flush=True)
                if rate := child.stdout.readline():
                    return float(rate)
            child.wait()
            errors.seek(0)
            cause = errors.read().strip().rpartition("\n")[2]
            raise ValueError(f"{failure} (see docs/performance.md): {cause}")

        yield ask
