"""A policy's results, and how they compare with known answers."""

from econ_baselines._moved import lazily
from econ_baselines.evaluation.results import evaluate

__all__ = ["evaluate"]

__getattr__ = lazily(Playable="_released:Playable")
