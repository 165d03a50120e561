"""Writes a release's files: `PYTHONPATH=tests python -m released.write FOLDER`, with that release installed.

Each release gets a folder named after its commit, which is never written again.
"""

import json
import signal
import sys
from pathlib import Path

import numpy as np

from econ_baselines import compare, load_policy, train
from econ_baselines.es import ModelStore
from econ_baselines.report import write_report
from econ_baselines.study.folder import read_results
from econ_envs import make_batch
from econ_envs.recording import record
from released import episodes, names, policies

FEW = {"evaluations": 4, "evaluation_worlds": 2, "n_worlds": 2}
GRID = FEW | {"max_cycles": 12, "total_steps": 192, "tax": {"model": "planner", "period": 4}}
ONE_STEP = FEW | {
    "scenario": "one_step_economy_v0",
    "n_workers": 4,
    "tax.cutoffs": [0, 50],
    "total_steps": 96,
}
CART = FEW | {"scenario": "CartPole-v1", "max_episode_steps": 20, "total_steps": 400}
NETWORK = {"hidden": [4], "lr": 0.1, "batch_size": 16}
PPO = NETWORK | {"n_steps": 8, "precision": "float32", "planner": {"n_steps": 8, "lr": 0.1}}
RUNS = {
    "ppo": ("ppo", GRID | PPO | {"stack_size": 2, "fused": False}),
    "ppo_fused": ("ppo", GRID | PPO | {"tax": "saez", "fused": True, "hidden": [16, 16], "planner": {}}),
    "two_level": ("two_level", ONE_STEP | PPO | {"n_steps": 2, "planner": {"n_steps": 2, "lr": 0.1}}),
    "dqn_dropout": ("dqn_dropout", GRID | NETWORK | {"tax": "none", "buffer_size": 32}),
    "sac_planner": ("sac_planner", ONE_STEP | NETWORK | {"n_worlds": 8, "buffer_size": 20, "num_epochs": 2}),
    "es_planner": (
        "es_planner",
        ONE_STEP | {"n_worlds": 1, "evaluators": 0, "synchronous": True, "batch_size": 2, "max_to_keep": 2},
    ),
    "reinforce": ("reinforce", CART | {"batch_size": 40, "lr": 0.1}),
    "sarsa": (
        "sarsa",
        FEW | {"scenario": "commons_v0", "max_cycles": 10, "total_steps": 120, "n_workers": 2},
    ),
    "q_lambda": ("q_lambda", CART | {"model": "mlp", "stack_size": 2}),
}
SB3_MODELS = {"ppo": "planner", "two_level": "worker", "dqn_dropout": "worker", "sac_planner": "planner"}
RECORDINGS = {
    "gather_trade_build_v0": {"max_cycles": 20, "tax": {"model": "planner", "period": 10}},
    "one_step_economy_v0": {"n_workers": 4},
    "migration_v0": {"max_cycles": 10},
}
STUDY = {
    **dict.fromkeys(["base_steps", "regime_steps", "check_steps", "frontier_steps", "search_steps"], 640),
    **{"seeds": [5], "evaluation_worlds": 8, "max_cycles": 20, "flat_rates": [0, 0.5]},
    **{"saez_elasticities": [2], "training.n_worlds": 8, "checking.n_worlds": 8, "training.hidden": [16]},
}


def write_run(folder, name):
    """A run that was stopped after two thirds, with what its policy does and its SB3 files."""

    def stop(steps, total):
        if steps >= total * 2 / 3:
            signal.raise_signal(signal.SIGTERM)

    learner, settings = RUNS[name]
    run = folder / "runs" / name
    assert train(learner, run, settings=settings, on_round=stop).ended_by is None
    policy = load_policy(run, "last")
    seen = observe(policy)
    arrays = {f"observations/{key}": values for key, values in seen.items()}
    for checkpoint in "best", "last":
        chosen = policies.actions(load_policy(run, checkpoint), seen)
        arrays |= {f"{checkpoint}/{role}": values for role, values in chosen.items()}
    untrained = policies.actions(policy.recipe.make_policy(policy.recipe.make_learner().state()), seen)
    assert any((untrained[role] != chosen[role]).any() for role in chosen), "the actions show no learning"
    if hasattr(policy, "rates"):
        arrays["schedule/rates"] = policy.rates
    if name in SB3_MODELS:
        arrays |= write_sb3(folder / "sb3", name, policy.sb3_model(SB3_MODELS[name]))
    np.savez_compressed(run.with_suffix(".npz"), **arrays)


def observe(policy):
    if hasattr(policy, "make_env"):
        return {"gymnasium": np.random.default_rng(0).normal(0, 0.1, (200, 4)).astype(np.float32)}
    batch, steps = policy.make_batch(n_worlds=4, seed=1), []
    observations = batch.reset()
    while not batch.done.all():
        steps.append(
            {f"{role}/{k}": v.copy() for role in observations for k, v in observations[role].items()}
        )
        observations = batch.step(batch.sample_actions())[0]
    return {name: np.array([step[name] for step in steps]) for name in steps[0]}


def write_sb3(folder, name, model):
    folder.mkdir(exist_ok=True)
    model.save(folder / f"{name}.zip")
    if name == "ppo":  # With `peaks`, 018e5fd wrote a policy file that it could not open itself.
        model.policy.save(folder / f"{name}.pth")
    inputs = np.random.default_rng(0).random((3, *model.observation_space.shape), np.float32)
    return {"sb3/inputs": inputs, "sb3/outputs": policies.outputs(model.policy, inputs)}


def write_snapshots(folder):
    """Each episode at its halfway point, and a digest of its second half."""
    folder.mkdir()
    digests = {}
    for name in episodes.EPISODES:
        batch = episodes.batch_of(name)
        batch.reset(seed=1)
        for _ in range(batch.max_cycles // 2):
            batch.step(batch.sample_actions())
        np.savez_compressed(folder / f"{episodes.stem(name)}.npz", **batch.snapshot())
        digests[name] = episodes.digest(name, batch.snapshot())
    write_json(folder / "digests.json", digests)


def write_recordings(folder):
    for scenario, settings in RECORDINGS.items():
        recording = record(make_batch(scenario, seed=0, **settings))
        recording.save(folder / f"{scenario}.npz")
        recording.save_csv(folder / scenario)


def write_unused_settings(folder):
    """A run and a recording with a setting that has no effect, which later releases refuse."""
    unused = {"utility": {"eta": 0.5}}
    learner, settings = RUNS["es_planner"]
    train(learner, folder / "run", settings=settings | unused)
    record(make_batch("one_step_economy_v0", seed=0, n_workers=4, **unused)).save(folder / "recording.npz")


def write_json(path, content):
    path.write_text(json.dumps(content, indent=1) + "\n")


def main(folder):
    folder.mkdir(exist_ok=True)
    write_json(folder / "names.json", {"modules": names.public_names(), "commands": names.commands()})
    write_json(folder / "episodes.json", {name: episodes.digest(name) for name in episodes.EPISODES})
    write_snapshots(folder / "snapshots")
    write_recordings(folder / "recordings")
    write_unused_settings(folder / "unused_settings")
    for name in RUNS:
        write_run(folder, name)
    store = ModelStore(folder / "runs/es_planner/learner", 2)
    write_json(folder / "model_store.json", {v: store[v]["parameters"].tolist() for v in store.versions})
    compare(STUDY, folder / "study", processes=0)
    write_report(read_results(folder / "study"), folder / "report.html")
    for path in folder / "report.html", *folder.rglob(".lock"):
        path.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
