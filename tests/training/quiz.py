"""A user's scenario whose best play is known, with locals, a visitor who is replaced, and a planner."""

import numpy as np

from econ_envs import Component, Economy, Role, Scenario, register

NAME = "training.quiz:quiz_v0"
STEPS, PERIOD = 12, 4
LEAVES, ARRIVES = 4, 7  # the steps on which the first visitor is gone, and the second has come


class Question(Component):
    """The answer that the hint names earns 1. The answer after it is masked."""

    def __init__(self, role, answers):
        super().__init__(name=f"{role}_question", roles=role)
        self.answers = answers

    def setup(self, world):
        self.answer, self.allowed = world.mobile.head(self.name, [str(k) for k in range(self.answers)])
        self.hint = world.mobile.field("hint", "The right answer", size=self.answers)
        self.right = world.array(world.agents.slots, np.int64)

    def step(self):
        self.agents.coin += self.agents.active & self.members & (self.answer == self.right + 1)

    def finish(self):
        self.right[:] = (self.clock.time[:, None] + np.arange(self.agents.slots)) % self.answers

    def observe(self):
        self.hint[:] = np.eye(self.answers)[self.right]
        self.allowed[:] = 1 - np.roll(self.hint, 1, axis=-1)


class Host(Component):
    """The planner's choice pays 1 on the last step of each period, if it was the second of four."""

    def setup(self, world):
        self.choice, self.allowed = world.planner.head("prize", list("abcd"))
        self.chosen = world.array(dtype=np.int64)
        self.prizes = world.array()
        self.visitor = world.slots("visitor").start

    def step(self):
        time = self.clock.time
        self.chosen[:] = np.where(time % PERIOD == 1, self.choice[:, 0], self.chosen)
        self.prizes += (time % PERIOD == 0) & (self.chosen == 2)
        self.agents.leaving[:, self.visitor] = time == LEAVES - 1
        self.agents.invited[:, 1] = time == ARRIVES

    def score(self):
        self.agents.utility[:] = self.agents.coin
        self.agents.welfare[:] = self.prizes

    def observe(self):
        self.allowed[:] = (self.clock.time % PERIOD == 0)[:, None, None]


class Quiz(Scenario):
    max_cycles: int = STEPS

    def economy(self):
        roles = [Role("local", 2), Role("visitor", 1, max_arrivals=1, capacity=1)]
        return Economy(roles, [Question("local", 5), Question("visitor", 4), Host()])


register("quiz_v0", Quiz)
