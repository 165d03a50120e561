"""`econ serve`."""

import gc
import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from econ_baselines.commands import options

if TYPE_CHECKING:
    from econ_envs import Batch

_log = logging.getLogger(__name__)


def serve(
    run: Annotated[
        str,
        Argument(
            metavar="SCENARIO",
            help="A scenario, or a policy for the free seats: a run, pretrained:NAME or module:factory.",
        ),
    ] = "gather_trade_build_v0",
    out: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="Where to save the game: .npz, or .html for a page too. A name in use gets a number.",
        ),
    ] = Path("game.npz"),
    settings: options.Settings = None,
    seed: Annotated[int, Option(min=0, help="The first game's seed. Each restart adds 1.")] = 0,
    rate: Annotated[
        float | None, Option(help="Play in real time, at this many steps a second, and not in turns.")
    ] = None,
    turn_seconds: Annotated[float, Option(help="The longest that a turn waits for a player.")] = 60,
    roles: Annotated[
        list[str] | None,
        Option(
            "--role", metavar="ROLE", help="A role that the join link offers; repeatable. By default, all."
        ),
    ] = None,
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 admits other machines.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port to listen on. 0 picks a free one.")] = 8000,
    url: Annotated[str | None, Option(help="The address in the links, if players need another.")] = None,
    observations: Annotated[bool, Option(help="Store the observations in the recording.")] = True,
    scenario: options.Scenario = None,
    checkpoint: options.Checkpoint = "best",
    imports: options.Imports = None,
    s3_endpoint: options.Endpoint = None,
) -> None:
    """Let people play an economy from their browsers, with a policy in the other seats."""
    from econ_baselines._live import server
    from econ_baselines._live.game import Game
    from econ_baselines._live.messages import MAX_RATE, MIN_RATE
    from econ_baselines._live.results import SUFFIXES
    from econ_baselines._live.room import Room
    from econ_baselines.commands._episodes import is_recording, start

    if out.suffix.lower() not in SUFFIXES:
        raise ValueError(f"--out {out}: should be the name of a .npz file, or of a .html file")
    if rate is not None and not MIN_RATE <= rate <= MAX_RATE:
        raise ValueError(f"--rate {rate:g}: should be from {MIN_RATE} to {MAX_RATE} steps a second")
    if not 1 <= turn_seconds <= 86_400:
        raise ValueError(f"--turn-seconds {turn_seconds:g}: should be from 1 to 86,400")
    if url is not None and not re.fullmatch(r"https?://[^\s#?/][^\s#?]{0,200}", url):
        raise ValueError(f"--url {url}: should be like http://192.168.1.20:8000")
    if not host.strip():
        raise ValueError("--host should be an address, such as 0.0.0.0 for every interface")
    if is_recording(run):
        raise ValueError(f"{run} is a recording: `econ play` shows it")
    if scenario and not options.factory_scenario(run, scenario):
        raise ValueError("--scenario is only for a module:factory policy")
    with server.listen(host, port) as listener:
        episode = start(run, ["ledger=true", *(settings or ())], seed, checkpoint, s3_endpoint, scenario)
        policy = _scripted(episode.batch) if episode.policy is None else episode.policy
        game = Game(
            episode.batch, policy, seed=seed, rate=rate, turn_seconds=turn_seconds, observations=observations
        )
        url = url.rstrip("/") + "/" if url else server.address(host, listener.getsockname()[1])
        room = Room(game, out.expanduser(), url, roles or ())
        print(f"Host (keep this to yourself): {room.link(room.host_token)}")
        print(f"Players join at: {room.link(room.join_token)}", flush=True)
        if url.startswith("http://127."):
            _log.info("Only this machine can open these links. For a class, add --host 0.0.0.0.")
        _log.info("Ctrl-C saves the game and stops.")
        gc.freeze()  # Searching Numba's objects for garbage would hold up a step.
        server.stop_with_the_terminal()
        server.Server(room).play(listener)


def _scripted(batch: "Batch") -> Any:
    """The scenario's scripted policy, or None for random play."""
    import econ_envs
    from econ_envs.scenarios.registry import name_of

    name = name_of(batch.settings)
    if script := getattr(getattr(econ_envs, name, None), "scripted", None):
        try:
            policy = script(batch)
            batch.reset()
            policy()  # This compiles its search for paths before the game begins.
            return policy
        except ValueError as error:
            _log.warning("the scripted policy cannot play with these settings: %s", error)
    _log.info("Free seats are played at random. Give a policy in place of the scenario to change that.")
    return None
