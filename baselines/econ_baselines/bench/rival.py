"""Foundation as a black box, in a Python of its own, because it cannot share ours with its pins."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from econ_baselines.bench.timing import Workload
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
        map_file, log = Path(folder, "map.txt"), Path(folder, "log.txt")
        map_file.write_text(";".join(read_map("open_quadrant")).replace(".", " "))
        script = Path(__file__).with_name("rival_process.py")
        command = [str(python or sys.executable), str(script), json.dumps(CONFIG), str(map_file)]
        pipe = subprocess.PIPE
        with (
            log.open("w") as errors,
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, text=True) as child,
        ):

            def run() -> float:
                assert child.stdin and child.stdout
                if child.stdout.readline():  # it is ready
                    print(file=child.stdin, flush=True)
                    if rate := child.stdout.readline():
                        return float(rate)
                child.wait()
                cause = log.read_text().strip().rpartition("\n")[2]
                raise ValueError(
                    f"Foundation does not run in {command[0]} (see docs/performance.md): {cause}"
                )

            yield run
