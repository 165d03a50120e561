"""Kills `econ train` at random moments. As a script: `python tests/runs/kills.py KILLS`."""

import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from econ_baselines import train

TINY = Path(__file__).parent / "fixtures/tiny.yaml"
ROUND = 16


def interrupt(folder, rounds, at_round, moment, delay=0.0, number=signal.SIGKILL):
    """Start or resume a run, and signal it at "start-up", or from a round on in "training" or a "save"."""
    arguments = ["train", TINY, "--out", folder, "--resume", "--set", f"total_steps={rounds * ROUND}"]
    process = psutil.Popen(
        [sys.executable, "-m", "econ_baselines.cli", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    metrics, launched = folder / "metrics.jsonl", time.time()

    def has_come_far():
        fresh = metrics.exists() and metrics.stat().st_mtime > launched
        return fresh and metrics.read_bytes().count(b'"training"') >= at_round

    def wait_for(condition):
        while not condition():
            assert process.poll() is None, process.stdout.read().decode()
            time.sleep(0.005)

    def is_caught_saving():
        process.suspend()
        wait_for(lambda: process.status() == psutil.STATUS_STOPPED)
        if any(file.path.endswith("_checkpoint.partial") for file in process.open_files()):
            return True
        process.resume()

    try:
        wait_for(lambda: has_come_far() or (moment == "start-up" and time.time() > launched + delay))
        time.sleep(delay if moment == "training" else 0)
        while moment == "save" and not (any(folder.glob(".*_checkpoint.partial")) and is_caught_saving()):
            assert process.poll() is None, "the run ended before it was caught saving"
        process.send_signal(number)
        output, _ = process.communicate(timeout=120)
    finally:
        if process.poll() is None:
            process.kill()
    return process.returncode, output.decode()


def checkpoints(folder):
    return [(folder / name).read_bytes() for name in ("best_checkpoint", "last_checkpoint")]


def main(kills):
    rounds = 20 * kills + 100
    settings = {"total_steps": rounds * ROUND}
    with tempfile.TemporaryDirectory() as scratch:
        whole, broken = train(TINY, Path(scratch, "whole"), settings=settings).folder, Path(scratch, "broken")
        for count, at_round in enumerate(sorted(random.sample(range(20 * kills), kills))):
            moment = ("start-up", "save", "training", "save", "training")[count % 5]
            delay = random.uniform(0, 8 if moment == "start-up" else 0.05)
            code, output = interrupt(broken, rounds, at_round, moment, delay)
            assert code == -signal.SIGKILL, output
            print(f"killed in {moment}", *output.splitlines()[:1], sep="; ", flush=True)
        train(TINY, broken, settings=settings, resume=True)
        assert checkpoints(broken) == checkpoints(whole)
        print(f"After {kills} kills, both checkpoints equal an unbroken run's, byte for byte.")


if __name__ == "__main__":
    main(int(sys.argv[1]))
