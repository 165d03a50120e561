"""The latest versions of a model, each a checkpoint file."""

import os
from collections.abc import Mapping
from itertools import count
from pathlib import Path

import numpy as np

from econ_baselines.runs import files
from econ_baselines.runs.checkpoint import Checkpoint, Progress
from econ_envs.core.arguments import whole_number

FORMAT_VERSION = 1
MAX_TO_KEEP = 1000
_KEY = "model_store_format"

Model = Mapping[str, np.ndarray]


class ModelStore:
    """The latest versions of a model, each in a checkpoint file. `store[version]` gives its arrays by name.

    A new version atomically replaces the oldest one's file. Use a folder for one learner at a time.

    Args:
        folder: Where the files are kept, or None to keep them in memory. Versions there are loaded.
        max_to_keep: The number of versions to keep, up to 1,000.

    Raises:
        ValueError: If a file in the folder is damaged, or has a newer format.
    """

    def __init__(self, folder: str | os.PathLike[str] | None, max_to_keep: int) -> None:
        self._folder = None if folder is None else Path(folder).expanduser()
        self._max_to_keep = whole_number("max_to_keep", max_to_keep, 1, MAX_TO_KEEP)
        self._models: dict[int, Model] = {}
        self._versions_by_file: dict[Path, int] = {}
        for path in sorted(self._folder.glob("model_*.safetensors")) if self._folder else ():
            version, self._models[version] = _read(path)
            self._versions_by_file[path] = version

    @property
    def versions(self) -> list[int]:
        """The numbers of the stored versions, oldest first."""
        return sorted(self._models)[-self._max_to_keep :]

    def __getitem__(self, version: int) -> Model:
        return self._models[version]

    def save(self, version: int, model: Model) -> None:
        """Store a model's arrays as the latest version. Any later versions are forgotten."""
        kept = [old for old in sorted(self._models) if old < version]
        kept = kept[max(0, len(kept) + 1 - self._max_to_keep) :]
        if self._folder:
            self._write(self._folder, version, model, set(kept))
        self._models = {old: self._models[old] for old in kept} | {version: model}

    def _write(self, folder: Path, version: int, model: Model, kept: set[int]) -> None:
        known = self._versions_by_file
        spare = sorted((path for path in known if known[path] not in kept), key=lambda p: known[p] != version)
        names = (folder / f"model_{number}.safetensors" for number in count())
        target = spare.pop(0) if spare else next(path for path in names if path not in known)
        files.replace(target, Checkpoint({_KEY: FORMAT_VERSION}, Progress(rounds=version), model).encode())
        known[target] = version
        for path in spare:
            path.unlink(missing_ok=True)
            del known[path]


def _read(path: Path) -> tuple[int, Model]:
    try:
        saved = Checkpoint.read(path)
    except ValueError as error:
        raise ValueError(f"{error}. Move it away to carry on from the model store's other versions") from None
    if not isinstance(found := saved.recipe.get(_KEY), int):
        raise ValueError(f"{path} is a checkpoint, but not one of a model store")
    if found > FORMAT_VERSION:
        raise ValueError(f"{path} has the newer model store format {found}; upgrade econ-envs")
    return saved.progress.rounds, saved.state
