"""Each setting of each scenario changes an episode, or is refused or warned of and truly changes nothing.

The settings are read off the classes, so a new one is tried without being listed here.
"""

import hashlib
import warnings
from functools import reduce
from typing import Literal, get_args, get_origin

import numpy as np
import pytest

from econ_envs import Component, make_batch, one_step_economy_v0, scenario_settings
from econ_envs.adapters.packing import RolePacker
from econ_envs.core.settings import Settings, keeping_unused
from stage import GTB, SCENARIOS

pytestmark = pytest.mark.filterwarnings("ignore:.*has no effect")

ONE_STEP = "one_step_economy_v0"
MAP = {"rows": ["..WS..", "W.S.WS", "SW.@.W", ".S.W.S", "W..S..", "..WS.."]}
RIVER = {"rows": ["WS.@^WS", "S..=+SW", ".W.@^^.", "..S=.W."]}
TAX = {"period": 4, "usd_scaling": 10_000}
LIVELY = {"max_cycles": 40, "regrowth": {"probability": 0.4}, "tax": TAX, "layout": MAP}
MARKET = {"starting_coin": 8, "auction": {"max_price": 2, "order_duration": 5, "max_orders": 2}}
# Small economies, in which random play soon meets every rule.
BASES = {
    GTB: LIVELY | MARKET | {"wealth_tax": {"period": 5}},
    ONE_STEP: {"n_workers": 12},
    "commons_v0": {"max_cycles": 40, "layout": MAP, "period": 8, "stock": {"probability": 0.4}},
    "public_works_v0": LIVELY | {"layout": RIVER, "house_decay": 2, "works": {"lifetime": 8, "credit": 10}},
    "migration_v0": LIVELY | MARKET | {"house_decay": 2},
    "labor_market_v0": {"max_cycles": 18, "n_workers": 6},
    "savings_v0": {"max_cycles": 12, "n_households": 4, "period": 4},
    "tax_competition_v0": LIVELY | MARKET | {"tax": TAX | {"cutoffs": None}, "n_workers": 4},
}
# Other values, where halving a number or taking a choice's other values will not do. By the path's end.
OTHERS = {
    "extra_components": [[f"{__name__}:Gift"]],
    "max_workers": [5],
    "start": ["random"],  # "auto" stands for one of the other two
    "order": [["gather", "auction", "build"]],
    "layout.rows": [[".=SW+.", *MAP["rows"][1:]]],
    "layout.file": ["river_valley"],
    "layout.water_row": [2],
    "layout.top_ranks": [[1]],
    "build.recipe": [{"Wood": 1}],
    "build.landmark": [],  # each built-in scenario has one kind of house: see tests/extending
    "goods": [{"Wood": {"probability": 1}}],
    "tax.model": ["none", "us_federal", "saez", "planner"],
    "tax.rates": [(0.3,) * 7],
    "tax.cutoffs": [(0, 1, 2, 3, 4, 5, 6)],
    "tax.rate_max": [0.1],
    "tax.annealing": [[0, 0.1]],
    "saez.elasticity": [3],
    "saez.memory": [12],
    "saez.first_pairs": [[[5, 0.2]] * 10],
    "welfare.function": [
        "equality_times_productivity",
        "inverse_income_coin",
        "inverse_income_utility",
        "utilitarian",
        "rawlsian",
    ],
    "labor_exponent": [3],
    "population": [{"wages": list(range(1, 13))}],
    "utility.elasticity": [0.5],
    "utility.tastes": [(1, 2)],
    "welfare.pareto_weights": [(2, 1)],
    "utility.linear_below": [30],
    "fee": [0.2],
    "quota": [1, None],
    "admission": [2],
    "max_arrivals": [1],
    "capacity": [7],
    "outside_income": [1],
    "n_firms": [1],
    "minimum_wage": [7],
    "saving": [{"period": 4}],
    "work.hours": [1, None],
    **{f"{base}_tax": [0.2] for base in ("labor", "capital", "consumption")},
}
# Each choice is a case for the settings beside it. These are the cases that reach further.
SAEZ = {"tax": {"model": "saez", "saez": {"memory": 10}}}
UNIFORM = {"kind": "uniform", "height": 12, "width": 12, "wood_coverage": 0.1, "stone_coverage": 0.1}
CASES = [
    (GTB, {"observation": "compact"}, "vision"),
    (GTB, {"max_arrivals": 3}, "max_workers"),
    (GTB, {"government": {"period": 5}}, "government"),
    (GTB, {"government": {"period": 5, "basic_income": 1}, "tax": None, "wealth_tax": None}, "government"),
    (GTB, {"utility": {"warmup": 3}}, "utility"),
    (GTB, {"utility": {"warmup": 3, "warmup_method": "auto"}}, "utility"),
    (GTB, {"layout": UNIFORM}, ("layout", "spare_sources")),
    (GTB, {"layout": UNIFORM | {"kind": "quadrant"}}, "layout"),
    (GTB, {"layout": UNIFORM | {"kind": "multi_zone"}}, "layout"),
    (GTB, {"layout": MAP | {"kind": "split"}}, "layout"),
    (GTB, {"regrowth": {"goods": {good: {"halfwidth": 1} for good in ("Stone", "Wood")}}}, "regrowth"),
    (GTB, SAEZ, "tax"),
    (
        GTB,
        {"tax": {"model": "saez", "saez": {"memory": 10, "elasticity": 1, "formula": "standard"}}},
        "tax.saez",
    ),
    (GTB, {"tax": "none"}, "planner_multi_action"),
    (ONE_STEP, {"tax": None}, "planner_multi_action"),
    ("commons_v0", {"layout": MAP | {"kind": "split"}}, "layout"),
    ("commons_v0", {"stock": {"goods": {"Wood": {"max_units": 3}}}}, "stock"),
    ("commons_v0", {"fee": 0.1, "quota": None}, ("period", "planner_multi_action")),
    ("labor_market_v0", {"observation": "compact"}, "vision"),
    ("labor_market_v0", {"minimum_wage": 7, "tax": None}, "planner_multi_action"),
    ("migration_v0", {"layout": MAP | {"kind": "split"}}, "layout"),
    ("migration_v0", {"tax": "none", "admission": 1}, "planner_multi_action"),
    ("public_works_v0", {"layout": {"rows": ["WS.@^WS", "S..=^SW"]}}, "works.road_cost"),
    ("public_works_v0", {"layout": {"rows": ["WS.^^WS", "S..++SW"]}}, "works.bridge_cost"),
    (GTB, {"saving": {"period": 8}}, ("saving", "utility")),
    ("savings_v0", {"work": {"hours": 1, "risk": {"deviation": 0}}}, ("work", "multi_action")),
    ("savings_v0", {"labor_tax": 0, "capital_tax": 0.1, "consumption_tax": 0.1}, "period"),
]
CHOICES = ("tax.model", "tax.rates", "tax.cutoffs", "welfare.function")
IN_CASES = ("saez", "auto")  # choices that need another setting beside them
CONFLICTS = (
    "period must be",
    "need the us_federal spacing",
    "one rate for each cutoff",
    "needs an elasticity",
    "needs fixed work.hours",
)


