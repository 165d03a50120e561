"""Keeps a run's folder and its S3 prefix in step. Training never waits for an upload."""

import hashlib
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from econ_baselines.runs.checkpoint import Checkpoint
from econ_baselines.runs.files import replace
from econ_baselines.runs.folder import BEST, LAST, MANIFEST, Folder, belongs_to_run, parse_manifest
from econ_baselines.runs.s3 import Outage, Prefix

PATIENCE_SECONDS = 20
"""How long a run that can do without S3 waits for its first answer."""

T = TypeVar("T")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Copy:
    """The run's files at one checkpoint."""

    files: dict[str, bytes]
    steps: int


class Mirror:
    def __init__(self, folder: Folder, remote: Prefix) -> None:
        self._folder, self._remote = folder, remote
        self._uploaded: dict[str, bytes] = {}  # Digests of what S3 is known to hold.
        self._steps_by_etag: dict[str | None, int] = {None: -1}
        self._upload: Future[None] | None = None

    def names(self, needed: bool) -> list[str]:
        """The run's files in S3. Unless the answer is `needed`, an outage is a warning and there are none."""
        try:
            names = _in_background(self._remote.names).result(None if needed else PATIENCE_SECONDS)
        except (Outage, TimeoutError) as error:
            if needed:
                raise
            log.warning("S3 does not answer; training in %s meanwhile. %s", self._folder.path, error)
            return []
        ours = list(filter(belongs_to_run, names))
        if unsafe := [name for name in ours if "\\" in name]:
            log.warning("%s stays in S3: on Windows a backslash could lead out of the run", unsafe[0])
        return [name for name in ours if name not in unsafe]

    def pull(self, names: list[str]) -> None:
        """Download the run, unless the local copy has come as far."""
        if manifest := self._folder.manifest():
            self._check_identity(manifest["id"])
            last = self._folder.checkpoint(LAST)
            if self._remote_steps() <= (last.progress.steps if last else -1):
                return
        # LAST is read first and written last, so that the other files are never older than it.
        files = {name: self._remote.read(name) for name in sorted(names, key=lambda name: name != LAST)}
        for name in files.keys() & {BEST, LAST}:
            Checkpoint.decode(files[name], f"{self._remote.url}/{name}")
        for name in _in_order(files):
            replace(self._folder.path / name, files[name])
            self._uploaded[name] = _digest(files[name])

    def push(self, steps: int) -> None:
        """Start to upload the folder as it is now, unless an upload is under way."""
        if self._upload is None or self._upload.done():
            copy = self._copy(steps)
            self._upload = _in_background(lambda: self._send_or_warn(copy))

    def finish(self, steps: int) -> None:
        """Upload all that is left, or raise an OSError that says what is."""
        if self._upload:
            self._upload.result()
        self._send(self._copy(steps))

    def _copy(self, steps: int) -> _Copy:
        return _Copy({name: (self._folder.path / name).read_bytes() for name in self._folder.names()}, steps)

    def _send_or_warn(self, copy: _Copy) -> None:
        try:
            self._send(copy)
        except OSError as error:
            log.warning("%s", error)

    def _send(self, copy: _Copy) -> None:
        digests = {name: _digest(data) for name, data in copy.files.items()}
        waiting = [name for name in _in_order(digests) if self._uploaded.get(name) != digests[name]]
        try:
            self._claim(copy)
            for name in list(waiting):
                etag = self._remote.write(name, copy.files[name])
                self._uploaded[name], self._steps_by_etag[etag] = digests[name], copy.steps
                waiting.remove(name)
        except (OSError, ValueError) as error:
            if waiting:
                raise OSError(
                    f"not uploaded yet: {', '.join(waiting)} ({error}). The run is safe in"
                    f" {self._folder.path}, and --resume uploads what is left"
                ) from None

    def _claim(self, copy: _Copy) -> None:
        """Never write over another run, nor over this one where another machine has taken it further."""
        if MANIFEST not in self._uploaded and not self._remote.head(MANIFEST):
            if self._remote.head(LAST):
                raise ValueError(f"{self._remote.url} holds another run")
            with suppress(FileExistsError):
                self._remote.write(MANIFEST, copy.files[MANIFEST], overwrite=False)
        self._check_identity(parse_manifest(copy.files[MANIFEST], MANIFEST)["id"])
        if (steps := self._remote_steps()) > copy.steps:
            raise ValueError(f"another machine has taken {self._remote.url} further, to step {steps:,}")

    def _check_identity(self, local_id: str) -> None:
        if head := self._remote.head(MANIFEST):
            if (
                parse_manifest(self._remote.read(MANIFEST), f"{self._remote.url}/{MANIFEST}")["id"]
                != local_id
            ):
                raise ValueError(f"{self._remote.url} holds another run than {self._folder.path}")
            # A run that was encrypted stays so, though the key is not given again.
            self._remote.kms_key = self._remote.kms_key or head.get("SSEKMSKeyId")

    def _remote_steps(self) -> int:
        etag = self._remote.head(LAST).get("ETag")
        if etag not in self._steps_by_etag:
            last = Checkpoint.decode(self._remote.read(LAST), f"{self._remote.url}/{LAST}")
            self._steps_by_etag[etag] = last.progress.steps
        return self._steps_by_etag[etag]


def _in_order(names: dict[str, bytes]) -> list[str]:
    return sorted(names, key=lambda name: (name != MANIFEST, name == LAST))


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _in_background(work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's, this thread does not hold up the process's exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
