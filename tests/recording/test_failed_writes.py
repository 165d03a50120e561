"""A write that fails leaves the earlier file at its path."""

import io
import os
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from econ_baselines import cli
from econ_baselines.es import ModelStore
from econ_baselines.report import write_report
from econ_envs import _files, render
from econ_envs.recording import Recording
from studies import made_up_results

resource = pytest.importorskip("resource")

RECORDING = Path(__file__).parent / "format_1.npz"
FRAMES = [np.full((40, 40, 3), shade, np.uint8) for shade in (0, 200)]


def play(path):
    cli.app(["play", str(RECORDING), "--out", str(path)], standalone_mode=False)


WRITERS = {
    "frames.gif": lambda path: render.save_gif(FRAMES, path),
    "page.html": lambda path: render.save_page(Recording.load(RECORDING), path),
    "saved.npz": lambda path: Recording.load(RECORDING).save(path),
    "states.csv": lambda path: Recording.load(RECORDING).save_csv(path.parent),
    "report.html": lambda path: write_report(made_up_results(), path),
    "model_0.safetensors": lambda path: ModelStore(path.parent, 1).save(0, {"weights": np.zeros(3)}),
    **{f"played.{suffix}": play for suffix in ("gif", "png", "html", "npz")},
}


@contextmanager
def files_limited_to(size):
    """The system itself refuses the rest of a write, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", WRITERS)
def test_a_write_that_fails_halfway_changes_nothing(tmp_path, name):
    WRITERS[name](tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(OSError, match=f"cannot write .*{name}"), files_limited_to(50):
        WRITERS[name](tmp_path / name)
    assert contents(tmp_path) == before


def test_a_gif_goes_to_a_file_object_or_a_pipe_too(tmp_path):
    render.save_gif(FRAMES, buffer := io.BytesIO())
    assert Image.open(buffer).n_frames == 2
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        render.save_gif(FRAMES, pipe)
        assert reader.read() == buffer.getvalue()


@pytest.mark.parametrize(("refusals", "expected"), [(2, b"new"), (99, b"old")])
def test_on_windows_a_write_waits_for_a_reader_and_then_says_so(tmp_path, monkeypatch, refusals, expected):
    in_use, rename, left = PermissionError(13, "Access is denied"), os.replace, iter(range(refusals))
    in_use.winerror = 5

    def as_windows_does(source, target):
        if next(left, None) is not None:
            raise in_use
        rename(source, target)

    (path := tmp_path / "file").write_bytes(b"old")
    monkeypatch.setattr(os, "replace", as_windows_does)
    monkeypatch.setattr(_files, "_PAUSES", (0, 0, 0))
    try:
        _files.replace(path, b"new")
    except OSError as error:
        assert expected == b"old" and f"cannot write {path}: another program has it open" in str(error)
    else:
        assert expected == b"new"
    assert contents(tmp_path) == {path: expected}
