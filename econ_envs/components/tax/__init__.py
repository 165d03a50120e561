"""The periodic bracket tax on income, and the ways in which its rates are set."""

from collections.abc import Sequence

from econ_envs.components.tax.accrual import TaxAccrual
from econ_envs.components.tax.collection import IncomeTax
from econ_envs.components.tax.planner import PlannerTax
from econ_envs.components.tax.saez import PooledSaezTax, SaezTax
from econ_envs.components.tax.settings import SaezSettings, TaxSettings

__all__ = ["IncomeTax", "SaezSettings", "TaxAccrual", "TaxSettings", "income_tax"]


def income_tax(settings: TaxSettings, *, roles: Sequence[str] | None = None) -> IncomeTax:
    """Create the income tax component that implements `settings.model`.

    Args:
        settings: The tax's settings.
        roles: The roles that are taxed and get the rebate. None is all mobile roles.
    """
    saez = PooledSaezTax if settings.saez.pooled else SaezTax
    kinds: dict[str, type[IncomeTax]] = {"planner": PlannerTax, "saez": saez}
    return kinds.get(settings.model, IncomeTax)(settings, roles=roles)
