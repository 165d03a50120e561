"""Pictures and text of a world."""

from econ_envs.render.frames import frame, save_gif
from econ_envs.render.terminal import text

__all__ = ["frame", "save_gif", "text"]
