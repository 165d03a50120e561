"""Means over training seeds, with their intervals. None stands for a figure that is undefined."""

import statistics
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any, TypedDict

from scipy.special import stdtrit


class Estimate(TypedDict):
    """The mean of `n` values, and the ends of its 95% Student t interval, which needs two."""

    mean: float | None
    low: float | None
    high: float | None
    n: int


def mean(values: Iterable[float | None]) -> float | None:
    found = [value for value in values if value is not None]
    return statistics.fmean(found) if found else None


def estimate(values: Iterable[float | None]) -> Estimate:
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
    """Of first less second, paired seed by seed."""
    return estimate(a - b for a, b in zip(first, second, strict=True) if a is not None and b is not None)


def sign(value: Mapping[str, Any]) -> int:
    """1 or -1 if an estimate's whole interval lies on that side of zero, otherwise 0.

    A difference that is no larger than its "spread" gets 0 too.
    """
    if value["low"] is None or value["high"] is None or abs(value["mean"]) <= (value.get("spread") or 0):
        return 0
    return (value["low"] > 0) - (value["high"] < 0)
