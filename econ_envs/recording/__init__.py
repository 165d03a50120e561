"""Episodes kept as plain arrays: to save, to read as tables, and for `econ_envs.render` to show."""

from econ_envs.recording._panel import Panel
from econ_envs.recording.episode import Recording
from econ_envs.recording.recorder import Recorder, record

__all__ = ["Panel", "Recorder", "Recording", "record"]
