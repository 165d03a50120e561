"""Means over training seeds, with confidence intervals. None stands for a value that is undefined."""

import statistics
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any, TypedDict

from scipy.special import stdtrit


class Estimate(TypedDict):
    """A dict with the mean of some values and its 95% Student t confidence interval."""

    mean: float | None
    """The mean, or None if there are no values."""
    low: float | None
    """The lower end of the interval, or None if there are fewer than two values."""
    high: float | None
    """The upper end of the interval, or None likewise."""
    n: int
    """The number of values."""


def mean(values: Iterable[float | None]) -> float | None:
    found = [value for value in values if value is not None]
    return statistics.fmean(found) if found else None


def estimate(values: Iterable[float | None]) -> Estimate:
    """Return the `Estimate` of the mean of independent values, such as one for each seed. None is skipped."""
    found = [value for value in values if value is not None]
    if len(found) < 2:
        return Estimate(mean=mean(found), low=None, high=None, n=len(found))
    centre = statistics.fmean(found)
    margin = float(stdtrit(len(found) - 1, 0.975)) * statistics.stdev(found) / len(found) ** 0.5
    return Estimate(mean=centre, low=centre - margin, high=centre + margin, n=len(found))


def estimates(rows: Iterable[list[float | None] | None]) -> list[Estimate]:
    """One for each place in the rows, which may be missing or short."""
    return [estimate(column) for column in zip_longest(*(row or () for row in rows))]


def difference(first: Iterable[float | None], second: Iterable[float | None]) -> Estimate:
    """Return the `Estimate` of the mean of `first` less `second`, paired by position.

    A pair with a None is skipped.

    Raises:
        ValueError: If the two differ in length.
    """
    return estimate(a - b for a, b in zip(first, second, strict=True) if a is not None and b is not None)


def sign(value: Mapping[str, Any]) -> int:
    """1 or -1 if an estimate's whole interval lies on that side of zero, otherwise 0.

    A difference that is no larger than its "spread" gets 0 too.
    """
    if value["low"] is None or value["high"] is None or abs(value["mean"]) <= (value.get("spread") or 0):
        return 0
    return (value["low"] > 0) - (value["high"] < 0)
