"""BenchMARL, skrl and Tianshou. `make test-trainers` installs them, and runs this."""

import json
import pickle

import numpy as np
import pytest
from benchmarl.algorithms import IppoConfig, MappoConfig
from benchmarl.experiment import Callback, Experiment, ExperimentConfig
from benchmarl.models import GruConfig, MlpConfig
from marl_eval.utils.data_processing_utils import create_matrices_for_rliable, data_process_pipeline
from marl_eval.utils.diagnose_data_errors import DiagnoseData

import econ_envs
from econ_baselines import score, suite
from econ_baselines.benchmarl import BenchMARLTask, experiment_policy
from econ_envs import commons_v0
from econ_envs.core.policy import episode
from trainers.learning import assert_it_learns

SCENARIOS = [name for name in econ_envs.__all__ if name.endswith("_v0")]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("algorithm", ["ippo", "mappo"])
def test_benchmarl_learns_the_one_step_economy(algorithm):
    assert_it_learns("trainers/benchmarl_ppo.py", algorithm=algorithm)


@pytest.mark.parametrize("library", ["skrl", "tianshou"])
def test_it_learns_the_one_step_economy(library):
    assert_it_learns(f"trainers/{library}_ppo.py")


class OnlyLegalActions(Callback):
    def on_batch_collected(self, batch):
        for group in self.experiment.group_map:
            assert batch[group, "action_mask"].gather(-1, batch[group, "action"][..., None]).all()
        assert batch["state"].abs().max() < 70  # the log of the largest state

    def on_train_end(self, training_td, group):
        assert training_td["loss_objective"].isfinite().all() and training_td["loss_critic"].isfinite().all()


def briefly_trained(task, algorithm=MappoConfig, model=MlpConfig, evaluation=True):
    config = ExperimentConfig.get_from_yaml()
    config.max_n_frames = config.on_policy_collected_frames_per_batch = config.on_policy_minibatch_size = 24
    config.on_policy_n_envs_per_worker, config.on_policy_n_minibatch_iters = 3, 1
    config.loggers, config.evaluation_interval, config.evaluation_episodes = [], 24, 2
    config.evaluation = evaluation
    experiment = Experiment(
        task, algorithm.get_from_yaml(), model.get_from_yaml(), 0, config, callbacks=[OnlyLegalActions()]
    )
    experiment.run()
    return experiment


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_mappo_trains_every_role_of_every_scenario_and_its_policy_plays(scenario):
    settings = {"n_workers": 4} if "one_step" in scenario else {"max_cycles": 6}
    experiment = briefly_trained(BenchMARLTask(scenario, **settings))
    batch = econ_envs.make_batch(scenario, 5, observation="compact", **settings)
    assert tuple(experiment.group_map) == batch.roles
    list(episode(batch, experiment_policy(experiment), 0))
    assert not batch.metrics()["masked_actions"].any()
    assert list(experiment.folder_name.glob("*.json"))  # marl-eval's


@pytest.mark.parametrize("name", ["one_step_planner_v0", "one_step_two_level_v0", "labor_market_firms_v0"])
def test_a_benchmark_task_trains_its_own_roles_and_is_scored(name):
    experiment = briefly_trained(BenchMARLTask(name), IppoConfig)
    assert tuple(experiment.group_map) == econ_envs.task(name).roles and experiment.task_name == name
    assert score(experiment_policy(experiment), name, quick=True)["score"] < 1


def test_a_recurrent_policy_acts_as_it_does_in_benchmarl():
    settings = {"max_cycles": 12, "fee": 0, "quota": None}
    experiment = briefly_trained(
        BenchMARLTask("commons_v0", **settings), IppoConfig, GruConfig, evaluation=False
    )
    policy, seen = experiment_policy(experiment, deterministic=True), []
    actor = policy.actor
    policy.actor = lambda step: seen.append(actor(step)) or seen[-1]
    list(
        episode(batch := econ_envs.make_batch("commons_v0", 2, observation="compact", **settings), policy, 3)
    )
    actions = iter(seen)
    env = experiment.test_env
    env.set_seed(3)
    theirs = env.rollout(
        batch.max_cycles, lambda td: actor(td).set(env.action_key, next(actions)[env.action_key])
    )
    assert np.allclose(
        theirs["worker", "logits"].detach(),
        np.stack([step["worker", "logits"] for step in seen], 1),
        atol=1e-6,
    )


def test_others_play_the_rest_and_the_task_is_pickled_whole():
    task = BenchMARLTask("commons_v0", ("planner",), commons_v0.scripted, max_cycles=30)
    env = pickle.loads(pickle.dumps(task)).get_env_fun(2, False, 0, "cpu")()
    env.rollout(30)
    assert env.batch_size == (2,) and (env.batch.metrics()["productivity"] > 0).all()


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("one_step_worker_v0", {}, "did you mean 'one_step_workers_v0'"),
        ("one_step_workers_v0", {"n_workers": 3}, "fixes its roles and settings"),
        ("commons_v0", {"observation": "structured"}, "one vector"),
        ("commons_v0", {"roles": ("firm",)}, "unknown role"),
    ],
)
def test_bad_tasks_are_refused(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        BenchMARLTask(name, **arguments)


def test_marl_eval_reads_a_suite(tmp_path, capsys):
    tasks, small = ["savings_households_v0", "labor_market_firms_v0"], {"total_steps": 640, "n_worlds": 4}
    results = suite(
        tmp_path, learners=["ppo", "unshared"], tasks=tasks, seeds=3, settings=small, quick=True, processes=0
    )
    raw = json.loads((tmp_path / "marl_eval.json").read_text())
    assert all(DiagnoseData(raw).check_data()["econ_envs"].values())
    last, curves = create_matrices_for_rliable(
        data_process_pipeline(raw, ["return"]), "econ_envs", ["return"]
    )
    assert "issue" not in capsys.readouterr().out  # It prints its errors.
    ours = [run["score"] for run in results["runs"] if run["learner"] == "ppo"]
    assert last["mean_score"]["ppo"] == pytest.approx(np.reshape(ours, (3, 2)))  # seeds, tasks
    assert curves["mean_score"]["unshared"].shape == (3, 2, 6)
    del raw["econ_envs"][tasks[1]]["ppo"]["seed_1"]
    assert not all(DiagnoseData(raw).check_data()["econ_envs"].values())
