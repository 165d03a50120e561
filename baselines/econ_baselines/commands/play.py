"""`econ play`."""

import io
import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from econ_baselines.commands import options

_SUFFIXES = (".html", ".npz", ".png", ".gif")
_MAX_SCALE = 8  # the renderer's own, which is slow to import
_MOST_AREA = 4000  # of a GIF, in frames at scale 1, as all are held in memory


def play(
    run: Annotated[
        str,
        Argument(
            help="A run, pretrained:NAME, module:factory, a recording, or a scenario to play at random."
        ),
    ] = "gather_trade_build_v0",
    out: Annotated[
        Path,
        Option(metavar="FILE", help="A page (.html), a recording (.npz), the last frame (.png) or a .gif."),
    ] = Path("economy.gif"),
    settings: options.Settings = None,
    seed: Annotated[int, Option(min=0, help="The episode's seed.")] = 0,
    frames: Annotated[int, Option(min=1, max=2000, help="The most frames in a GIF, after the first.")] = 200,
    fps: Annotated[int, Option(min=1, max=50, help="A GIF's frames per second.")] = 10,
    checkpoint: options.Checkpoint = "best",
    imports: options.Imports = None,
    s3_endpoint: options.Endpoint = None,
    other: Annotated[
        str | None, Argument(help="A second policy or recording, shown beside the first on the same seed.")
    ] = None,
    scale: Annotated[int, Option(min=1, max=_MAX_SCALE, help="Draw pictures this many times larger.")] = 1,
    observations: Annotated[bool, Option(help="Store the observations in a page or a recording.")] = True,
    scenario: options.Scenario = None,
) -> None:
    """Play one episode, or two side by side, and save it as a page, a recording or a picture.

    To compare two settings, save each as a recording first, because --set changes every episode that is still
    to be played. Pages and recordings include the ledger. A picture that is made directly needs no recording,
    and so has no limit of 1 GiB.
    """
    from PIL import Image

    from econ_baselines.commands._episodes import Saved, is_recording, pictures, start
    from econ_envs import render
    from econ_envs._files import replace

    kind, out = out.suffix.lower(), out.expanduser()
    if kind not in _SUFFIXES:
        raise ValueError(f"--out {out}: should be the name of a .gif file, or of a .html, .png or .npz file")
    if kind == ".npz" and other is not None:
        raise ValueError(f"--out {out}: a recording holds one episode, so save each on its own")
    if kind == ".gif" and frames * scale**2 > _MOST_AREA:
        raise ValueError(f"a GIF at --scale {scale} can have up to --frames {_MOST_AREA // scale**2}")
    given = [run] if other is None else [run, other]
    if settings and all(map(is_recording, given)):
        raise ValueError("--set cannot change an episode that is already recorded")
    if scenario and not any(options.factory_scenario(each, scenario) for each in given):
        raise ValueError("--scenario is only for a module:factory policy")
    if kind in (".html", ".npz"):
        settings = ["ledger=true", *(settings or ())]
    episodes = [
        Saved(Path(each).expanduser())
        if is_recording(each)
        else start(each, settings, seed, checkpoint, s3_endpoint, scenario)
        for each in given
    ]
    last = max(episode.last_step for episode in episodes)
    if kind == ".html":
        render.save_page([episode.recording(observations) for episode in episodes], out)
    elif kind == ".npz":
        episodes[0].recording(observations).save(out)
    elif kind == ".png":
        (picture,) = pictures(episodes, range(last, last + 1), scale)
        Image.fromarray(picture).save(data := io.BytesIO(), "PNG", optimize=True)
        replace(out, data.getvalue())
    else:
        first = min(episode.first_step for episode in episodes)
        stride = max(1, math.ceil((last - first) / frames))
        out.parent.mkdir(parents=True, exist_ok=True)
        render.save_gif(pictures(episodes, range(first, last + stride, stride), scale), out, fps=fps)
    print(f"Wrote {out}")
