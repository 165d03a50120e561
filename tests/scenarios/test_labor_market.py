"""The labour market's rules, its known answers, and what learners make of them."""

from itertools import product

import numpy as np
import pytest

from econ_baselines import load_policy, load_recipe
from econ_baselines.runs.pretrained import FOLDER
from econ_envs import labor_market_v0, make_batch
from econ_envs.core.policy import episode
from econ_envs.labor_market_v0 import Solver
from stage import act

NAME = "labor_market_v0"
FREE = {"minimum_wage": 0, "tax": None}
ONE_FIRM = FREE | {"n_firms": 1, "n_workers": 20, "commute": {"distance_cost": 10}}
TWO_FIRMS = FREE | {"commute": {"distance_cost": 3}}
# The rebate and the risk aversion make each worker's choice depend on the others'.
SMALL = {
    "n_workers": 4,
    "minimum_wage": 4,
    "firms": {"wage_step": 2},
    "commute": {"reservation_wage": 0.3, "distance_cost": 2.9},
    "tax": {"cutoffs": [0, 7], "rates": [0.2, 0.7]},
    "utility": {"eta": 0.3},
}


def started(**settings):
    env = labor_market_v0.parallel_env(n_workers=4, **settings)
    env.reset(seed=0)
    return env


def play_round(env, firm_0, firm_1, **workers):
    env.step({})
    act(env, firm_0=firm_0, firm_1=firm_1)
    return act(env, **{name: f"work at firm {firm}" for name, firm in workers.items()})[1]


def legal(env, observations, agent):
    mask = observations[agent]["action_mask"]
    return [name for name, allowed in zip(env.action_names(agent), mask, strict=True) if allowed]


def played(batch, policy):
    for _ in episode(batch, policy):
        pass
    return batch.metrics()


def test_a_round_pays_wages_and_profits_and_costs_the_distance():
    env = started(**FREE)
    rewards = play_round(env, "offer 6", "offer 11", worker_0=0, worker_1=0, worker_2=1)
    workers = {"worker_0": 6 - 2 - 1.5, "worker_1": 6 - 2 - 4.5, "worker_2": 11 - 2 - 4.5, "worker_3": 0}
    assert rewards == pytest.approx(workers | {"firm_0": 2 * 4, "firm_1": -1})
    assert list(map(env.world.position, env.agents)) == [(1, 1), (1, 2), (2, 3), (0, 4), (1, 0), (2, 5)]
    assert play_round(env, "offer 6", "nothing", worker_2=1) == dict.fromkeys(env.agents, 0)
    assert env.world.position("worker_2") == (0, 3)


def test_each_role_acts_only_on_its_step():
    env = started(tax=None, planner_multi_action=False)
    everyone = {"planner_0": "minimum wage of 11.5", "firm_0": "offer 12", "worker_0": "work at firm 0"}
    seen = act(env, **everyone)[0]
    assert legal(env, seen, "firm_0") == ["nothing", "offer 11.5", "offer 12"]
    assert legal(env, seen, "planner_0") == legal(env, seen, "worker_0") == ["nothing"]
    seen, rewards, *_ = act(env, **everyone | {"planner_0": "minimum wage of 0", "firm_1": "offer 11"})
    assert legal(env, seen, "worker_0") == ["nothing", "work at firm 0"] and not any(rewards.values())
    assert legal(env, seen, "planner_0") == legal(env, seen, "firm_0") == ["nothing"]
    rewards = act(env, **everyone | {"firm_0": "offer 11.5", "worker_3": "work at firm 1"})[1]
    assert (rewards["firm_0"], rewards["firm_1"], rewards["worker_3"]) == (-2, 0, 0)


def test_a_firm_sees_its_own_wage_first():
    batch = make_batch(NAME, **FREE)
    batch.reset()
    batch.step({})
    seen = batch.step({"firm": [[10, 16]]})[0]["firm"]["flat"][0]
    wages = next(field.slice for field in batch.fields("firm") if field.name == "Firms-wages")
    np.testing.assert_allclose(seen[:, wages], [[0.5, 0.8], [0.8, 0.5]])


def test_a_given_minimum_overrides_the_planners_from_the_next_round():
    batch = make_batch(NAME, 2)
    script = labor_market_v0.scripted(batch, minimum_wage=7)
    batch.reset()
    batch.step(script())
    batch.set(worlds=[1], minimum_wage=9)
    for wages in [7, 7], [7, 9]:
        for _ in range(2):
            batch.step(script())
        assert batch.metrics()["wage"].tolist() == batch.metrics()["minimum_wage"].tolist() == wages


def test_edits_move_a_home_and_close_a_firm():
    env = started(**FREE)
    env.world.move("worker_3", 0, 0)
    env.step({})
    act(env, firm_0="offer 6", firm_1="offer 6")
    env.world.remove_agent("firm_1")
    rewards = act(env, worker_3="work at firm 0", worker_2="work at firm 1")[1]
    assert (rewards["worker_3"], rewards["worker_2"]) == (6 - 2, 0)
    assert env.world.position("worker_3") == (0, 0)  # the firm stands where it would go


def test_all_coin_is_made_by_work_and_booked_as_wages_or_profits():
    batch = make_batch(NAME, 8, seed=0, ledger=True, max_cycles=30)
    metrics, ledger = played(batch, None), batch.ledger()
    jobs = metrics["mean_employment"] * 24 * 10
    assert metrics["productivity"] == pytest.approx(10 * jobs)
    assert ledger["wages"][:, batch.slots["worker"]].sum(axis=1) == pytest.approx(metrics["mean_wage"] * jobs)
    assert not ledger["wages"][:, batch.slots["firm"]].any()
    assert ledger["wages"] + ledger["profits"] == pytest.approx(batch.snapshot()["agents.production"])
    used = {name for name, flows in ledger.items() if flows.any()}
    assert used == {"wages", "profits", "income_tax", "transfers"}


