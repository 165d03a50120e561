"""A mistake in a user's component is named, and never gives a wrong figure."""

import copy
import random
import warnings

import numba.extending
import numpy as np
import pytest
from numpy.random import normal

import econ_envs
from econ_envs import Component, Economy, Role, Scenario, economics, rule
from econ_envs.components import Gather, Utility, Welfare


def batch_of(*components, n_worlds=3, **options):
    class Bare(Scenario):
        def economy(self):
            return Economy([Role("worker", 2)], components)

    batch = econ_envs.make_batch(Bare, n_worlds, seed=0, **options)
    batch.reset()
    return batch


@rule
def pay(coin, agent):
    coin[agent] += 100.0


class Overrun(Component):
    """On step 2 in world 1, it pays the slot after the last in one of three ways."""

    def __init__(self, way):
        super().__init__()
        self.way = way

    @rule
    def step(self):
        slot = 2 if self.clock.time == 2 and self.clock.stream == 1 else 0
        if self.way == 0:
            self.agents.coin[slot] += 100.0
        elif self.way == 1:
            self.agents.earn(slot, 100.0)
        else:
            pay(self.agents.coin, slot)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("way", range(3))
def test_a_late_index_error_names_its_place_and_pays_no_other_world(way, threads):
    batch = batch_of(Overrun(way), threads=threads)
    batch.step({})
    with pytest.raises(IndexError, match="component Overrun: its step, in world 1: index is out of bounds"):
        batch.step({})
    assert (
        batch.agent_metrics()["wealth"][2, 0] in (100, 200)
        and not batch.agent_metrics()["wealth"][:, 1].any()
    )


def test_worlds_that_stopped_halfway_must_be_reset_or_restored():
    batch = batch_of(Overrun(0))
    saved = batch.snapshot()
    for recover in lambda: batch.restore(saved), batch.reset:
        batch.step({})
        with pytest.raises(IndexError):
            batch.step({})
        batch.reset(worlds=[1])
        with pytest.raises(ValueError, match="halfway"):
            batch.step({})
        recover()
    batch.step({})
    assert batch.agent_metrics()["wealth"][:, 0].tolist() == [100] * 3


def test_a_copy_of_worlds_that_stopped_halfway_cannot_step_either():
    batch = batch_of(Overrun(0))
    batch.step({})
    with pytest.raises(IndexError):
        batch.step({})
    with pytest.raises(ValueError, match="halfway"):
        copy.deepcopy(batch).step({})


class Spoil(Component):
    """Makes one array NaN on step 2."""

    def __init__(self, array):
        super().__init__()
        self.array = array

    def finish(self):
        getattr(self.agents, self.array)[self.clock.time == 2] = np.nan


@pytest.mark.parametrize("array", ["coin", "coin_escrow", "labor", "utility", "welfare", "treasury"])
def test_nan_from_a_numpy_hook_is_refused(array):
    batch = batch_of(Spoil(array))
    batch.step({})
    with pytest.raises(ValueError, match=f"Spoil: its finish, in world 0: .*{array[:4]}.* NaN"):
        batch.step({})


class Ratio(Component):
    @rule
    def step(self):
        self.agents.transfer(0, 0.0 / (2 - self.clock.time))


class UncheckedRatio(Ratio):
    checked = False


def test_nan_from_a_rule_is_refused_unless_its_class_opts_out():
    checked, unchecked = batch_of(Ratio(), Welfare()), batch_of(UncheckedRatio(), Welfare())
    for batch in checked, unchecked, unchecked:
        batch.step({})
    with pytest.raises(ValueError, match="Ratio: its step, in world 0: an agent's coin"):
        checked.step({})
    assert np.isnan(unchecked.metrics()["equality"]).all()


@pytest.mark.parametrize(
    ("wealth", "gini"),
    [([1, np.nan], np.nan), ([1, np.inf], np.nan), ([-5, 5], 1), ([-0.1] * 7, 0), ([0, 0], 0)],
)
def test_only_equal_wealth_is_perfect_equality(wealth, gini):
    np.testing.assert_equal(economics.gini(np.array(wealth, float)), gini)


def component(*, compiled, **hooks):
    for name, hook in hooks.items():
        hook.__name__ = name
    return type("Mine", (Component,), {name: rule(f) if compiled else f for name, f in hooks.items()})()


@rule
def noise():
    return normal()


@pytest.mark.parametrize(
    "step",
    [
        lambda self: self.agents.transfer(0, np.random.random() if self.clock.time > 5 else 0.0),
        lambda self: self.agents.transfer(0, random.random()),
        lambda self: self.agents.transfer(0, noise()),
    ],
)
def test_a_rule_that_escapes_the_seed_is_refused(step):
    with pytest.raises(ValueError, match=r"Mine: .*clock\.uniform"):
        batch_of(component(compiled=True, step=step))


