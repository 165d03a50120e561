"""Saez's memory, carried in a policy's state from the batch that trained it to those that it plays in."""

from collections.abc import Mapping

import numpy as np

from econ_envs import Batch, Scenario
from econ_envs.components.tax import IncomeTax, SaezSettings, TaxSettings

PAIRS, ELASTICITY = "saez/pairs", "saez/elasticity"


def saez_memory(batch: Batch) -> dict[str, np.ndarray]:
    """The first world's pairs, oldest first, and its estimate. Nothing under any other tax."""
    if _saez_tax(batch.settings) is None:
        return {}
    tax = batch._world.component(IncomeTax).name  # the first region's, if there are several
    pairs, entered, elasticity = (
        batch.world(0).array(f"{tax}.{name}") for name in ("pairs", "n_pairs", "elasticity")
    )
    return {PAIRS: np.roll(pairs[:entered], -entered, axis=0), ELASTICITY: elasticity.reshape(1)}


def with_saez_memory(settings: Scenario, state: Mapping[str, np.ndarray], replace: bool = False) -> Scenario:
    """Settings whose worlds start with the state's memory under Saez. Their own stays, but for `replace`."""
    tax = _saez_tax(settings)
    if tax is None or PAIRS not in state or (tax.saez.first_pairs and not replace):
        return settings
    memory = {"first_pairs": state[PAIRS].tolist(), "first_elasticity": state[ELASTICITY].item()}
    saez = SaezSettings(**dict(tax.saez) | memory)
    return settings.model_copy(update={"tax": tax.model_copy(update={"saez": saez})})


def _saez_tax(settings: Scenario) -> TaxSettings | None:
    tax = getattr(settings, "tax", None)
    return tax if isinstance(tax, TaxSettings) and tax.model == "saez" else None
