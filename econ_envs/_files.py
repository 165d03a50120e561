"""Writing files so that a kill or a full disk leaves what was there before."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_IN_USE = (5, 32)  # Windows' codes for replacing a file that some program has open.
_PAUSES = (0.01, 0.05, 0.2, 0.75, 1, 2, 2, 4)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the file in any error of the system, such as a full disk."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from None


def replace(path: Path, data: bytes) -> None:
    """Give `path` the contents `data`, wholly or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    with writing(path):
        if path.is_char_device() or path.is_fifo():  # Such as /dev/null, which has no contents to keep.
            path.write_bytes(data)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _rename(partial, path)
        finally:
            partial.unlink(missing_ok=True)


def _rename(source: Path, target: Path) -> None:
    """On Windows it waits for a reader, such as a virus scanner or an evaluation, to close the target."""
    for pause in (0, *_PAUSES):
        time.sleep(pause)
        try:
            return os.replace(source, target)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise
    raise PermissionError(errno.EACCES, "another program has it open, or it is read-only")