@pytest.mark.parametrize(
    ("hooks", "doubt"),
    [
        ({"step": lambda self: np.random.random(3)}, "step uses random numbers"),
        ({"step": lambda self: np.random.default_rng().random()}, "step uses random numbers"),
        ({"step": lambda self: [noise() for _ in "ab"]}, "step uses random numbers"),
        ({"setup": lambda self, world: setattr(self, "rng", random.Random(0))}, "rng uses random numbers"),
        ({"step": lambda self: setattr(self, "day", int(self.clock.time[0]))}, "day is a plain number"),
        ({"metric": lambda self: {}}, "metric never runs.*'metrics'"),
        ({"Step": lambda self: None}, "Step never runs.*'step'"),
        ({"on_reset": lambda self, worlds: None}, "on_reset never runs.*'reset'"),
        ({"set_up": lambda self, world: None}, "set_up never runs.*'setup'"),
        ({"score": lambda self: self.agents.utility.fill(1)}, "before Utility, which overwrites"),
        ({"score": lambda self: self.agents.welfare.fill(1)}, "before Welfare, which overwrites"),
    ],
)
def test_a_doubtful_numpy_hook_gets_a_warning(hooks, doubt):
    with pytest.warns(UserWarning, match=f"component Mine: its .*{doubt}"):
        batch_of(component(compiled=False, **hooks), Utility(), Welfare())


def test_a_score_that_would_count_twice_gets_a_warning():
    def paying():
        return component(compiled=False, score=lambda self: self.agents.transfer(..., 1.0))

    with pytest.warns(UserWarning, match=r"Mine: its score changes agents\..* twice"):
        batch_of(Utility(), Welfare({"function": "inverse_income_utility"}), paying())
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        batch_of(Utility(), Welfare(), paying())


@numba.njit
def first(row):
    return row[0]


@numba.extending.register_jitable
def second(row):
    return row[1]


@pytest.mark.parametrize(
    ("step", "doubt"),
    [
        (lambda self: self.agents.transfer(0, first(self.agents.coin)), "helper first checks no indices"),
        (lambda self: self.agents.transfer(0, second(self.agents.coin)), "helper second checks no indices"),
        (lambda self: self.agents.transfer(0, self.agents.coin.flat[0]), "step uses .flat"),
    ],
)
def test_indices_that_cannot_be_checked_get_a_warning(step, doubt):
    with pytest.warns(UserWarning, match=f"component Mine: its {doubt}"):
        batch_of(component(compiled=True, step=step))


@numba.njit(boundscheck=True)
def careful_item(row, index):
    return row[index]


@pytest.mark.filterwarnings("error")
def test_a_helper_with_checks_of_its_own_raises_and_needs_no_warning():
    def step(self):
        self.agents.transfer(0, careful_item(self.agents.coin, self.clock.time))

    batch = batch_of(component(compiled=True, step=step))
    batch.step({})
    with pytest.raises(IndexError, match="Mine: its step"):
        batch.step({})


def test_a_rule_that_never_runs_gets_a_warning():
    with pytest.warns(UserWarning, match="its update never runs"):
        batch_of(component(compiled=True, update=lambda self: None))


def test_a_misspelt_override_gets_a_warning():
    from econ_envs.core.review import review

    class Picky(Gather):
        @rule
        def may_colect(self, agent):
            return False

    with pytest.warns(UserWarning, match="may_colect never runs.*'may_collect'"):
        review([Picky()])


class Careful(Component):
    def setup(self, world):
        self.luck = world.purpose("luck")

    def reset(self, worlds):
        self.steps(np.random.default_rng(0), self.clock.generators(self.luck, worlds)[0])

    def steps(self, *generators):
        return [generator.random() for generator in generators if isinstance(generator, np.random.Generator)]

    def describe(self):
        return "for Python code outside"


def test_sound_code_gets_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        batch_of(Careful(), Overrun(1), Utility(), Welfare())


def plain(amount):
    return amount


@pytest.mark.parametrize(
    ("step", "remedy"),
    [
        (lambda self: self.agents.transfer(0, sum([self.agents.coin[i] for i in range(2)])), "world.buffer"),
        (lambda self: self.agents.transfer(0, (2 * self.agents.coin).sum()), "world.buffer"),
        (lambda self: self.agents.transfer(0, self.settings.rate), "that setup assigned"),
        (lambda self: self.agents.transfer(0, plain(1)), r"other rules.*'plain'"),
        (lambda self: self.agents.transfer(0, amount=1), "by position"),
        (lambda self: 3, "returns nothing"),
    ],
)
def test_a_rule_that_does_not_compile_gets_a_short_message_with_its_line(step, remedy):
    with pytest.raises(TypeError, match=f"Mine: its rule step does not compile.*{remedy}") as caught:
        batch_of(component(compiled=True, step=step))
    message, place, source = str(caught.value).splitlines()
    assert len(message) < 400 and f"line {step.__code__.co_firstlineno}" in place and "lambda self" in source


def test_a_hook_with_arguments_is_named():
    with pytest.raises(TypeError, match="Mine: its hook step must take only self"):
        batch_of(component(compiled=True, step=lambda self, world: None))
