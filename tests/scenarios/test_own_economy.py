"""A user's own population, preferences and welfare, against textbook formulas and the engine."""

import warnings

import numpy as np
import pytest
from pytest import approx

from econ_envs import make_batch, one_step_economy_v0, scenario_settings
from econ_envs.components import Population
from econ_envs.one_step_economy_v0 import Solver
from stage import GTB, play

ONE_STEP = "one_step_economy_v0"
TYPES = {"wages": [4, 9, 15, 30], "weights": [3, 4, 2, 1], "tastes": [1, 2, 0.5, 1]}
BRACKETS = {"cutoffs": [0, 100, 400]}
SCHEDULES = np.array([[0, 0, 0], [0.2, 0.4, 0.6], [0.7, 0.1, 0.3], [-0.4, 0.2, 0.5], [-0.3, -0.1, 0]])
PREFERENCES = [
    {"elasticity": 0.5, "labor_cost": 0.02},
    {"elasticity": 1, "labor_cost": 1, "participation_cost": 30},
    {"function": "crra", "eta": 1, "elasticity": 0.5, "labor_cost": 3e-5},
    {"function": "crra", "eta": 3, "elasticity": 1, "labor_cost": 2e-8},
    {"function": "isoelastic", "eta": 1, "labor_cost": 0.04, "tastes": [1, 1.5]},
]


def pareto_wages(a, e, count=10_000):
    return (1 - (np.arange(count) + 0.5) / count) ** (-1 / (a * (1 + e)))


@pytest.mark.parametrize(("a", "e"), [(2, 0.25), (3, 0.5)])
def test_the_top_rate_that_raises_most_is_saezs(a, e):
    solver = Solver(
        population=pareto_wages(a, e),
        utility={"elasticity": e, "labor_cost": 1},
        labor={"max_hours": 4, "hours_step": 0.002},
        tax={"cutoffs": [0, 2]},
    )
    tops = np.linspace(0, 1, 101)
    revenue = solver.metrics(np.column_stack([np.full_like(tops, 0.2), tops]))["tax_collected"]
    assert tops[revenue.argmax()] == approx(1 / (1 + a * e), abs=0.02)


@pytest.mark.parametrize("elasticity", [0.25, 1])
def test_hours_have_the_stated_elasticity(elasticity):
    utility, labor = {"elasticity": elasticity, "labor_cost": 1}, {"max_hours": 20, "hours_step": 0.01}
    solver = Solver(population=[4, 16], utility=utility, labor=labor, tax={"cutoffs": [0]})
    assert solver.best_response([0.5]) == approx((0.5 * np.array([4, 16])) ** elasticity, abs=0.006)


@pytest.mark.parametrize("eta", [0.5, 1, 2, 6])
def test_crra_workers_meet_their_first_order_condition_in_any_currency(eta):
    wages, cost = np.array([20_000.0, 90_000.0]), 50_000.0 ** (1 - eta)
    utility = {"function": "crra", "eta": eta, "elasticity": 0.5, "labor_cost": cost}
    solver = Solver(
        population=wages, utility=utility, labor={"max_hours": 4, "hours_step": 0.002}, tax={"cutoffs": [0]}
    )
    hours, coin = solver.best_response([0.3]), solver.agent_metrics([0.3])["wealth"]
    assert coin**-eta * 0.7 * wages == approx(cost * hours**2, rel=0.02)


def test_a_fixed_cost_keeps_low_wages_out_of_work():
    utility = {"elasticity": 1, "labor_cost": 1, "participation_cost": 10}
    people = {"wages": [4, 5, 5], "participation_costs": [0, 0, 3]}
    solver = Solver(population=people, utility=utility, tax={"cutoffs": [0]})
    assert solver.best_response([0]).tolist() == [0, 5, 0]  # work gains half the square of the wage


@pytest.mark.parametrize("utility", [{"elasticity": 0.3}, {"function": "crra", "eta": 2, "elasticity": 0.5}])
def test_observed_hours_are_chosen_under_the_tax_that_they_were_observed_under(utility):
    people = {"wages": [12, 25, 80, 15], "hours": [1500, 2080, 2400, 0], "observed_rate": 0.25}
    labor = {"max_hours": 4000, "hours_step": 10}
    solver = Solver(population=people, utility=utility, labor=labor, tax={"cutoffs": [0]})
    assert solver.best_response([0.25]).tolist() == people["hours"]


