"""Welfare is that of the utilities which the agents are rewarded by, whichever component wrote them."""

import numpy as np
import pytest

import econ_envs
from econ_envs import Component, Economy, Role, Scenario, rule
from econ_envs.components import Utility, WelfareSettings, social_welfare
from econ_envs.components.headcount import Headcount
from stage import GTB, play


class Joy(Component):
    @rule
    def score(self):
        for i in range(self.agents.slots):
            self.agents.utility[i] += 10.0 * self.clock.time


class JoyAtAPrice(Component):
    def score(self):
        self.agents.utility += 10.0 * self.clock.time[:, None]
        self.agents.welfare -= 3.0 * self.clock.time


class Halving(Component):
    def score(self):
        self.agents.welfare /= 2


def mean_utility(wealth, utility, present):
    return utility.mean(axis=1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("function", ["inverse_income_utility", mean_utility])
@pytest.mark.parametrize(
    ("later", "reward"),
    [
        ([Joy()], 10),
        ([JoyAtAPrice()], 7),
        ([Halving(), Joy()], 5),
        ([Headcount(1), JoyAtAPrice(), Halving()], 3.5),
    ],
)
def test_a_later_score_reaches_the_welfare_and_counts_once(function, later, reward):
    class Bare(Scenario):
        def economy(self):
            welfare = social_welfare(WelfareSettings(function=function))
            return Economy(
                [Role("worker", 2)], [Utility({"function": "coin_minus_labor_cost"}), welfare, *later]
            )

    batch = econ_envs.make_batch(Bare)
    batch.reset()
    for step in 1, 2:
        assert batch.step({})[1]["worker"].tolist() == [[10, 10]]
        assert batch.metrics()["welfare"].tolist() == [step * reward]


def test_the_planner_feels_the_accrued_tax():
    batch = econ_envs.make_batch(
        GTB,
        8,
        seed=0,
        starting_coin=20,
        tax=[0.5] * 7,
        welfare="inverse_income_utility",
        extra_components=["econ_envs.components:TaxAccrual"],
    )
    batch.reset()
    play(batch, 90)
    each = batch.agent_metrics()
    expected = np.average(each["utility"], axis=1, weights=1 / np.maximum(1, each["wealth"]))
    np.testing.assert_allclose(batch.metrics()["welfare"], expected)
