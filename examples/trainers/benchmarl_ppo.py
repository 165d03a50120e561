"""BenchMARL's IPPO or MAPPO learns the one-step economy: `python benchmarl_ppo.py [ippo|mappo]`."""

import sys
from pathlib import Path

from benchmarl.algorithms import IppoConfig, MappoConfig
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models import MlpConfig

import econ_envs
from econ_baselines import score
from econ_baselines.benchmarl import BenchMARLTask, experiment_policy

task = econ_envs.task("one_step_workers_v0")


def train(algorithm: str = "ippo", seed: int = 0, steps: int = task.budget) -> econ_envs.Policy:
    config = ExperimentConfig.get_from_yaml()
    config.max_n_frames, config.lr = steps, 3e-3
    config.on_policy_n_envs_per_worker, config.on_policy_collected_frames_per_batch = 200, 400
    config.on_policy_minibatch_size, config.on_policy_n_minibatch_iters = 100, 2
    config.loggers, config.evaluation_interval, config.save_folder = [], 4000, "runs"
    Path(config.save_folder).mkdir(exist_ok=True)
    model = MlpConfig.get_from_yaml()
    model.num_cells = [64, 64]
    ppo = {"ippo": IppoConfig, "mappo": MappoConfig}[algorithm].get_from_yaml()
    experiment = Experiment(BenchMARLTask(task), ppo, model, seed, config)
    if steps:
        experiment.run()
    return experiment_policy(experiment, deterministic=True)


if __name__ == "__main__":
    print("Score:", score(train(sys.argv[1] if sys.argv[1:] else "ippo"), task.name, quick=True)["score"])