@pytest.mark.parametrize(
    ("minimum", "wage", "employment"), [(0, 6, 0.4), (7, 7, 0.5), (9, 9, 0.7), (10.5, 0, 0)]
)
def test_a_minimum_wage_raises_a_monopsonys_employment_until_it_closes(minimum, wage, employment):
    settings = ONE_FIRM | {"minimum_wage": minimum}
    solver, batch = Solver(**settings), make_batch(NAME, max_cycles=3, **settings)
    assert solver.equilibria().tolist() == [[wage]]
    for metrics in solver.metrics([wage]), played(batch, labor_market_v0.scripted(batch)):
        assert (metrics["wage"], metrics["employment"]) == (wage, employment)


def test_the_share_who_work_is_the_wage_less_the_reservation_wage_over_the_distance_cost():
    wages = np.arange(2, 12.5, 0.5)
    assert Solver(**ONE_FIRM).metrics(wages[:, None])["employment"] == pytest.approx((wages - 2) / 10)


def test_two_firms_pay_the_product_less_the_distance_cost():
    solver = Solver(n_workers=12, **TWO_FIRMS)
    assert solver.equilibria().tolist() == [[6.5, 6.5], [7, 7], [7.5, 7.5]]  # the grid adds the neighbours
    assert solver.best_response([7, 7]).tolist() == [1] * 6 + [2] * 6
    assert solver.regret([[7, 7], [5, 5]])["firm"].tolist() == [[0, 0], [2, 2]]


def test_regrets_are_those_of_trying_everything_in_the_engine():
    solver, profiles = Solver(**SMALL), np.array(list(product(range(3), repeat=4)))
    batch, offers = make_batch(NAME, len(profiles), **SMALL), [0, 2, 3, 4, 5, 6]
    utilities, regrets, responses = {}, {}, {}
    for pair in product(offers, repeat=2):
        batch.reset()
        for actions in {}, {"firm": [pair] * len(profiles)}, {"worker": profiles}:
            batch.step(actions)
        utilities[pair] = batch.agent_metrics()["utility"]
        table = utilities[pair][:, :4].T.reshape(4, 3, 3, 3, 3)
        regrets[pair] = np.column_stack(
            [(own.max(i, keepdims=True) - own).ravel() for i, own in enumerate(table)]
        )
        jobs = solver.best_response(2 * np.array(pair))
        responses[pair] = np.ravel_multi_index(jobs, [3] * 4)
        assert regrets[pair][responses[pair]].max() < 1e-9

    def firms(pair):
        return utilities[pair][responses[pair], 4:]

    stable = []
    for left, right in utilities:
        best = max(firms((k, right))[0] for k in offers), max(firms((left, k))[1] for k in offers)
        found = solver.regret([2 * left, 2 * right], profiles[::8])
        np.testing.assert_allclose(found["worker"], regrets[left, right][::8], atol=1e-9)
        np.testing.assert_allclose(found["firm"][0], best - firms((left, right)), atol=1e-9)
        stable += [[2 * left, 2 * right]] * np.allclose(best, firms((left, right)))
    assert stable and solver.equilibria().tolist() == stable


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: make_batch(NAME, minimum_wage=-1), "should be a wage from 0"),
        (lambda: make_batch(NAME, firms={"wage_step": 0.7}), "a whole multiple"),
        (lambda: make_batch(NAME, tax={"period": 6}), "period must be 3"),
        (lambda: labor_market_v0.scripted(make_batch(NAME), wage=(5, 6, 7)), "n_firms is 2"),
        (lambda: labor_market_v0.scripted(make_batch(NAME), minimum_wage=7.2), "unknown minimum_wage"),
        (lambda: Solver(tax="saez"), "random rates"),
        (lambda: Solver(utility={"warmup": 5}), "full cost of labour"),
        (lambda: Solver(minimum_wage=7).regret([6, 7]), "wages has 6, .* the nearest is 7"),
        (lambda: Solver().regret([6]), r"wages must have the shape \(..., 2\)"),
        (lambda: Solver().regret([6, 6], [3] * 24), "jobs has 3"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_the_shipped_policy_has_its_recipe_and_employs_everyone():
    policy = load_policy("pretrained:labor_market")
    assert policy.recipe == load_recipe(FOLDER / "labor_market.yaml")
    assert played(policy.make_batch(8, 0), policy)["mean_employment"].mean() > 0.95


def learned(**settings):
    learner = load_recipe("ppo", settings={"scenario": NAME, "max_cycles": 3, **settings}).make_learner()
    while not learner.finished:
        learner.collect()
        learner.update()
    policy = learner.recipe.make_policy(learner.state())
    return {name: values.mean() for name, values in played(policy.make_batch(256, 0), policy).items()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("minimum", "seed", "wage", "employment"),
    [(0, 0, 6, 0.4), (0, 1, 6, 0.4), (0, 2, 6, 0.4), (9, 0, 9, 0.7), (10.5, 0, 0, 0)],
)
def test_a_learned_monopsony_gives_the_known_answers(minimum, seed, wage, employment):
    metrics = learned(**ONE_FIRM | {"minimum_wage": minimum}, seed=seed, total_steps=150_000)
    assert metrics["wage"] == pytest.approx(wage, rel=0.05, abs=0.1)
    assert metrics["employment"] == pytest.approx(employment, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_two_learned_firms_pay_the_known_wage(seed):
    assert learned(**TWO_FIRMS, firms={"wage_step": 0.25}, seed=seed)["wage"] == pytest.approx(7, rel=0.05)
