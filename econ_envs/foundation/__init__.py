"""Compatibility with the AI Economist's Foundation, for its config files and its recorded episodes."""

from econ_envs.foundation.config import from_foundation, settings_from_foundation
from econ_envs.foundation.replay import replay

__all__ = ["from_foundation", "replay", "settings_from_foundation"]
