"""Recordings of episodes, to save, read as tables and show with `econ_envs.render`, and panel data."""

from econ_envs.recording._panel import Panel
from econ_envs.recording.episode import Recording
from econ_envs.recording.recorder import Recorder, record

__all__ = ["Panel", "Recorder", "Recording", "record"]
