"""Gymnasium's environments, where a recipe's `scenario` is an id such as `CartPole-v1`."""

import re
from typing import Any

import gymnasium
from pydantic import Field

from econ_envs.core.settings import Settings

DEFAULT_STEP_LIMIT = 1000


def is_gymnasium_id(scenario: str) -> bool:
    """Our scenarios' names end in `_v0`, and Gymnasium's in `-v0`."""
    return bool(re.search(r"-v\d+$", scenario)) or scenario in gymnasium.registry


class GymnasiumSettings(Settings):
    max_episode_steps: int | None = Field(default=None, ge=1)
    """By default the env's own limit, or 1,000 if it has none."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Keywords for `gymnasium.make`."""

    def make(self, env_id: str) -> gymnasium.Env[Any, Any]:
        try:
            env = gymnasium.make(env_id, self.max_episode_steps, **self.options)
        except (gymnasium.error.Error, ModuleNotFoundError) as error:
            raise ValueError(f"cannot make {env_id}: {error}") from None
        limited = env.spec and env.spec.max_episode_steps
        return env if limited else gymnasium.wrappers.TimeLimit(env, DEFAULT_STEP_LIMIT)
