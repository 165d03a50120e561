"""Reads what PettingZoo gives one agent, in any observation mode."""

from collections.abc import Mapping
from typing import Any


def seen_and_mask(observation: Any, info: Mapping[str, Any] | None) -> tuple[Any, Any]:
    if isinstance(observation, Mapping):
        return observation["observation"], observation["action_mask"]
    if info and "action_mask" in info:
        return observation, info["action_mask"]
    raise ValueError("a flat observation has its action mask in the agent's info: pass that too")
