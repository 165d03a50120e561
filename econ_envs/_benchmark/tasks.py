"""The tasks themselves. docs/benchmark.md describes them."""

from functools import partial
from typing import Any

from econ_envs import (
    commons_v0,
    gather_trade_build_v0,
    labor_market_v0,
    migration_v0,
    one_step_economy_v0,
    public_works_v0,
    savings_v0,
    tax_competition_v0,
)
from econ_envs._benchmark.task import Task
from econ_envs.core.batch import Batch
from econ_envs.core.settings import unknown


def _exact_saving(batch: Batch) -> savings_v0.Solver:
    return savings_v0.Solver(batch.settings, atomistic=False)  # type: ignore[arg-type]


_ONE_STEP = {"n_workers": 20, "tax": {"cutoffs": (0, 30, 100), "rate_step": 0.1}}
_OTHER_WAGES = {"skills": {"labor": {"max_multiplier": 8, "pareto_param": 2}}}
_BEST_RESPONSES = partial(one_step_economy_v0.scripted, rates=(0, 0, 0))  # only the workers' part is used
_IGNORING_TAX = partial(_BEST_RESPONSES, ignore_tax=True)

_OTHER_PAY = {"skills": {"build": {"max_multiplier": 2}}}
_OTHER_MAP_AND_PAY: dict[str, Any] = {"map": {"layout": "uniform"}, **_OTHER_PAY}
_OTHER_FRONTIER = {"kind": "uniform", "height": 15, "width": 15, "wood_coverage": 24, "stone_coverage": 24}

_GREEDY = partial(commons_v0.scripted, restraint=0)
_TWO_GROVES = (*["WWWWWWWW....."] * 5, *["............."] * 3, *[".....WWWWWWWW"] * 5)
_OTHER_WOODS: dict[str, Any] = {
    "map": {"layout": {"rows": _TWO_GROVES}},
    "skills": {"harvest": {"skills": "lognormal"}},
}

