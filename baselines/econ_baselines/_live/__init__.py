"""Live play: the game that `econ serve` runs, its server and its page."""
