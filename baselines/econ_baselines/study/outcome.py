"""What an economy looks like under a trained policy, over episodes that it never trained on."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from econ_baselines.ppo.policy import PPOPolicy
from econ_baselines.study._budget import totals
from econ_baselines.study._own import measure
from econ_baselines.study.defaults import income_tax
from econ_baselines.study.ranks import count_ranks, mean, mean_by_rank, skill_ranks
from econ_envs import Batch
from econ_envs.components import Build, Gather, IncomeTax, TaxSettings
from econ_envs.components.foreign_trade import ForeignTrade
from econ_envs.core.economy import economy_of
from econ_envs.core.policy import episode
from econ_envs.economics.brackets import tax_due

_METRICS = {
    "productivity": "productivity",
    "equality": "equality",
    "inverse_income_utility": "social_welfare/inv_income_weighted_utility",
    "mean_utility": "mean_utility",
    "welfare": "welfare",
    "estimated_elasticity": "PeriodicTax/saez/estimated_elasticity",
}
_AGENT_METRICS = ("utility", "wealth", "labor", "houses", "bought", "sold")
_TAX_DAY = {"income": "records.income", "rates": "rates", "days": "records.days"}


def outcome(policy: PPOPolicy, own_metrics: Mapping[str, str] | None = None) -> dict[str, Any]:
    """Return mean metrics over the evaluation worlds. Those by rank are of the agents present at the end."""
    batch, steps = _evaluation_episode(policy)
    tax, days = income_tax(batch.settings), []
    for step, _ in enumerate(steps):
        if not step:
            count = count_ranks(batch)
        elif tax and step % tax.period == 0:
            days.append(_tax_day(batch.snapshot()))
    metrics, agents, state = batch.metrics(), batch.agent_metrics(), batch.snapshot()
    missing = np.full(batch.n_worlds, np.nan)
    results = {name: metrics.get(metric, missing) for name, metric in _METRICS.items()}
    results["product"] = results["productivity"] * results["equality"]
    results["price"] = _mean_price(metrics, missing)
    results |= measure(batch, own_metrics or {})
    each = {name: agents[name] for name in _AGENT_METRICS if name in agents}
    each |= _gathered(batch, agents, state)
    ranks, rates, by_period = skill_ranks(batch, count), [], []
    by_rank = partial(mean_by_rank, ranks=ranks, count=count, weights=agents.get("weight"))
    books = _books(batch, by_rank, agents.get("weight", 1))
    if tax and days:
        incomes, schedules = _periods(days, state["agents.serial"])
        each |= _shifting(incomes, schedules, tax)
        rates = [mean(bracket) for bracket in np.moveaxis(schedules, 2, 0)]
        by_period = np.transpose([by_rank(period) for period in incomes]).tolist()
    return {name: mean(values) for name, values in results.items()} | {
        "tax_rates": rates,
        "by_rank": {name: by_rank(values) for name, values in each.items()} | totals(books),
        "period_income": by_period,
        **books,
    }


def _evaluation_episode(policy: PPOPolicy) -> tuple[Batch, Iterator[Any]]:
    batch = policy.make_batch(policy.recipe.evaluation_worlds, policy.recipe.evaluation_seed, ledger=True)
    policy.seed(policy.recipe.evaluation_seed)
    return batch, episode(batch, policy)


def _books(batch: Batch, by_rank: Any, weights: Any) -> dict[str, Any]:
    """Return the ledger by skill rank and the budget, each as kind -> account -> coin."""

    def by_kind(accounts: Mapping[str, np.ndarray], kinds: tuple[str, ...], summary: Any) -> dict[str, Any]:
        return {
            kind: {name: summary(flows) for name, flows in accounts.items() if batch.accounts[name] == kind}
            for kind in kinds
        }

    incomes = by_kind(batch.ledger(), ("income",), lambda flows: mean((weights * flows).sum(axis=1)))
    return {
        "accounts": by_kind(
            batch.ledger(since_arrival=True), ("income", "tax", "transfer", "other"), by_rank
        ),
        "budget": by_kind(batch.budget(), ("tax", "transfer", "investment", "spending"), mean),
        "total_income": sum(incomes["income"].values()),
    }


def _tax_day(state: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return a tax day's incomes and rates. With regions, the rates are the average agent's."""
    day = {"serial": state["agents.serial"]}
    if (people := state.get("Regions.population")) is None:
        return day | {name: state[f"{IncomeTax.name}.{stored}"] for name, stored in _TAX_DAY.items()}
    income, rates, days = (
        np.stack([state[f"region_{k}.{IncomeTax.name}.{stored}"] for k in range(people.shape[1])], axis=1)
        for stored in _TAX_DAY.values()
    )
    return day | {
        "income": np.take_along_axis(income, state["Regions.home"][:, None], axis=1)[:, 0],
        "rates": (people[..., None] * rates).sum(axis=1) / np.maximum(1, people.sum(axis=1))[:, None],
        "days": days[:, 0],
    }


