"""The tasks as environments and as recipes."""

import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test

import econ_envs
from econ_baselines import load_policy, load_recipe, recipes, train
from econ_envs import labor_market_v0, one_step_economy_v0
from econ_envs.core.policy import episode

TASKS = econ_envs.tasks_available()
FIRMS = "labor_market_firms_v0"


def test_the_tasks_cover_every_scenario_and_every_level():
    tasks = [econ_envs.task(name) for name in TASKS]
    assert {task.scenario for task in tasks} == {name for name in econ_envs.__all__ if name.endswith("_v0")}
    assert {("planner" in task.roles, task.roles == ("planner",)) for task in tasks} == {
        (False, False),
        (True, False),
        (True, True),
    }
    with pytest.raises(ValueError, match=f"did you mean '{FIRMS}'"):
        econ_envs.task("labor_market_firms")


def test_a_task_cannot_be_changed():
    task = econ_envs.task("one_step_planner_v0")
    task.settings["tax"]["rate_step"] = 0.5
    assert task.settings["tax"]["rate_step"] == 0.1
    with pytest.raises(AttributeError):
        task.budget = 1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TASKS)
def test_the_agents_of_the_env_are_those_that_learn(name):
    task = econ_envs.task(name)
    env = task.parallel_env()
    assert {agent.rpartition("_")[0] for agent in env.possible_agents} == set(task.roles)
    parallel_api_test(env, num_cycles=6)


def test_partners_play_in_the_env_the_batch_and_their_copies():
    task = econ_envs.task(FIRMS)
    env, batch = task.parallel_env(), task.make_batch(2, seed=0)
    six = batch.action_names("firm").index("offer 6")
    env.reset(seed=0), batch.reset()
    env.step({}), batch.step({})
    for own_env, own_batch in [pickle.loads(pickle.dumps((env, batch))), (env, batch)]:
        own_env.step({"firm_0": six, "firm_1": six}), own_batch.step({"firm": np.full((2, 2), six)})
        assert own_env.step({})[1] == {"firm_0": 32, "firm_1": 32}  # 8 workers at a margin of 4
        assert (own_batch.step({})[1]["firm"] == 32).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["one_step_planner_v0", "one_step_two_level_v0"])
def test_no_schedule_beats_the_one_step_optimum(name):
    solver = one_step_economy_v0.Solver(econ_envs.task(name).make_batch().settings, atomistic=False)
    every = np.array(list(product(solver.settings.tax.rate_grid(), repeat=3)))
    assert solver.welfare(every).max() == pytest.approx(solver.optimum().welfare)


@pytest.mark.slow
def test_no_constant_wages_beat_the_labour_market_references():
    firms, everyone = (
        labor_market_v0.Solver(econ_envs.task(name).make_batch().settings)
        for name in (FIRMS, "labor_market_two_level_v0")
    )
    wages = np.array(list(product(np.arange(1, 21) / 2, repeat=2)))
    paid = np.pad(wages, ((0, 0), (1, 0)), constant_values=10)  # A worker at home brings no profit.
    profits = (10 - np.take_along_axis(paid, firms.best_response(wages), axis=1)).sum(axis=1)
    assert wages[profits.argmax()].tolist() == [6, 6] and [6, 6] in firms.equilibria().tolist()
    assert wages[everyone.metrics(wages)["welfare"].argmax()].tolist() == [9, 9]


@pytest.mark.parametrize("name", TASKS)
def test_a_recipe_takes_the_task(name):
    task, recipe = econ_envs.task(name), load_recipe("ppo", settings={"task": name})
    assert recipe.example().settings == task.make_batch().settings or recipe.env["extra_components"]
    assert (recipe.total_steps, recipe.learning_roles(recipe.example())) == (task.budget, list(task.roles))


def test_a_task_overrides_a_recipe_file_but_not_what_stands_beside_it():
    file = {"learner": "ppo", "scenario": "gather_trade_build_v0", "total_steps": 7, "env": {"tax": "none"}}
    assert load_recipe(file, settings={"task": FIRMS}).total_steps == 100_000
    assert load_recipe({"learner": "ppo", "task": FIRMS, "total_steps": 7}).total_steps == 7


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"n_workers": 5}, "fixes env.n_workers at 24"),
        ({"partners.worker": "random"}, "fixes partners.worker"),
        ({"scenario": "commons_v0"}, "fixes scenario"),
        ({"task": "firms"}, "unknown task"),
    ],
)
def test_what_a_task_fixes_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        load_recipe("ppo", settings={"task": FIRMS, **change})


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["ppo", "sb3", "dqn_dropout", "sarsa"])
def test_a_learner_trains_among_the_partners(learner, tmp_path):
    small = {"total_steps": 240, "n_worlds": 4, "evaluations": 1, "evaluation_worlds": 2}
    run = train(learner, tmp_path, settings={"task": FIRMS, **small})
    policy = load_policy(run.folder)
    for _ in episode(batch := policy.make_batch(16), policy):
        pass
    assert batch.metrics()["mean_employment"].mean() > 0
    assert '"reward/firm": 0.0' not in (metrics := (tmp_path / "metrics.jsonl").read_text())
    assert "reward/firm" in metrics


def test_a_recipe_file_may_have_a_part_for_a_task():
    task = {"task": "commons_planner_v0"}
    file = Path(recipes.__file__).with_name("ppo.yaml")
    assert load_recipe(file, settings=task) == load_recipe("ppo", settings=task)
    assert load_recipe("ppo", settings=task).planner.discount_factor == 1
    assert load_recipe("ppo", settings={"scenario": "commons_v0"}).planner.discount_factor == 0.9