_TASKS = (
    Task(
        "one_step_workers_v0",
        "one_step_economy_v0",
        ("worker",),
        budget=20_000,
        _settings=_ONE_STEP | {"tax": {"cutoffs": (0, 30, 100), "rates": (0.1, 0.3, 0.4), "rebate": False}},
        _references={"exact optimum": one_step_economy_v0.scripted},
        _unseen_settings=_OTHER_WAGES,
    ),
    Task(
        "one_step_planner_v0",
        "one_step_economy_v0",
        ("planner",),
        budget=20_000,
        _settings=_ONE_STEP,
        _references={"exact optimum": one_step_economy_v0.scripted},
        _partners=_BEST_RESPONSES,
        _unseen_settings=_OTHER_WAGES,
    ),
    Task(
        "one_step_two_level_v0",
        "one_step_economy_v0",
        ("worker", "planner"),
        budget=40_000,
        _settings=_ONE_STEP | {"welfare": "rawlsian"},  # which needs both work and a tax
        _references={"exact optimum": one_step_economy_v0.scripted},
        _unseen_partners={"scripted": _BEST_RESPONSES, "ignoring tax": _IGNORING_TAX},
        _unseen_settings=_OTHER_WAGES,
    ),
    Task(
        "savings_households_v0",
        "savings_v0",
        ("household",),
        budget=50_000,
        _settings={
            "max_cycles": 6,
            "n_households": 8,
            "starting_coin": 7,
            **dict.fromkeys(("labor_tax", "capital_tax", "consumption_tax"), 0),
            "work": {"hours": 1, "risk": {"deviation": 0}},
            "production": {"depreciation": 1, "market": False},
        },
        _references={"exact optimum": _exact_saving},
        _unseen_settings={"wealth": {"starting_coin": 20}},
    ),
    Task(
        "labor_market_firms_v0",
        "labor_market_v0",
        ("firm",),
        budget=100_000,
        _settings={"max_cycles": 30, "minimum_wage": 0, "tax": None},
        _references={"exact optimum": labor_market_v0.scripted},
        _partners=labor_market_v0.scripted,
        _unseen_partners={"generous": partial(labor_market_v0.scripted, wage=8)},
        _unseen_settings={"map": {"commute": {"distance_cost": 16}}},
    ),
    Task(
        "labor_market_two_level_v0",
        "labor_market_v0",
        ("worker", "firm", "planner"),
        budget=100_000,
        _settings={"max_cycles": 30, "tax": None},
        _references={"minimum wage of 9": partial(labor_market_v0.scripted, minimum_wage=9)},
        _unseen_partners={"scripted": labor_market_v0.scripted},
        _unseen_settings={"map": {"commute": {"distance_cost": 8}}},
    ),
    Task(
        "commons_workers_v0",
        "commons_v0",
        ("worker",),
        budget=500_000,
        _settings={"fee": 0, "quota": None},
        _references={"restrained script": commons_v0.scripted, "greedy script": _GREEDY},
        _unseen_partners={"scripted": commons_v0.scripted, "greedy": _GREEDY},
        _unseen_settings=_OTHER_WOODS,
    ),
    Task(
        "commons_planner_v0",
        "commons_v0",
        ("planner",),
        budget=500_000,
        _settings={"fee": 0},
        _references={f"quota of {quota}": partial(_GREEDY, quota=quota) for quota in (5, 6)},
        _partners=_GREEDY,
        _unseen_partners={"scripted": partial(commons_v0.scripted, restraint=0.1)},
        _unseen_settings=_OTHER_WOODS,
    ),
    Task(
        "public_works_planner_v0",
        "public_works_v0",
        ("planner",),
        budget=500_000,
        _settings={"rough_effort": 6, "tax": (0.5,) * 7},
        _references={"one bridge and its road": public_works_v0.scripted},
        _partners=public_works_v0.scripted,
        _unseen_settings={"map": {"rough_effort": 9}, **_OTHER_PAY},
    ),
    Task(
        "migration_planner_v0",
        "migration_v0",
        ("planner",),
        budget=500_000,
        _settings={"population_weight": 0},
        _references={"no admission, 60% tax": partial(migration_v0.scripted, places=0, tax_rate=0.6)},
        _partners=migration_v0.scripted,
        _unseen_partners={"scripted": partial(migration_v0.scripted, price=5)},
        _unseen_settings={"map": {"layout": _OTHER_FRONTIER}, **_OTHER_PAY},
    ),
    Task(
        "gather_trade_build_workers_v0",
        "gather_trade_build_v0",
        ("worker",),
        budget=1_000_000,
        _settings={"tax": "none"},
        _references={"pretrained": "pretrained:free_market"},
        _unseen_partners={"scripted": gather_trade_build_v0.scripted},
        _unseen_settings=_OTHER_MAP_AND_PAY,
    ),
    Task(
        "gather_trade_build_two_level_v0",
        "gather_trade_build_v0",
        ("worker", "planner"),
        budget=1_000_000,
        _settings={"welfare": "inverse_income_utility"},  # Equality times productivity would reward overwork.
        _references={"pretrained": "pretrained:free_market"},
        _unseen_partners={"scripted": gather_trade_build_v0.scripted},
        _unseen_settings=_OTHER_MAP_AND_PAY,
    ),
    Task(
        "tax_competition_two_level_v0",
        "tax_competition_v0",
        ("worker", "planner"),
        budget=500_000,
        _settings={},
        _references={"pretrained": "pretrained:tax_competition"},
        _unseen_partners={"scripted": tax_competition_v0.scripted},
        _unseen_settings=_OTHER_MAP_AND_PAY,
    ),
)
_BY_NAME = {each.name: each for each in _TASKS}


def tasks_available() -> list[str]:
    """The names of the benchmark's tasks."""
    return list(_BY_NAME)


def task(name: str) -> Task:
    """The benchmark task of that name. An unknown name raises `ValueError`."""
    if name not in tasks_available():
        raise ValueError(unknown("task", name, _BY_NAME))
    return _BY_NAME[name]
