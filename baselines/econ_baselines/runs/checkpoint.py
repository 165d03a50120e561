"""A checkpoint is a safetensors file: plain arrays and a JSON header, with nothing in it that can run."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from econ_baselines.runs.files import to_json

BEST, LAST = "best_checkpoint", "last_checkpoint"  # their names in a run's folder
FORMAT_VERSION = 1
MAX_BYTES = 4 * 2**30
_KEY = "econ_checkpoint"


@dataclass(frozen=True)
class Progress:
    """How far a run has come."""

    rounds: int = 0
    steps: int = 0
    episodes: int = 0
    evaluated: bool = False
    """Whether the weights of this very round were evaluated."""
    score: float | None = None
    """That evaluation's score, if it was a number."""


@dataclass(frozen=True)
class Checkpoint:
    """A recipe, its progress and a learner's state. It has no time of day, so equal runs are equal."""

    recipe: dict[str, Any]
    progress: Progress
    state: Mapping[str, np.ndarray]

    def encode(self) -> bytes:
        arrays = {name: np.asarray(array, order="C") for name, array in self.state.items()}
        if sum(array.nbytes for array in arrays.values()) > MAX_BYTES - 2**24:
            raise ValueError(f"a checkpoint would pass the limit of {MAX_BYTES >> 30} GiB; use fewer worlds")
        contents = {"recipe": self.recipe, "progress": asdict(self.progress)}
        header = {"format_version": FORMAT_VERSION, "sha256": _checksums(contents, arrays), **contents}
        return safetensors.numpy.save(arrays, metadata={_KEY: to_json(header)})

    @classmethod
    def decode(cls, data: bytes, source: object) -> "Checkpoint":
        """`source` names the file in errors."""
        try:
            length = int.from_bytes(data[:8], "little")
            header = json.loads(json.loads(data[8 : 8 + length])["__metadata__"][_KEY])
            version = int(header["format_version"])
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{source} is not an econ-envs checkpoint, or is truncated") from None
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{source} has format version {version}, newer than this econ-envs can read"
                f" ({FORMAT_VERSION}); upgrade econ-envs"
            )
        try:
            arrays = safetensors.numpy.load(data)
            contents = {"recipe": header["recipe"], "progress": header["progress"]}
        except (safetensors.SafetensorError, KeyError):
            raise ValueError(f"{source} is truncated or damaged") from None
        if header.get("sha256") != _checksums(contents, arrays):
            raise ValueError(f"{source} is damaged: its checksums do not match")
        return cls(header["recipe"], Progress(**header["progress"]), arrays)

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"{path} is larger than a checkpoint's limit of {MAX_BYTES >> 30} GiB")
        return cls.decode(path.read_bytes(), path)


def _checksums(contents: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> dict[str, str]:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(to_json([name, arrays[name].dtype.name, arrays[name].shape]).encode())
        digest.update(arrays[name].tobytes())
    return {"header": hashlib.sha256(to_json(contents).encode()).hexdigest(), "arrays": digest.hexdigest()}
