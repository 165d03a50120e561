"""A study's folder: its settings, the files of each finished job, and its results."""

import hashlib
import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from econ_baselines.runs.files import NewerFormat, parse_versioned, replace, to_json
from econ_baselines.study.jobs import Product
from econ_envs.core.settings import read_bytes

MANIFEST = "study.json"
RESULTS = "results.json"
FORMAT_VERSION = 1
log = logging.getLogger(__name__)


def read_results(study: str | os.PathLike[str]) -> dict[str, Any]:
    """The results of a finished study, from its folder or its results.json."""
    path = Path(study).expanduser()
    if path.is_dir():
        if not (path / RESULTS).exists() and (path / MANIFEST).exists():
            raise ValueError(
                f"the study in {path} has not finished; carry on with: econ compare --out {path}"
            )
        path /= RESULTS
    if not path.exists():
        raise ValueError(f"there is no study at {study}")
    results = _read(path, "regimes")
    try:
        outline = _Results.model_validate(results)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{path} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    if not outline.seeds or any(seed.regimes.keys() != outline.regimes.keys() for seed in outline.seeds):
        raise ValueError(f"{path} is damaged: it should have seeds, each with every regime")
    if (manifest := Path(study).expanduser() / MANIFEST).is_file() and (
        _read(manifest, "study")["study"] != results["study"]
    ):
        log.warning("%s is from before the study was extended; to finish: econ compare --out %s", path, study)
    return results


class StudyFolder:
    """A study's files. A job's results are written after its policy, so they mark it as finished."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def manifest(self) -> dict[str, Any] | None:
        """Return the stored study's settings, or None if a new study may start here."""
        if (self.path / MANIFEST).exists():
            manifest = _read(self.path / MANIFEST, "study", "quick")
            if not isinstance(manifest["study"], dict):
                raise ValueError(f"{self.path / MANIFEST} is damaged: it holds no settings")
            return manifest
        _require_empty(self.path, MANIFEST)
        return None

    def save_manifest(self, study: Mapping[str, Any], quick: bool) -> None:
        _write(self.path / MANIFEST, {"quick": quick, "study": study}, indent=2)

    def save_results(self, results: Mapping[str, Any]) -> None:
        _write(self.path / RESULTS, results)

    def save(self, job: str, product: Product) -> None:
        if product.policy is not None:
            replace(self._file(job, "safetensors"), product.policy)
        _write(
            self._file(job, "json"), {"policy_sha256": _digest(product.policy), "figures": product.figures}
        )
        self._file(job, "log").unlink(missing_ok=True)

    def save_failure(self, job: str, traceback: str) -> Path:
        replace(self._file(job, "log"), traceback.encode(errors="backslashreplace"))
        return self._file(job, "log")

    def product(self, job: str) -> Product:
        stored = _read(self._file(job, "json"), "figures", "policy_sha256")
        path = self._file(job, "safetensors")
        policy = path.read_bytes() if stored["policy_sha256"] and path.exists() else None
        if _digest(policy) != stored["policy_sha256"]:
            raise ValueError(f"{path} is missing or has changed")
        return Product(stored["figures"], policy)

    def holds(self, job: str) -> bool:
        return self._file(job, "json").exists()

    def finished(self, job: str) -> bool:
        """Whether the folder holds the job's files, and they are sound."""
        if not self.holds(job):
            return False
        try:
            self.product(job)
        except NewerFormat:
            raise
        except ValueError as error:
            log.warning("%s, so the job %s runs again", error, job)
            return False
        return True

    def _file(self, job: str, suffix: str) -> Path:
        if any(part[:1] in "." for part in re.split(r"[/\\]", job)):
            raise ValueError(f"the job {job!r} has a name that leads out of the study's folder")
        return self.path / f"{job}.{suffix}"


def _require_empty(folder: Path, manifest: str) -> None:
    """Refuse a folder that has no `manifest`, if it holds anything but hidden files."""
    names = os.listdir(folder) if folder.exists() else ()
    if others := sorted(name for name in names if not name.startswith(".")):
        raise ValueError(f"{folder} holds {others[0]} but no {manifest}; choose another --out")


def _read(path: Path, *keys: str) -> dict[str, Any]:
    return parse_versioned(read_bytes(path, "file"), path, "study", FORMAT_VERSION, *keys)


def _write(path: Path, content: Mapping[str, Any], indent: int | None = None) -> None:
    replace(path, f"{to_json({'format_version': FORMAT_VERSION, **content}, indent)}\n".encode())


def _digest(policy: bytes | None) -> str | None:
    return None if policy is None else hashlib.sha256(policy).hexdigest()


class _Training(BaseModel):
    steps: int
    curve: list[dict[str, Any]]


class _Regime(_Training):
    outcome: dict[str, Any]
    best_response: dict[str, Any]


class _Seed(BaseModel):
    seed: int
    base: _Training
    regimes: dict[str, _Regime]


class _Results(BaseModel):
    """The outline that readers rely on."""

    study: dict[str, Any]
    cutoffs: list[float] | None
    n_workers: int
    objective: str
    regimes: dict[str, dict[str, Any]]
    seeds: list[_Seed]
    tuning: dict[str, Any]
