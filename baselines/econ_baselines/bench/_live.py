"""A class at play: `econ serve` in a process of its own, and a WebSocket for each player."""

import asyncio
import json
import random
import subprocess
import sys
import time
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from websockets.asyncio.client import ClientConnection, connect

from econ_baselines.bench.timing import DEFAULT
from econ_envs.recording import Recording

SEATS, RATE = 30, 5


def live_speed(seconds: float) -> dict[str, float]:
    steps = min(900, max(5, round(seconds * RATE)))
    with TemporaryDirectory() as folder:
        out = Path(folder, "game.npz")
        command = [sys.executable, "-m", "econ_baselines.cli", "serve", DEFAULT, "--port=0", f"--rate={RATE}"]
        command += [f"--set=n_workers={SEATS}", "--set=start=random", f"--out={out}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
            assert server.stdout and server.stderr
            try:
                if not (first_line := server.stdout.readline()):
                    raise ValueError(f"econ serve did not start: {server.stderr.read()}")
                process = psutil.Process(server.pid)
                if hasattr(
                    process, "cpu_affinity"
                ):  # not on macOS, where it has one busy thread all the same
                    process.cpu_affinity(process.cpu_affinity()[:1])
                address, token = first_line.split()[-1].replace("http", "ws", 1).split("#")
                metrics, sent = asyncio.run(_play(f"{address}socket/", token, process, steps))
            finally:
                server.terminate()
        taken = Recording.load(out).arrays["actions.worker"][1:, :, 0]
    on_time = sum(taken[step, slot] == action for (step, slot), action in sent.items())
    return metrics | {"share_of_actions_on_time": float(on_time) / (SEATS * steps)}


async def _play(
    address: str, token: str, server: psutil.Process, steps: int
) -> tuple[dict[str, float], dict[tuple[int, int], int]]:
    """Each player answers each step with a random legal action. Returns those too, by step and slot."""
    sent, sizes, draws = {}, [], random.Random(0)

    async def play(slot: int, page: ClientConnection) -> None:
        async for text in page:
            sizes.append(len(text))
            state = json.loads(text)
            if state.get("step", 0) >= steps:
                return
            if state["type"] == "state" and (state["step"], slot) not in sent:
                mask = state["observation"]["action_mask"]
                action = sent[state["step"], slot] = draws.choices(range(len(mask)), mask)[0]
                await page.send(json.dumps({"type": "act", "action": [action], "step": state["step"]}))

    async with AsyncExitStack() as stack:

        async def enter(token: str) -> ClientConnection:
            return await stack.enter_async_context(connect(address + token, proxy=None, max_queue=None))

        host = await enter(token)
        await host.recv()
        pages = [await enter(seat["token"]) for seat in json.loads(await host.recv())["seats"][:SEATS]]
        await host.send('{"type": "run"}')
        began, used = time.perf_counter(), sum(server.cpu_times()[:2])
        await asyncio.gather(*(play(slot, page) for slot, page in enumerate(pages)))
        elapsed, used = time.perf_counter() - began, sum(server.cpu_times()[:2]) - used
        await host.send('{"type": "end"}')
        while json.loads(await host.recv())["status"] != "ended":
            pass
    figures = {
        "seats": SEATS,
        "steps_per_second": steps / elapsed,
        "server_cpu_ms_per_step": 1000 * used / steps,
        "share_of_one_core": used / elapsed,
        "json_bytes_per_seat_and_step": sum(sizes) / (SEATS * steps),
    }
    return figures, sent
