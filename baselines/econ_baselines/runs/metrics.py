"""A run's metrics: `metrics.jsonl`, and the TensorBoard curves that are drawn from it."""

import io
import json
import logging
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from econ_baselines.runs.checkpoint import Progress
from econ_baselines.runs.files import replace, to_json, writing
from econ_baselines.runs.folder import CURVES, METRICS

SCHEMA_VERSION = 1
_HEAD = ("schema_version", "kind", "round", "steps", "episodes", "time")
log = logging.getLogger(__name__)


class Metrics:
    """A run's log. Opening it drops the lines after `progress`, which a resumed run writes again."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._lines, self._curves = folder / METRICS, folder / CURVES
        kept = [
            record
            for record in _records(self._lines)
            if (record["round"], record["kind"] == "evaluation") <= (progress.rounds, progress.evaluated)
        ]
        replace(self._lines, b"".join(map(_line, kept)))
        if lost := _lost(kept, progress):
            log.warning("%s is cut short or damaged: it lacks %s. The run carries on", self._lines, lost)
        drawn = self._curves.read_bytes() if self._curves.exists() else b""
        curves = _framed(Event(file_version="brain.Event:2"), *map(_event, kept))
        if lost and len(drawn) > len(curves):  # They hold metrics that the lines have lost.
            return
        if drawn.startswith(curves):
            with writing(self._curves):  # In place, so that a TensorBoard that has it open reads on.
                os.truncate(self._curves, len(curves))
        else:
            replace(self._curves, curves)

    def add(self, kind: str, progress: Progress, figures: Mapping[str, Any]) -> dict[str, Any]:
        """Append a line, and return it as it will be read."""
        values = (SCHEMA_VERSION, kind, progress.rounds, progress.steps, progress.episodes, time.time())
        head = dict(zip(_HEAD, values, strict=True))
        line = _line({**head, **figures, **head})
        record = json.loads(line)
        for path, data in (self._lines, line), (self._curves, _framed(_event(record))):
            with writing(path), path.open("ab") as file:
                file.write(data)
        return record

    def flush(self) -> None:
        """Put the lines on the disk, ahead of the checkpoint that follows them."""
        with writing(self._lines), self._lines.open("ab") as file:
            os.fsync(file.fileno())


def _records(path: Path) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else (), 1):
        try:
            record = json.loads(line)
        except ValueError:  # Torn by a kill or a full disk.
            if line.strip():
                log.warning("line %d of %s is cut short or damaged, and is dropped", number, path)
            continue
        if not isinstance(record, dict) or not record.keys() >= set(_HEAD):
            raise ValueError(f"{path} has a line that no run wrote: {line[:60]!r}")
        yield record


def _lost(records: list[dict[str, Any]], progress: Progress) -> str | None:
    """The lines that the checkpoint vouches for and `records` lack, in words."""
    found = {(record["round"], record["kind"]) for record in records}
    if rounds := [n for n in range(1, progress.rounds + 1) if (n, "training") not in found]:
        return f"{len(rounds)} of {progress.rounds} rounds, from round {rounds[0]}"
    lacks_last = progress.evaluated and (progress.rounds, "evaluation") not in found
    return f"the evaluation of round {progress.rounds}" if lacks_last else None


def _line(record: Mapping[str, Any]) -> bytes:
    return f"{to_json(record)}\n".encode()


def _event(record: Mapping[str, Any]) -> Event:
    event = Event(wall_time=record["time"], step=record["steps"])
    metrics = {name: value for name, value in record.items() if name not in _HEAD}
    for tag, number in _numbers(record["kind"], metrics):
        event.summary.value.add(tag=tag, simple_value=number)
    return event


def _numbers(tag: str, value: Any) -> Iterator[tuple[str, float]]:
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _numbers(f"{tag}/{name}", item)
    elif isinstance(value, int | float):
        yield tag, value


def _framed(*events: Event) -> bytes:
    buffer = io.BytesIO()
    writer = RecordWriter(buffer)
    for event in events:
        writer.write(event.SerializeToString())
    return buffer.getvalue()