@pytest.mark.filterwarnings("ignore:the cap")
@pytest.mark.parametrize("requirement", [0, 900])
@pytest.mark.parametrize("utility", PREFERENCES, ids=str)
def test_the_solver_agrees_with_the_engine_and_with_trying_every_choice(utility, requirement):
    settings = {
        "population": TYPES,
        "utility": utility,
        "tax": BRACKETS | {"revenue_requirement": requirement},
    }
    exact, textbook = Solver(atomistic=False, **settings), Solver(**settings)
    hours = np.array([20, 0, 35, 10])
    deviations = np.tile(hours, (101, 1))
    deviations[:, 2] = np.arange(101)
    for rates in SCHEDULES:
        played = exact.agent_metrics(rates, deviations)["utility"][:, 2]
        assert exact.utilities(rates, hours)[2] == approx(played, rel=1e-9, abs=1e-15)
        own = textbook.utilities(rates, hours)[np.arange(4), hours]
        assert own == approx(exact.agent_metrics(rates, hours)["utility"], rel=1e-9, abs=1e-15)
    many = Solver(**settings | {"population": {name: values * 50 for name, values in TYPES.items()}})
    assert many.regret(SCHEDULES, many.best_response(SCHEDULES)).max() < 0.01
    assert many.regret(SCHEDULES, many.best_response(SCHEDULES) // 2).max() > 0.05


@pytest.mark.parametrize(
    "welfare", ["utilitarian", "rawlsian", "equality_times_productivity", "inverse_income_coin"]
)
def test_a_weight_is_so_many_people(welfare):
    rows = {name: np.repeat(TYPES[name], TYPES["weights"]) for name in ("wages", "tastes")}
    settings = {"utility": PREFERENCES[0], "welfare": welfare, "tax": BRACKETS | {"revenue_requirement": 500}}
    weighted, listed = (Solver(population=people, **settings).metrics(SCHEDULES) for people in (TYPES, rows))
    for name in "welfare", "productivity", "equality", "tax_collected", "lump_sum", "mean_utility":
        assert weighted[name] == approx(listed[name]), name


def test_welfare_functions_and_the_gini_index_are_the_usual_ones():
    def solver(**changes):
        return Solver(**{"population": TYPES, "utility": PREFERENCES[0], "tax": BRACKETS} | changes)

    each, weights = solver().agent_metrics(SCHEDULES[1]), np.array(TYPES["weights"])
    utility, wealth, given = each["utility"], each["wealth"], np.array([4, 3, 2, 0])
    assert solver(welfare="rawlsian").welfare(SCHEDULES[1]) == utility.min()
    assert solver(welfare="utilitarian").welfare(SCHEDULES[1]) == approx(np.average(utility, weights=weights))
    for own in (
        solver(welfare={"function": "utilitarian", "pareto_weights": given}),
        solver(welfare="utilitarian", population=TYPES | {"welfare_weights": given}),
    ):
        assert own.welfare(SCHEDULES[1]) == approx(np.average(utility, weights=weights * given))
    gini = weights @ np.abs(wealth[:, None] - wealth) @ weights / (2 * weights.sum() * weights @ wealth)
    assert solver().metrics(SCHEDULES[1])["equality"] == approx(1 - gini)


def test_the_best_schedule_raises_the_required_revenue_or_there_is_none():
    def solver(**tax):
        return Solver(
            population=TYPES, utility=PREFERENCES[0], welfare="utilitarian", tax={"cutoffs": [0]} | tax
        )

    assert solver(revenue_requirement=300).metrics([0])["lump_sum"] == approx(-30)
    kept = solver(revenue_requirement=300, rebate=False, rate_min=-0.5)
    assert kept.metrics([0])["deficit"] == 300
    assert kept.metrics(kept.optimum().rates)["tax_collected"] >= 300
    with pytest.raises(ValueError, match=r"raises tax\.revenue_requirement"):
        solver(revenue_requirement=1e6).optimum()


def test_a_cap_on_hours_that_binds_gets_a_warning():
    with pytest.warns(UserWarning, match="cap of 100 hours binds for 1 of 2 workers"):
        Solver(population=[5, 30]).best_response([0] * 7)
    with warnings.catch_warnings(action="error"):
        assert Solver(population=[5, 30], labor={"max_hours": 400}).best_response([0] * 7).tolist() == [
            42,
            250,
        ]


def test_scripted_workers_choose_their_hours_in_steps():
    batch = make_batch(ONE_STEP, population=[3, 6], labor={"max_hours": 80, "hours_step": 2.5}, tax="none")
    policy = one_step_economy_v0.scripted(batch)
    batch.reset(0), batch.step(policy()), batch.step(policy())
    assert batch.agent_metrics()["labor"].tolist() == [[25, 50]]


@pytest.mark.slow
def test_100_000_rows_give_the_textbooks_best_flat_rate(tmp_path):
    wages = np.random.default_rng(0).lognormal(3, 0.5, 100_000).round(2)
    np.savetxt(tmp_path / "wages.csv", np.append(wages, 0), header="wage", comments="", fmt="%.2f")
    solver = Solver(
        population=tmp_path / "wages.csv",
        utility={"elasticity": 0.5, "labor_cost": 1},
        labor={"max_hours": 20, "hours_step": 0.02},
        tax={"cutoffs": [0], "rate_step": 0.01},
        welfare="rawlsian",
    )
    assert len(solver.wages) == 100_001
    assert solver.optimum().rates[0] == approx(1 / (1 + 0.5), abs=0.011)  # the peak of the Laffer curve


@pytest.mark.parametrize("scenario", [GTB, "public_works_v0", "migration_v0"])
def test_a_gridworld_draws_its_agents_from_the_population(scenario):
    people = {"wages": [10, 50], "weights": [3, 1], "tastes": [2, 0.5]}
    utility = {"function": "crra", "eta": 2, "elasticity": 1, "labor_cost": 1e-4, "participation_cost": 0.1}
    batch = make_batch(scenario, 200, seed=0, population=people, utility=utility)
    batch.reset()
    play(batch, 20)
    agents, pay = batch.agent_metrics(), batch.snapshot()["Build.pay"]
    builders = agents["active"] & (pay > 0)
    assert set(zip(pay[builders] / batch.settings.build.payment, agents["taste"][builders], strict=True)) == {
        (0.5, 2),
        (2.5, 0.5),
    }
    assert (agents["taste"][builders] == 2).mean() == approx(0.75, abs=0.07)
    wealth, labor = agents["wealth"], agents["labor"]
    worth = np.where(wealth >= 1, -1 / np.maximum(1, wealth), wealth - 2)
    expected = worth - 1e-4 * agents["taste"] * labor**2 / 2 - 0.1 * (labor > 0)
    assert agents["utility"][builders] == approx(expected[builders])
    assert "Utility-taste" in [field.name for field in batch.fields(next(iter(batch.slots)))]


def saez_rates(unit, **saez):
    """After three episodes of best responses, where nobody reaches the top bracket."""
    wages, tax = (
        unit * pareto_wages(3, 0.5, 500),
        {"cutoffs": unit * np.array([0, 1.5, 1000]), "model": "saez"},
    )
    batch = make_batch(
        ONE_STEP,
        population=wages,
        utility={"elasticity": 0.5, "labor_cost": unit},
        labor={"max_hours": 4, "hours_step": 0.002},
        tax=tax | {"saez": {"elasticity": 0.5} | saez},
        observation="compact",
        seed=0,
    )
    policy = one_step_economy_v0.scripted(batch)
    for _ in range(6):
        batch.reset(), batch.step(policy()), batch.step(policy())
    incomes = (batch.agent_metrics()["labor"] * wages)[0] / unit
    return [batch.metrics()[f"tax_rate_{b}"].item() for b in range(3)], incomes


def test_the_standard_saez_formula_is_the_textbooks_in_any_unit_of_coin():
    rates, incomes = saez_rates(1, formula="standard")
    top = incomes[incomes > 1.5]
    weight = ((top - 1.5) / top).sum() / (top - 1.5).sum() / np.mean(1 / incomes)
    tail = top.mean() / (top.mean() - 1.5)
    assert rates[1] == rates[2] == approx((1 - weight) / (1 - weight + tail * 0.5), abs=0.01)
    for unit in 0.001, 1000:
        assert saez_rates(unit, formula="standard")[0] == approx(rates, abs=1e-4)  # but for ties in hours
    assert saez_rates(1)[0][2] == approx(1)  # under Foundation's formula


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"population": [1, -2]}, r"row 2 \(counting from 1\): wage is -2"),
        ({"population": [1, np.nan]}, "row 2"),
        ({"population": {"wages": [1, 2], "weights": [1]}}, "2 wages but 1 weights"),
        ({"population": {"wage": [1, 2]}}, "did you mean 'wages'"),
        ({"population": [1, 2], "n_workers": 5}, "population has 2 rows"),
        ({"population": [1, 2], "labor": {"max_multiplier": 3}}, "wages are the population's"),
        ({"population": {"wages": [1, 2], "hours": [1, 1]}, "utility": {"function": "crra"}}, "elasticity"),
        ({"labor": {"max_hours": 4000}}, "2,048 times hours_step"),
        ({"utility": {"eta": 2}}, "may be 'crra'"),
        ({"welfare": {"pareto_weights": [2, 1]}}, "not 'utilitarian'"),
        ({"tax": {"model": "saez", "saez": {"formula": "standard"}}}, "needs an elasticity"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        scenario_settings(ONE_STEP, **settings)


CLEAN = "id,wage,weight\n1,12.5,1500\n2,30.25,2\n"


def read(tmp_path, text, encoding="utf-8", **options):
    (path := tmp_path / "people.csv").write_bytes(text.encode(encoding))
    return Population(file=path, **options)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("sep=;\nRégion;Wage;Weight\nÎle;12,50 €;1.500\n;;\nSud;30,25 €;2\n", "cp1252"),
        ('Survey of 2020\n\n Wages ,WEIGHT,\n$12.50,"1,500",\n$30.25,2,\n', "utf-8"),
        ('"","wage","weight"\n"1",1.25e+01,1500\n"2",30.25,2\n"3",9,0\n', "utf-8"),
    ],
)
def test_a_file_as_excel_r_or_stata_saves_it_gives_the_same_population(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == Population(wages=[12.5, 30.25], weights=[1500, 2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "3,NA,1\n4,.,1\n", "line 4: wage is 'NA', which is not a number, and 1 more row"),
        (CLEAN + "3,9\n", "line 4: weight is ''"),
        (CLEAN + "\n3,-9,1\n", "line 5: wage is -9"),
        (CLEAN + "3,9,5,1\n", "line 4 has 4 cells"),
        (CLEAN + "Total,42.75,1502\n", "line 4 is a summary row"),
        ("id;wage\n1;1.250\n2;900\n", "line 2: wage is '1.250', which is ambiguous"),
        ("wage,Wage\n1,2\n", "2 columns are named"),
        ("pay\n1\n2\n", "no column 'wage'.*columns="),
        ("wage\n" + "1\n" * 1_100_000, "limit of 1,000,000 rows"),
    ],
    ids=range(9),
)
def test_a_bad_row_is_named(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_a_files_own_headings_and_decimal_mark(tmp_path):
    text = "pay;perwt\n1.250;2\n900;1\n"
    found = read(tmp_path, text, columns={"wage": "pay", "weight": "perwt"}, decimal=",")
    assert (found.wages, found.weights) == ((1250, 900), (2, 1))
    with pytest.warns(UserWarning, match="If 'perwt' holds the population weights"):
        assert read(tmp_path, text, columns={"wage": "pay"}, decimal=".").wages == (1.25, 900)


def test_groups_keep_the_people_and_nearly_their_income():
    wages = pareto_wages(2, 0.25)
    grouped = Population(wages=wages, groups=50)
    assert len(grouped.wages) == 50 and sum(grouped.weights) == 10_000
    assert np.dot(grouped.wages, grouped.weights) == approx(wages.sum(), rel=0.002)
