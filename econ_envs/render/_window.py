"""The window of `render_mode="human"`. It needs pygame-ce, from the extra `play`."""

import os
import sys
import time
from collections.abc import Mapping
from typing import Any

from econ_envs.core.batch import Batch
from econ_envs.render.frames import frame
from econ_envs.render.terminal import text


class Window:
    """Shows a world at up to an env's `render_fps`, or prints it where no window can open.

    It holds nothing of pygame's, so an env with a window can be copied. A process has one window.
    """

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._title, self._seconds = metadata["name"], 1 / metadata["render_fps"]
        self._is_open = self._was_dismissed = self._prints = False
        self._due = 0.0

    def show(self, batch: Batch) -> None:
        if self._was_dismissed:
            return
        if self._prints or (pygame := _pygame_with_display()) is None:
            self._prints = True
            print(text(batch))
            return
        picture, screen = frame(batch).swapaxes(0, 1), pygame.display.get_surface()
        if screen is None or screen.get_size() != picture.shape[:2]:
            screen = pygame.display.set_mode(picture.shape[:2])
        self._is_open = True
        pygame.display.set_caption(self._title)
        screen.blit(pygame.surfarray.make_surface(picture), (0, 0))
        time.sleep(min(self._seconds, max(0.0, self._due - time.monotonic())))
        self._due = time.monotonic() + self._seconds
        pygame.display.flip()
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self.close()
            self._was_dismissed = True

    def close(self) -> None:
        """The next `show` opens it again."""
        if self._is_open and (pygame := _pygame_with_display()):
            pygame.display.quit()
        self._is_open = self._was_dismissed = False


def _pygame_with_display() -> Any:
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))
    ):
        return None  # SDL would print errors while it looked for one.
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        import pygame
    except ImportError:
        return None
    try:
        pygame.display.init()
    except pygame.error:
        return None
    # Without a display SDL draws in memory, which is of use only to someone who asked for that.
    if pygame.display.get_driver() in ("dummy", "offscreen") and not os.environ.get("SDL_VIDEODRIVER"):
        pygame.display.quit()
        return None
    return pygame
