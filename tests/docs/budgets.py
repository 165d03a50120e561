"""The manual's code runs as written, but the functions that take time get smaller arguments."""

import inspect
import sys
from functools import wraps
from pkgutil import resolve_name

import econ_baselines

CALLERS = ("page", "__main__", "econ_baselines.commands.")  # the library's own calls stay as they are
TRAINING = {"total_steps": 128, "n_worlds": 4, "evaluations": 1, "evaluation_worlds": 2, "evaluators": 0}
STUDY = {
    "seeds": [0],
    "built_in": ["free_market"],  # and the page's own regimes; tests/study runs the rest
    **dict.fromkeys(["base_steps", "regime_steps", "check_steps", "frontier_steps", "search_steps"], 1000),
    "evaluation_worlds": 2,
    "n_spread_seeds": 0,
    "max_stages": 1,
    "max_cycles": 40,
    "training.n_worlds": 16,
    "training.fused": False,
    "checking.n_worlds": 16,
}


def _short_run(recipe, settings, hyperparameters, **_):
    if recipe is None:  # resumed, and so already short
        return {}
    full = econ_baselines.load_recipe(recipe, hyperparameters, settings)
    clock = {"max_cycles": 20} if "max_cycles" in full.env and not getattr(full, "task", None) else {}
    small = {key: min(most, getattr(full, key)) for key, most in TRAINING.items() if hasattr(full, key)}
    return {"settings": {**(settings or {}), **small, **clock}}


# From a function's arguments to those that replace them.
BUDGETS = {
    "econ_envs:make_batch": lambda n_worlds, **_: {"n_worlds": min(n_worlds, 4)},
    "econ_envs:parallel_env": lambda settings, **_: {"settings": {**settings, "max_cycles": 20}},
    "econ_baselines:train": _short_run,
    "econ_baselines:compare": lambda settings, **_: {
        "settings": {**(settings or {}), **STUDY},
        "processes": 0,
    },
    "econ_baselines:exploitability": lambda env_overrides, **_: {
        **{"steps": 64, "episodes": 2, "n_worlds": 32},
        "env_overrides": {**env_overrides, "max_cycles": 10},
    },
    "econ_baselines:score": lambda **_: {"episodes": 2, "quick": True},
    "econ_baselines:suite": lambda learners, **_: {
        **{"learners": learners[:1] or ["ppo"], "tasks": ["savings_households_v0"], "seeds": 1},
        **{"settings": {"total_steps": 128}, "quick": True, "processes": 0},
    },
    "econ_baselines:Recipe.evaluate": lambda **_: {"n_worlds": 2},
    "econ_baselines.evaluation:evaluate": lambda **_: {"n_worlds": 2},
    "econ_baselines.classic:train": lambda **_: {"episodes": 1},
    "econ_baselines.classic:play": lambda **_: {"episodes": 1},
    "econ_baselines.bench.sections:Options": lambda **_: {"seconds": 0},
    "sb3_contrib:MaskablePPO.learn": lambda **_: {"total_timesteps": 1},
    "stable_baselines3:PPO.learn": lambda **_: {"total_timesteps": 1},
}


def shrink(monkeypatch, start_cluster):
    """Applies the budgets, and replaces any cluster's address by the one that `start_cluster` returns."""
    for target, changes in BUDGETS.items():
        monkeypatch.setattr(target.replace(":", "."), _shrunk(resolve_name(target), changes, start_cluster))


def _shrunk(function, changes, start_cluster):
    @wraps(function, updated=())
    def shrunk(*positional, **named):
        call = inspect.signature(function).bind(*positional, **named)
        call.apply_defaults()
        if sys._getframe(1).f_globals["__name__"].startswith(CALLERS):
            call.arguments.update(changes(**call.arguments))
        if call.arguments.get("cluster"):
            call.arguments["cluster"] = start_cluster()
        return function(*call.args, **call.kwargs)

    return shrunk