class Gift(Component):
    def step(self):
        self.agents.coin[self.agents.active] += 1


def leaves(settings, prefix=""):
    """Each setting's dotted name, and the other values to try."""
    for name, field in type(settings).model_fields.items():
        path, value = prefix + name, getattr(settings, name)
        listed = [values for end, values in OTHERS.items() if f".{path}".endswith(f".{end}")]
        if listed:
            others = listed[0]
        elif isinstance(value, Settings):
            yield from leaves(value, f"{path}.")
            others = [None] if type(None) in get_args(field.annotation) else []
        elif value is None and issubclass(section := get_args(field.annotation)[0], Settings):
            others = [section(period=5)]
        elif get_origin(field.annotation) is Literal:
            others = get_args(field.annotation)
        elif isinstance(value, bool):
            others = [not value]
        elif isinstance(value, int) and field.annotation is int:
            others = [value // 2 if value > 2 else value + 1]
        elif isinstance(value, int | float):
            others = [value / 2 or 0.5]
        else:
            pytest.fail(f"give {path} a value in OTHERS")
        yield path, [other for other in others if other != value]


def change(path, value):
    return reduce(lambda inner, name: {name: inner}, reversed(path.split(".")), value)


def episodes(settings):
    """A digest of all that a user sees in three episodes of random play, the last under given rates."""
    batch, seen = make_batch(settings, 12, seed=0), hashlib.sha256()
    for episode in range(3):
        if episode == 2 and "tax_rates" in batch.parameters:
            batch.set(tax_rates=0.3)
        batch.reset()
        while not batch.done.all():
            observations, rewards, _ = batch.step(batch.sample_actions())
            for role in batch.roles:
                for part in (*observations[role].values(), rewards[role]):
                    seen.update(part.tobytes())
        seen.update(np.array([*batch.metrics().values(), batch.snapshot()["agents.treasury"]]).tobytes())
    seen.update(str(batch.accounts).encode())
    shown = [(RolePacker(batch, role).observation_space(), batch.action_names(role)) for role in batch.roles]
    if batch._engine.world.economy.map_shape:
        shown.append(batch._engine.world.grid.sources.shape)  # the room for the editor's sources
    return seen.hexdigest(), str(shown)


def is_objected_to(base, path, value):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", f"{path}.* has no effect: ")
        try:
            make_batch(base.with_changes(**change(path, value)))
        except (ValueError, UserWarning) as error:
            assert "has no effect: " in str(error)
            return True
    return False


def faults(base, within=""):
    """The settings, among those that start with `within`, that change nothing or are refused wrongly."""
    found, before = [], episodes(base)
    for path, others in leaves(base):
        for value in others if path.startswith(within) else ():
            try:
                with keeping_unused():
                    changed = base.with_changes(**change(path, value))
            except ValueError as error:
                if not any(conflict in str(error) for conflict in CONFLICTS):
                    found.append(f"{path}={value} is not a valid value to try: {error}")
                continue
            counts = episodes(changed) != before
            if counts == is_objected_to(base, path, value):
                found.append(
                    f"{path}={value} {'is refused, but has an effect' if counts else 'has no effect'}"
                )
    return found


def base_of(name, changes=None):
    return scenario_settings(name, **BASES[name]).with_changes(**changes or {})


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_setting_has_a_value_to_try(name):
    tried = dict(leaves(base_of(name)))
    assert {path.partition(".")[0] for path, others in tried.items() if others} == set(
        type(base_of(name)).model_fields
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_setting_counts(name):
    assert faults(base_of(name)) == []


@pytest.mark.slow
@pytest.mark.parametrize(("name", "changes", "within"), CASES, ids=str)
def test_every_setting_counts_in_other_cases(name, changes, within):
    assert faults(base_of(name, changes), within) == []


def choices():
    for path, others in leaves(base_of(GTB)):
        for value in others if "." in path and not path.startswith(("tax.saez", "layout")) else ():
            if value not in IN_CASES and (path in CHOICES or isinstance(value, bool | str)):
                yield path, value


@pytest.mark.slow
@pytest.mark.parametrize(("path", "value"), list(choices()), ids=str)
def test_every_setting_counts_beside_each_choice(path, value):
    assert faults(base_of(GTB, change(path, value)), path.partition(".")[0] + ".") == []


def test_the_walk_finds_a_forgotten_setting_and_a_wrong_refusal():
    class Careless(one_step_economy_v0.Settings):
        n_spare: int = 1

        def without_effect(self):
            yield "n_workers", "it is thought so"

    assert faults(Careless(), "n_") == [
        "n_workers=50 is refused, but has an effect",
        "n_spare=2 has no effect",
    ]
