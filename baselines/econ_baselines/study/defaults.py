"""What a scenario allows a study, and the budgets and learning rates that suit it."""

from collections.abc import Mapping, Sequence
from typing import Any

from econ_baselines.ppo.recipe import LongHorizon
from econ_baselines.recipes.resolve import resolve
from econ_envs import Batch, Scenario, make_batch, scenario_settings
from econ_envs.components import TaxSettings
from econ_envs.core.economy import PLANNER
from econ_envs.core.policy import episode
from econ_envs.economics.brackets import US_FEDERAL_RATES

SCENARIO = "gather_trade_build_v0"
OF_INCOME_TAX = ("us_federal", "saez", "saez_tuned", "saez_standard", "flat")

# As shares of the steps that `econ train ppo` takes in the scenario.
_SHARES = {"base_steps": 1, "regime_steps": 1, "check_steps": 0.25, "frontier_steps": 1, "search_steps": 2}
_LONG_HORIZON = LongHorizon().model_dump(exclude={"after_steps"})
# Nothing falls over a regime's stage, so that output which stops moving has really settled.
_STEADY = {"final_entropy_share": 1, "final_lr_share": 1, "averaged_share": 0.33}
_OWN: dict[str, dict[str, Any]] = {
    SCENARIO: {
        "base_steps": 12_000_000,
        "regime_steps": 5_000_000,
        "check_steps": 2_000_000,
        "frontier_steps": 3_000_000,
        "search_steps": 6_000_000,
        "training": {"final_lr_share": 1, "averaged_share": 0},
    },
    "tax_competition_v0": {
        "base_steps": 3_000_000,
        "regime_steps": 1_500_000,
        "check_steps": 500_000,
        "frontier_steps": 1_000_000,
        "search_steps": 2_000_000,
        "training": {"long_horizon": None},
        "flat_rates": (0.3, 0.6, 0.9),
        "saez_elasticities": (0.1, 0.3, 1),
        "planner_scales": (0.5, 0.75, 1),
        "planner_lrs": (3e-4, 1e-3, 3e-3),
    },
    "one_step_economy_v0": {
        "training": {"peaks": 2},
        "adapting": {"n_steps": 2, "batch_size": 800, "beta_entropy": 0.04, "final_entropy_share": 0.8},
        "check_steps": 16_000,
        "flat_rates": (0.3, 0.45, 0.6),
        "saez_elasticities": (0.5, 1, 3),
        "planner_scales": (0.5, 0.7, 1),
        "planner_lrs": (3e-4, 1e-3, 3e-3),
    },
    "labor_market_v0": {
        "built_in": ("free_market", "planner"),
        "adapting": {"n_steps": 6, "batch_size": 2048, "discount_factor": 0, "beta_entropy": 0.05},
    },
    "savings_v0": {
        "base_steps": 300_000,
        "regime_steps": 400_000,
        "check_steps": 100_000,
        "adapting": {"n_steps": 10, "batch_size": 1600, "discount_factor": 1, "gae_lambda": 0.95},
        "checking": {"n_worlds": 64, "discount_factor": 1, "vf_coef": 10},
    },
}


def for_scenario(scenario: str, env: Mapping[str, Any], quick: bool) -> dict[str, Any]:
    """Defaults for the keys of a study."""
    ppo = resolve({"learner": "ppo", "scenario": scenario}).model_dump()
    tax = income_tax(scenario_settings(scenario, **env))
    evolves = tax and not _has_planner(scenario, {**env, **untaxed(env)})
    plans = ["planner"] * bool(tax or _has_planner(scenario, env))
    usual: dict[str, Any] = {name: round(share * ppo["total_steps"]) for name, share in _SHARES.items()} | {
        "built_in": ("free_market", *_possible(tax), *plans, *["planner_network"] * bool(evolves)),
        "planner": "evolution" if evolves else "ppo",
        "n_tuning_seeds": 3,
        "n_spread_seeds": int("labor_weight" in make_batch(scenario, **env).parameters),
        "max_stages": 3,
        "exploitability_limit": 0.03,
        "evaluation_worlds": 256,
        "flat_rates": (0.05, 0.15, 0.3),
        "saez_elasticities": (3, 10, 30),
        "planner_scales": (0.25, 0.5, 1),
        "planner_lrs": (1e-4, 3e-4, 1e-3),
        "training": {"fused": True},
        "adapting": {"labor_ramp": (0, 0), "long_horizon": None, **_LONG_HORIZON, **_STEADY},
        "checking": {"n_worlds": 256},
    }
    if evolves:
        usual["training"]["planner"] = ppo["planner"] | {"ordered_actions": True, "discount_factor": 1}
    for name, value in _OWN.get(scenario, {}).items():
        usual[name] = usual[name] | value if isinstance(value, dict) else value
    if quick:
        usual |= {name: usual[name] // 2 for name in _SHARES if name != "base_steps"}
        usual |= {"seeds": (0,), "n_tuning_seeds": 1, "n_spread_seeds": 0, "max_stages": 2}
    return usual


def income_tax(settings: Scenario) -> TaxSettings | None:
    tax = getattr(settings, "tax", None)
    return tax if isinstance(tax, TaxSettings) else None


def untaxed(env: Mapping[str, Any]) -> dict[str, Any]:
    """The change to complete settings that sets their income tax, if they have one, to zero."""
    tax = env.get("tax")
    if not isinstance(tax, Mapping) or tax.keys() != TaxSettings.model_fields.keys():
        return {}
    return {"tax": {**tax, "model": "none", "rates": None}}


def require_possible(scenario: str, env: Mapping[str, Any], built_in: Sequence[str], planner: str) -> None:
    tax = income_tax(scenario_settings(scenario, **env))
    if tax and tax.model != "planner":
        raise ValueError(
            f"each regime sets its own rates, so tax cannot be {tax.model!r}: "
            "add it as a regime, as in regimes.mine.tax=..."
        )
    if "planner" in built_in and not tax and not _has_planner(scenario, env):
        raise ValueError(f"built_in needs a planner, and {scenario} has none with these settings")
    for name in built_in:
        if name in OF_INCOME_TAX and name not in _possible(tax):
            raise ValueError(
                f"built_in has {name}, which needs {'other brackets' if tax else 'an income tax'}"
            )
    if planner == "evolution" and (not tax or _has_planner(scenario, {**env, **untaxed(env)})):
        raise ValueError(
            "planner=evolution is for a planner who sets an income tax and nothing else: use ppo"
        )


def _trial_episode(scenario: str, env: Mapping[str, Any]) -> Batch:
    """A batch after an episode of random play, which shows what the scenario spends and measures."""
    batch = make_batch(scenario, 3, seed=0, **{**env, "ledger": True})
    for _ in episode(batch, None):
        pass
    return batch


def _possible(tax: TaxSettings | None) -> list[str]:
    if tax is None:
        return []
    brackets = len(tax.bracket_cutoffs())
    is_us = brackets == len(US_FEDERAL_RATES) and (tax.cutoffs is not None or tax.spacing == "us_federal")
    return [*["us_federal"] * is_us, *["saez", "saez_tuned", "saez_standard"] * (brackets > 1), "flat"]


def _has_planner(scenario: str, env: Mapping[str, Any]) -> bool:
    return PLANNER in make_batch(scenario, **env).roles
