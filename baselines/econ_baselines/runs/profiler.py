"""Measures where a run's time goes."""

import cProfile
import marshal
import pstats
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from econ_baselines.runs.files import replace
from econ_baselines.runs.folder import PROFILES

_TOP = 8


class Profiler:
    """Times every phase of a run. When enabled, it also profiles the rollout and training phases."""

    def __init__(self, enabled: bool) -> None:
        self._seconds: dict[str, float] = defaultdict(float)
        self._profiles = {phase: cProfile.Profile() for phase in PROFILES if enabled}

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        with self._profiles.get(name, nullcontext()):
            yield
        self._seconds[name] += time.perf_counter() - start

    def save(self, folder: Path) -> None:
        for phase, profile in self._used().items():
            profile.create_stats()
            replace(folder / PROFILES[phase], marshal.dumps(profile.stats))

    def report(self) -> str:
        """Seconds by phase, and the functions that took most. Empty if nothing was profiled."""
        used, total, lines = self._used(), sum(self._seconds.values()), []
        for phase, seconds in self._seconds.items():
            lines.append(f"{phase:<12}{seconds:9.2f} s {seconds / total:5.0%}")
            lines += _slowest(used[phase]) if phase in used else []
        return "\n".join(["Where the time went:", *lines]) if used else ""

    def _used(self) -> dict[str, cProfile.Profile]:
        return {phase: profile for phase, profile in self._profiles.items() if phase in self._seconds}


def _slowest(profile: cProfile.Profile) -> list[str]:
    stats = pstats.Stats(profile).strip_dirs().stats  # type: ignore[attr-defined]
    own = sorted(((row[2], function) for function, row in stats.items()), reverse=True)[:_TOP]
    return [
        f"{seconds:21.2f} s  {name}" + (f" ({file}:{line})" if line else "")
        for seconds, (file, line, name) in own
    ]
