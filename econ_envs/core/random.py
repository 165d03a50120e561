"""Counter-based random numbers: a draw is a hash of its key, so nothing depends on the order of draws.

The functions take single numbers in a rule and arrays in NumPy. The hash is SplitMix64's.
"""

from typing import Any

import numpy as np

from econ_envs.compiler.rule import rule

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@rule
def branch(key: Any, label: Any) -> Any:
    """A new 64-bit key, unrelated to `key` and to those of other labels."""
    bits = key + (np.uint64(label) + np.uint64(1)) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


@rule
def uniform(key: Any, index: Any) -> Any:
    """The number in [0, 1) at an index of a key's sequence."""
    return np.int64(branch(key, index) >> np.uint64(11)) * 2.0**-53
