"""Coming from the AI Economist's Foundation: its config files, and replays of its recorded episodes."""

from econ_envs.foundation.config import from_foundation, settings_from_foundation
from econ_envs.foundation.replay import replay

__all__ = ["from_foundation", "replay", "settings_from_foundation"]
