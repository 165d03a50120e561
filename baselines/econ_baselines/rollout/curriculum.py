"""Curricula: a scenario's parameters, such as `labor_weight` and `tax_cap`, as a run goes on."""

from collections.abc import Iterable, Mapping, Sequence

from econ_envs import Batch

Points = Sequence[tuple[float, float | None]]
"""Pairs of a share of the run and a value, joined by straight lines. None is the scenario's own value."""


def ramp(start: float, end: float) -> Points:
    """0 up to the start, and 1 from the end on."""
    return (start, 0.0), (end, 1.0)


def tax_ramp(start: float, end: float) -> Points:
    """A cap on tax rates that rises and is then lifted. A sudden tax can end trade for good."""
    return *ramp(start, end), (end, None)


def value_at(points: Points, progress: float) -> float | None:
    passed = sum(share <= progress for share, _ in points)
    (start, first), (end, last) = points[max(0, passed - 1)], points[min(passed, len(points) - 1)]
    if first is None or last is None or start == end:
        return first
    return first + (last - first) * (progress - start) / (end - start)


def follow(curriculum: Mapping[str, Points], batches: Iterable[Batch], progress: float) -> dict[str, float]:
    """Set those parameters that the batches have, and return the values that are in force."""
    values: dict[str, float | None] = {}
    for batch in batches:
        values = {
            name: value_at(curriculum[name], progress) for name in curriculum if name in batch.parameters
        }
        batch.set(None, **values)
    return {name: value for name, value in values.items() if value is not None}
