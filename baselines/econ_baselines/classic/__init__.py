"""Classic agents in NumPy, each composed of a model, a policy and an update."""

from econ_baselines.classic.agent import Agent
from econ_baselines.classic.episodes import independent_agents, play, train
from econ_baselines.classic.models import MLP, TileCoding
from econ_baselines.classic.policies import EpsilonGreedy, Gaussian, Random, Softmax
from econ_baselines.classic.reinforce import Reinforce
from econ_baselines.classic.temporal import QLambda, Sarsa

__all__ = [
    "MLP",
    "Agent",
    "EpsilonGreedy",
    "Gaussian",
    "QLambda",
    "Random",
    "Reinforce",
    "Sarsa",
    "Softmax",
    "TileCoding",
    "independent_agents",
    "play",
    "train",
]
