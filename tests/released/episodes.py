"""A digest of an episode that is the same on every processor: a hash of what is whole, sums of the rest."""

import hashlib
from collections import defaultdict

import numpy as np

from econ_envs import make_batch

EPISODES = {
    "gather_trade_build_v0": ("gather_trade_build_v0", {}),
    "gather_trade_build_v0, planner": ("gather_trade_build_v0", {"tax": "planner", "observation": "compact"}),
    "one_step_economy_v0": ("one_step_economy_v0", {}),
    "commons_v0": ("commons_v0", {}),
    "public_works_v0": ("public_works_v0", {}),
    "migration_v0": ("migration_v0", {}),
}


def stem(name):
    return name.replace(", ", "-")


def batch_of(name):
    scenario, settings = EPISODES[name]
    return make_batch(scenario, n_worlds=2, seed=0, **settings)


def digest(name, snapshot=None):
    """Of two worlds under random legal actions. Sums are weighted by place and step, so order counts."""
    batch, steps, whole, sums = batch_of(name), 0, hashlib.sha256(), defaultdict(float)
    observations = batch.reset() if snapshot is None else batch.restore(snapshot)

    def add(key, values):
        sums[key] += float(np.ravel(values) @ (2 + np.sin(steps + np.arange(values.size))))

    while not batch.done.all():
        actions = batch.sample_actions()
        for role in batch.roles:
            whole.update(np.asarray(actions[role], "<i8").tobytes())
            for key, values in observations[role].items():
                if values.dtype.kind != "f":
                    whole.update(np.asarray(values, "<i8").tobytes())
                elif key != "flat":
                    add(f"{role}/{key}", values)
            for field in batch.fields(role):
                add(f"{role}/{field.name}", observations[role]["flat"][..., field.slice])
        observations, rewards, _ = batch.step(actions)
        steps += 1
        for role, values in rewards.items():
            add(f"{role}/reward", values)
    for key, values in batch.metrics().items():
        add(f"metrics/{key}", values)
    return {"steps": steps, "sha256": whole.hexdigest(), "sums": dict(sums)}
