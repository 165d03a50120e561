"""What a wealth tax does to saving in Gather-Trade-Build: `python wealth_tax.py [SEED]`.

Scripted workers gather and build. They take turns to find the share of their coin that it pays best to save,
given the others' shares, until none would switch. All consume everything in the last period.
"""

import sys

import numpy as np

from econ_envs import Batch, gather_trade_build_v0

STEPS, PERIOD, CHOICES, EPISODES = 200, 20, 20, 4


def make_batch(copies: int, rate: float) -> Batch:
    settings = gather_trade_build_v0.Settings(
        saving={"period": PERIOD, "choices": CHOICES},
        wealth_tax={"period": PERIOD, "rate": rate},
        tax="none",
        max_cycles=STEPS,
        multi_action=True,  # so that saving takes no time from work
        observation="compact",
    )
    return Batch(settings, copies * EPISODES)


def scripted_work(seed: int) -> np.ndarray:
    """The script ignores coin and tax, so its actions can be replayed under any saving rate."""
    batch, actions = make_batch(1, 0), []
    script = gather_trade_build_v0.scripted(batch)
    batch.reset(seed)
    while not batch.done.all():
        actions.append(script()["worker"])
        batch.step({"worker": actions[-1]})
    return np.array(actions)


def utilities(batch: Batch, work: np.ndarray, choices: np.ndarray, seed: int) -> np.ndarray:
    """Each worker's mean utility under each row of `choices`, on the same episodes."""
    batch.reset(seed, streams=np.tile(np.arange(EPISODES), len(choices)))
    for step, actions in enumerate(np.tile(work, (1, len(choices), 1, 1)), 1):
        if step % PERIOD == 0 and step < STEPS:
            actions[..., -1] = choices.repeat(EPISODES, axis=0)
        batch.step({"worker": actions})
    return batch.agent_metrics()["utility"].reshape(len(choices), EPISODES, -1).mean(axis=1)


def equilibrium_shares(rate: float, work: np.ndarray, seed: int) -> np.ndarray:
    batch, chosen = make_batch(CHOICES + 1, rate), np.zeros(work.shape[2], int)
    for _ in range(10):
        before = chosen.copy()
        for worker in range(len(chosen)):
            trials = np.tile(chosen, (CHOICES + 1, 1))
            trials[:, worker] = range(CHOICES + 1)
            chosen[worker] = utilities(batch, work, trials, seed)[:, worker].argmax()
        if (chosen == before).all():
            return chosen / CHOICES
    raise RuntimeError(f"under a rate of {rate}, the workers still switch")


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    work = scripted_work(seed)
    for rate in 0, 0.1, 0.2, 0.4:
        shares = equilibrium_shares(rate, work, seed)
        print(f"wealth tax {rate:.0%}: workers save {shares.mean():.0%} of their coin")
