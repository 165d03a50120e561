"""A run's folder: the names of its files, its lock, and the record of what made it."""

import io
import logging
import os
import platform
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock
from ruamel.yaml import YAML

from econ_baselines.recipes.recipe import Recipe
from econ_baselines.runs.checkpoint import BEST, LAST, Checkpoint
from econ_baselines.runs.files import parse_versioned, replace, to_json, writing
from econ_envs.core.settings import read_mapping

MANIFEST = "run.json"
RECIPE = "recipe.yaml"
METRICS = "metrics.jsonl"
CURVES = "tensorboard/events.out.tfevents.econ"
PROFILES = {"rollout": "rollout_worker_profiler.pstats", "training": "training_worker_profiler.pstats"}
LEARNER = "learner"
FORMAT_VERSION = 1

_LOCK = ".lock"
_FILES = (MANIFEST, RECIPE, METRICS, CURVES, *PROFILES.values(), BEST, LAST)
_PACKAGES = (
    *("econ-envs", "numpy", "numba", "scipy", "gymnasium", "pettingzoo"),
    *("torch", "stable-baselines3", "sb3-contrib"),
)
log = logging.getLogger(__name__)


def belongs_to_run(name: str) -> bool:
    """Whether a relative path is one that a run writes. Other files in its folder are left alone."""
    first, *rest = name.split("/")
    return name in _FILES or (first == LEARNER and bool(rest) and all(part[:1] not in "." for part in rest))


def parse_manifest(data: bytes, source: object) -> dict[str, Any]:
    return parse_versioned(data, source, "run", FORMAT_VERSION, "id", "starts")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. The system frees the lock however this process ends."""
        lock, is_new = filelock.FileLock(self.path / _LOCK), not self.path.exists()
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(timeout=0)
            except filelock.Timeout:
                raise ValueError(f"another process is training in {self.path}") from None
        try:
            yield
        finally:
            if is_new and os.listdir(self.path) == [_LOCK]:  # The run never started.
                shutil.rmtree(self.path, ignore_errors=True)
            lock.release()

    def names(self) -> list[str]:
        """The run's files that exist."""
        own = sorted(path.relative_to(self.path).as_posix() for path in (self.path / LEARNER).rglob("*"))
        return [name for name in (*_FILES, *filter(belongs_to_run, own)) if (self.path / name).is_file()]

    def manifest(self) -> dict[str, Any] | None:
        path = self.path / MANIFEST
        return parse_manifest(path.read_bytes(), path) if path.exists() else None

    def recipe(self) -> dict[str, Any] | None:
        return read_mapping(self.path / RECIPE) if (self.path / RECIPE).exists() else None

    def checkpoint(self, name: str) -> Checkpoint | None:
        if not (self.path / name).exists():
            return None
        try:
            return Checkpoint.read(self.path / name)
        except ValueError as error:
            raise ValueError(f"{error}. Move it away to resume from what else the run has") from None

    def record_start(self, recipe: Recipe, steps: int, changes: Mapping[str, Any]) -> None:
        """Write the recipe, and note what trains the run from `steps` on."""
        manifest = self.manifest() or {"format_version": FORMAT_VERSION, "id": uuid.uuid4().hex, "starts": []}
        versions = _versions()
        before = manifest["starts"][-1]["versions"] if manifest["starts"] else versions
        if others := [
            f"{name} {version}" for name, version in before.items() if versions.get(name) != version
        ]:
            log.warning("the run was trained with %s, so it may not carry on bit for bit", ", ".join(others))
        start = {
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "steps": steps,
            "changes": changes,
            "platform": platform.platform(),
            "versions": versions,
        }
        manifest |= {"scenario": recipe.scenario, "seed": recipe.seed, "starts": [*manifest["starts"], start]}
        replace(self.path / MANIFEST, f"{to_json(manifest, indent=2)}\n".encode())
        replace(self.path / RECIPE, _to_yaml(recipe.model_dump(mode="json")))


def _versions() -> dict[str, str]:
    found = {name: package.version for name in _PACKAGES for package in metadata.distributions(name=name)}
    return {"python": platform.python_version(), **found}


def _to_yaml(values: Mapping[str, Any]) -> bytes:
    yaml, buffer = YAML(typ="safe", pure=True), io.BytesIO()
    yaml.default_flow_style = yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(values, buffer)
    return buffer.getvalue()