def _mean_price(metrics: Mapping[str, np.ndarray], missing: np.ndarray) -> np.ndarray:
    """Return the mean price of all units that were sold in each world's market."""
    sales = {name: count for name, count in metrics.items() if re.fullmatch(r"Trade/.*/Sell.*/n_sales", name)}
    coin = sum(
        np.nan_to_num(count * metrics[name.replace("n_sales", "price")]) for name, count in sales.items()
    )
    units = sum(sales.values())
    return coin / np.where(units, units, missing)


def _gathered(batch: Batch, agents: Mapping[str, Any], state: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Units that were held, sold or built with, and not bought. It is unknown if goods also go abroad."""
    if "harvest" in agents:
        return {"gathered": agents["harvest"]}
    components = economy_of(batch.settings).components
    if not any(isinstance(part, Gather) for part in components) or any(
        isinstance(part, ForeignTrade) for part in components
    ):
        return {}
    held = (state["agents.goods"] + state["agents.goods_escrow"]).sum(axis=2)
    builds = [part for part in components if isinstance(part, Build)]
    used = sum(state[f"{part.name}.built"] * sum(part.settings.recipe.values()) for part in builds)
    return {"gathered": held + used + agents.get("sold", 0) - agents.get("bought", 0)}


def _periods(days: list[dict[str, np.ndarray]], last_serials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Incomes (periods, worlds, slots) and rates (periods, worlds, brackets); NaN where there were none."""
    stacked = {name: np.stack([day[name] for day in days]) for name in days[0]}
    held = (stacked["days"] == np.arange(1, len(days) + 1)[:, None])[..., None]
    incomes = np.where(held & (stacked["serial"] == last_serials), stacked["income"], np.nan)
    return incomes, np.where(held, stacked["rates"], np.nan)


def _shifting(incomes: np.ndarray, schedules: np.ndarray, tax: TaxSettings) -> dict[str, np.ndarray]:
    """Signs of income that is moved between periods, for agents who saw them all."""
    periods, cutoffs, level = len(incomes), tax.bracket_cutoffs(), incomes.mean(axis=0)
    smooth = np.full_like(level, np.nan)
    for world, slot in np.argwhere(np.isfinite(level)):
        smooth[world, slot] = sum(
            tax_due(level[world, slot], cutoffs, rates) for rates in schedules[:, world]
        )
    if periods < 4:
        return {"tax_if_smooth": smooth}
    time = (np.arange(periods) - (periods - 1) / 2)[:, None, None]
    swings = incomes - level - time * (time * incomes).sum(axis=0) / (time**2).sum()
    spread = (swings**2).sum(axis=0)
    lagged = (swings[1:] * swings[:-1]).sum(axis=0) / np.where(spread > 1e-9, spread, np.nan)
    # Independent incomes give about -2 / periods, because the level and the trend were taken out.
    return {"tax_if_smooth": smooth, "income_autocorrelation": lagged + 2 / periods}
