"""Objectives that other processes can import."""

import os
import signal
from pathlib import Path

import numpy as np


def bowl(parameters):
    return -float(np.sum((parameters - 1) ** 2))


def bowl_that_kills_once(marker, parameters):
    """The first process to see the parameters halfway home dies, with its task in hand."""
    if parameters.mean() > 0.5:
        try:
            Path(marker).touch(exist_ok=False)
        except FileExistsError:
            return bowl(parameters)
        os.kill(os.getpid(), signal.SIGKILL)
    return bowl(parameters)
