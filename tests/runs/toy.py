"""A learner whose weights depend on every round, for testing the run layer without a network."""

import json
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Literal

import numpy as np
from pydantic import Field

from econ_baselines import Learner, Recipe
from econ_envs.core.settings import Settings

TOY = {"learner": "runs.toy:ToyRecipe"}


class Build(Settings):
    payment: float = 10
    labor: float = 2


class Economy(Settings):
    n_workers: int = 4
    tax: str = "planner"
    build: Build = Field(default_factory=Build)


class Untaxed(Settings):
    n_workers: int = 9


class ToyRecipe(Recipe):
    n_worlds: int = 2
    total_steps: int = 120
    evaluations: int = 3
    lr: float = 0.1
    batch_size: int = 8
    loss_type: Literal["mean squared error", "huber"] = "mean squared error"
    scores: tuple[float | None, ...] = (1, 3, 2)
    """The score in each third of the run. None is NaN."""
    keeps_files: bool = False

    @classmethod
    def defaults_for(cls, scenario):
        return {"env": {"tax": "none"}}

    @classmethod
    def settings_of(cls, scenario, env):
        return (Untaxed if scenario == "untaxed" else Economy)(**env)

    def make_learner(self):
        return ToyLearner(self)

    def make_policy(self, state):
        return SimpleNamespace(recipe=self, steps=int(state["steps"]), weights=state["weights"])


class ToyLearner(Learner):
    def __init__(self, recipe):
        self.recipe, self.total_steps = recipe, recipe.total_steps
        self.steps = self.episodes = 0
        self.weights = np.zeros((40, 30))

    def collect(self):
        self.sample = np.random.default_rng([self.recipe.seed, self.steps]).normal(size=self.weights.shape)
        self.steps += 10 * self.recipe.n_worlds
        self.episodes += self.recipe.n_worlds

    def update(self):
        self.weights = 0.9 * self.weights + self.recipe.lr * self.sample
        return {"reward": self.weights.mean().astype(np.float32), "equality": float("nan")}

    def evaluate(self):
        score = self.recipe.scores[min(2, (self.steps - 1) // 40)]
        return {"score": np.nan if score is None else score, "tax_rates": np.array([0.25, np.inf])}

    def state(self):
        return {"weights": self.weights.T, "steps": np.array(self.steps), "episodes": np.array(self.episodes)}

    def load_state(self, state):
        self.weights, self.steps, self.episodes = (
            state["weights"].T,
            int(state["steps"]),
            int(state["episodes"]),
        )

    @contextmanager
    def running(self, folder):
        yield
        if self.recipe.keeps_files:
            folder.mkdir(exist_ok=True)
            (folder / "store").write_text(str(self.steps))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def lines(folder):
    """The run's metrics without their times. NaN and Infinity, which are not JSON, are errors."""
    text = (folder / "metrics.jsonl").read_text()
    records = [json.loads(line, parse_constant=int) for line in text.splitlines()]
    return [{name: value for name, value in record.items() if name != "time"} for record in records]


def result(folder):
    """All that a broken run must share with an unbroken one."""
    return (folder / "last_checkpoint").read_bytes(), (folder / "best_checkpoint").read_bytes(), lines(folder)
