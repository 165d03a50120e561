"""Asynchronous evolution strategies for any parameter vector, on local processes or a Dask cluster."""

from econ_baselines.es.dispatch import evolve
from econ_baselines.es.evaluators import Evaluators, cluster_evaluators, local_evaluators
from econ_baselines.es.store import ModelStore
from econ_baselines.es.strategy import Strategy, StrategySettings
from econ_baselines.es.tasks import Result, Task

__all__ = [
    "Evaluators",
    "ModelStore",
    "Result",
    "Strategy",
    "StrategySettings",
    "Task",
    "cluster_evaluators",
    "evolve",
    "local_evaluators",
]
