import errno
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from econ_baselines import load_policy, load_recipe, train
from econ_baselines.runs import checkpoint
from econ_baselines.runs.checkpoint import Checkpoint, Progress
from runs.toy import TOY, ToyRecipe, contents, result


class Touch:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


SPOILED = {
    "empty": (lambda data: b"", "is truncated"),
    "cut in the header": (lambda data: data[:100], "is truncated"),
    "cut in the arrays": (lambda data: data[:-1], "is truncated"),
    "a changed weight": (
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        "checksums do not match",
    ),
    "a changed header": (
        lambda data: data.replace(b'steps\\": 60', b'steps\\": 70'),
        "checksums do not match",
    ),
    "a changed shape": (lambda data: data.replace(b"[30,40]", b"[40,30]"), "checksums do not match"),
    "newer": (lambda data: data.replace(b'version\\": 1', b'version\\": 2'), "format version 2.*upgrade"),
    "a pickle": (lambda data: pickle.dumps(Touch()), "not an econ-envs checkpoint"),
    "other weights": (lambda data: safetensors.numpy.save({"w": np.ones(3)}), "not an econ-envs checkpoint"),
}


@pytest.mark.parametrize(("spoil", "message"), SPOILED.values(), ids=SPOILED)
def test_a_bad_checkpoint_is_named_and_the_one_before_it_carries_on(halfway, unbroken, spoil, message):
    last = halfway / "last_checkpoint"
    last.write_bytes(spoil(last.read_bytes()))
    before = contents(halfway)
    with pytest.raises(ValueError, match=f"last_checkpoint .*{message}"):
        train(None, halfway, resume=True)
    with pytest.raises(ValueError, match=message):
        load_policy(last)
    assert contents(halfway) == before
    assert not Path("unpickled").exists()
    last.unlink()
    assert result(train(None, halfway, resume=True).folder) == unbroken


@pytest.mark.parametrize("name", ["last_checkpoint", "best_checkpoint"])
def test_another_runs_checkpoint_is_refused(halfway, name):
    (train(TOY, "other", settings={"seed": 5}).folder / name).replace(halfway / name)
    with pytest.raises(ValueError, match=f"{name} is from another run.*seed=5"):
        train(None, halfway, resume=True)


def test_arrays_come_back_as_they_were():
    state = {
        "scalar": np.array(2**64 - 1, np.uint64),
        "strided": np.arange(24, dtype=np.float32).reshape(2, 3, 4).transpose(2, 0, 1)[::2],
        "empty": np.zeros((0, 3), bool),
        "not a number": np.array([np.nan]),
    }
    back = Checkpoint.decode(Checkpoint({}, Progress(), state).encode(), "test").state
    assert back.keys() == state.keys()
    for name, array in state.items():
        np.testing.assert_array_equal(back[name], array, strict=True)


@pytest.mark.parametrize("key", ["learner", "scenario"])
def test_a_checkpoint_cannot_make_python_import_a_module(halfway, tmp_path, monkeypatch, key):
    (tmp_path / "stranger.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    saved = Checkpoint.read(halfway / "last_checkpoint")
    changed = Checkpoint({**saved.recipe, key: "stranger:thing"}, saved.progress, saved.state)
    (halfway / "last_checkpoint").write_bytes(changed.encode())
    with pytest.raises(ValueError, match="--import stranger"):
        load_policy(halfway, "last")
    with pytest.raises(ValueError, match="--import stranger"):
        train(None, halfway, resume=True)
    assert "stranger" not in sys.modules


def test_a_full_disk_leaves_the_checkpoints_whole(econ, halfway, unbroken, monkeypatch):
    def fsync(descriptor):
        if any(halfway.glob(".*_checkpoint.partial")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = result(halfway)[:2]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        done = econ("train", "--out", halfway, "--resume")
    assert done.code == 1
    assert done.err.endswith(f"error: cannot write {halfway / 'best_checkpoint'}: No space left on device\n")
    assert result(halfway)[:2] == before
    assert not any(halfway.glob("*.partial"))
    assert result(train(None, halfway, resume=True).folder) == unbroken


def test_checkpoints_past_the_limit_are_refused(halfway, monkeypatch):
    monkeypatch.setattr(checkpoint, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="larger than a checkpoint's limit"):
        load_policy(halfway)
    with pytest.raises(ValueError, match="use fewer worlds"):
        train(TOY, "run")


def test_new_defaults_do_not_reach_a_run_that_was_stored_without_the_key(halfway, monkeypatch):
    saved = Checkpoint.read(halfway / "last_checkpoint")
    del saved.recipe["batch_size"]
    (halfway / "last_checkpoint").write_bytes(saved.encode())
    monkeypatch.setattr(ToyRecipe, "defaults_for", lambda scenario: {"batch_size": 99})
    assert (load_recipe(TOY).batch_size, load_policy(halfway, "last").recipe.batch_size) == (99, 8)
