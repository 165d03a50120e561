"""A finer encoder for workers who are paid by the hour, as in the one-step economy."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from gymnasium import spaces
from torch import Tensor

from econ_baselines.sb3.encoder import Encoder, named
from econ_envs import Batch

MIDDLE, GAIN = 0.3, 4  # rates and relative wages both lie from 0 to 1, mostly in the lower half
WAVES = (6.0, 12, 18, 24)


class WageEncoder(Encoder):
    """Centres the rates and the wage, and adds waves of the wage.

    Without the waves, a network blurs which bracket a worker is in, and a planner learns to exploit that.
    """

    def __init__(
        self, observation_space: spaces.Space, wage: int, rates: Sequence[int], **kwargs: Any
    ) -> None:
        self.wage, self.centred = wage, [wage, *rates]
        super().__init__(observation_space, **kwargs)

    def prepare(self, observation: Tensor | Mapping[str, Tensor]) -> dict[str, Tensor]:
        inputs, raw = super().prepare(observation), named(observation)["flat"]
        inputs["flat"][:, self.centred] = (raw[:, self.centred] - MIDDLE) * GAIN
        angles = raw[:, self.wage, None] * raw.new_tensor(WAVES)
        return inputs | {"flat": torch.cat([inputs["flat"], angles.sin(), angles.cos()], dim=1)}


def encoder_arguments(settings: Mapping[str, Any], batch: Batch, role: str) -> dict[str, Any]:
    """A policy's arguments for the encoder that suits the role, with `Encoder`'s `settings`."""
    (length,) = batch.observation_space(role)["flat"].shape or ()
    newest = {field.name: range(-length, 0)[field.slice] for field in batch.fields(role)}  # of stacked frames
    if "SimpleLabor-skill" not in newest:
        return {"features_extractor_class": Encoder, "features_extractor_kwargs": dict(settings)}
    places = {
        "wage": newest["SimpleLabor-skill"][0],
        "rates": [*newest.get("PeriodicBracketTax-curr_rates", ())],
    }
    return {"features_extractor_class": WageEncoder, "features_extractor_kwargs": {**settings, **places}}
