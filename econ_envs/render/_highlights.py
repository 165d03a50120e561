"""The metrics that a replay puts first: those that its scenario features, then those of its components."""

import re
from collections.abc import Iterator

import numpy as np

from econ_envs.recording import Recording

Series = Iterator[tuple[str, np.ndarray]]
_OF_COMPONENTS = ("stock", "quota", "fee", "labor_tax_rate", "capital_tax_rate", "consumption_tax_rate")
_REVENUES = {"tax_collected": "income_tax_collected", "wealth_tax_collected": "wealth_tax_collected"}
_FEWEST = 3  # or productivity and equality join them
_REGION = re.compile(r"^region_\d+_")


def highlights(recording: Recording) -> dict[str, np.ndarray]:
    """Each has a value for each step. A metric that is featured for one region is shown for all."""
    metrics = dict(zip(recording.header.metrics, recording.arrays["metrics"].T, strict=True))
    featured = {
        name: values
        for wanted in recording.header.featured_metrics
        for name, values in metrics.items()
        if _REGION.sub("region_", name) == _REGION.sub("region_", wanted)
    }
    derived = dict([*_hours(recording), *_turnover(recording, metrics), *_government(recording, metrics)])
    known = {name: metrics[name] for name in _OF_COMPONENTS if name in metrics}
    revenues = {title: metrics[name] for name, title in _REVENUES.items() if name in metrics}
    found = featured | known | derived | revenues
    usual = {name: metrics[name] for name in ("productivity", "equality") if name in metrics}
    return found | usual if len(found) < _FEWEST else found


def _hours(recording: Recording) -> Series:
    """Where labour is bought by the hour, and nothing else is done."""
    header, arrays = recording.header, recording.arrays
    if {re.sub(r" \S+ h$", " h", action) for action in header.roles[0].actions} == {"nothing", "work h"}:
        metrics = dict(zip(header.agent_metrics, arrays["agent_metrics"].transpose(2, 0, 1), strict=True))
        people = (arrays["serial"] >= 0) * metrics.get("weight", 1)
        yield "mean_hours", (people * metrics["labor"]).sum(axis=1) / people.sum(axis=1).clip(1e-300)


def _turnover(recording: Recording, metrics: dict[str, np.ndarray]) -> Series:
    serial = recording.arrays["serial"]
    if (serial < 0).any() or (serial != serial[0]).any():
        yield from ((name, metrics[name]) for name in ("population", "arrivals", "departures"))


def _government(recording: Recording, metrics: dict[str, np.ndarray]) -> Series:
    """What it built is the cells of each public landmark, houses apart, of which there come to be more."""
    for name, deficit in metrics.items():
        if _REGION.sub("", name) == "deficit":
            yield name.replace("deficit", "treasury"), -deficit
    if "works_standing" in metrics:
        yield from ((name, metrics[name]) for name in ("government_spending", "works_standing"))
        for number, entity in enumerate(recording.header.entities, start=1):
            cells = (recording.arrays["kind"] == number).sum(axis=(1, 2))
            if entity.access == "public" and entity.name != "House" and cells.max() > cells[0]:
                yield f"{entity.name} cells", cells
