import os

os.environ["SDL_VIDEODRIVER"] = "none"  # No test opens a real window: "human" mode prints.
