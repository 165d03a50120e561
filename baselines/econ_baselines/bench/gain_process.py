"""Run on one version of the package: prints the rate of the workload that each line of input names.

It uses only names that every release has.
"""

import sys
import time

from econ_baselines.bench.timing import DEFAULT, Workload, stepping_alone, stepping_one_env
from econ_envs import make_batch


def training() -> Workload:
    from econ_baselines import load_recipe

    work = {"total_steps": 10**12, "n_worlds": 512, "n_steps": 16, "batch_size": 4096}
    learner = load_recipe("ppo", settings=work).make_learner()

    def run() -> float:
        before, start = learner.steps, time.process_time()
        for _ in range(4):
            learner.collect()
            learner.update()
        return (learner.steps - before) / (time.process_time() - start)

    return run


def main(names: list[str]) -> None:
    makers = {
        "batch_256": lambda: stepping_alone(make_batch(DEFAULT, 256, seed=0), 1000),
        "parallel_env": stepping_one_env,
        "training": training,
    }
    workloads = {name: makers[name]() for name in names}
    print("ready", flush=True)
    for name in sys.stdin:
        print(workloads[name.strip()](), "ready", sep="\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
