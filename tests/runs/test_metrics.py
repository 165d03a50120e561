"""What a resumed run makes of the lines and curves that it finds."""

import errno
import os

import pytest

from econ_baselines import train
from econ_baselines.runs.folder import CURVES, METRICS
from runs.toy import lines, result


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda kept: [*kept[:-1], kept[-1][:-20]], "lacks 1 of 3 rounds, from round 3"),
        (lambda kept: kept[:1], "lacks 2 of 3 rounds, from round 2"),
        (lambda kept: kept[1:], "lacks 1 of 3 rounds, from round 1"),
        (lambda kept: [], "lacks 3 of 3 rounds"),
        (lambda kept: [line[:9] + b"\n" if b'"evaluation"' in line else line for line in kept], "line 3 of"),
    ],
)
def test_lost_lines_are_named_and_the_run_goes_on(econ, halfway, unbroken, damage, message):
    (halfway / METRICS).write_bytes(b"".join(damage((halfway / METRICS).read_bytes().splitlines(True))))
    done = econ("train", "--out", halfway, "--resume")
    assert done.code == 0 and message in done.err and str(halfway / METRICS) in done.err
    assert result(halfway)[:2] == unbroken[:2] and lines(halfway)[-5:] == unbroken[2][-5:]


def test_a_lost_last_evaluation_is_named_and_stays_in_the_curves(toy_file, tmp_path, stop_at, caplog):
    run = train(toy_file, tmp_path / "run", on_round=stop_at(40)).folder
    curves = (run / CURVES).read_bytes()
    (run / METRICS).write_bytes(b"".join((run / METRICS).read_bytes().splitlines(True)[:-1]))
    train(None, run, resume=True)
    assert "lacks the evaluation of round 2" in caplog.text
    assert (run / CURVES).read_bytes().startswith(curves)


def test_lines_that_an_editor_saved_are_whole(halfway, unbroken, caplog):
    saved = b"\xef\xbb\xbf" + (halfway / METRICS).read_bytes().replace(b"\n", b"\r\n") + b"\r\n"
    (halfway / METRICS).write_bytes(saved)
    assert result(train(None, halfway, resume=True).folder) == unbroken
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_tensorboard_that_has_the_curves_open_reads_on(halfway):
    with (halfway / CURVES).open("rb") as watcher:
        seen = watcher.read()
        train(None, halfway, resume=True)
        assert seen != seen + watcher.read() == (halfway / CURVES).read_bytes()


def test_a_full_disk_leaves_curves_that_had_to_be_drawn_again(halfway, monkeypatch):
    def fsync(descriptor):
        if any((halfway / CURVES).parent.glob(".*.partial")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (halfway / CURVES).write_bytes(torn := (halfway / CURVES).read_bytes()[:-5])
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space left"):
        train(None, halfway, resume=True)
    assert (halfway / CURVES).read_bytes() == torn
