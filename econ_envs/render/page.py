"""One HTML file that replays recordings. Its markup, style and scripts are in the folder `viewer`."""

import base64
import gzip
import html
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from econ_envs._files import replace
from econ_envs.recording import Recording
from econ_envs.render._highlights import highlights
from econ_envs.render.style import LAND, agent_styles, ink_on, looks

MAX_RECORDINGS = 2
_MAX_PACKED = 2**28  # a browser's longest string is about twice this
_SCRIPTS: tuple[str, ...] = ("dom", "episode", "charts", "table", "map", "actions", "agents", "sight")
_SCRIPTS += ("economy", "market", "tax", "ledger", "player")


def save_page(recordings: Recording | Sequence[Recording], path: str | os.PathLike[str]) -> None:
    """Write a self-contained HTML page that replays a recording, or two side by side.

    Side by side, the charts share their scales. Without a ledger in the recording, a tax day shows only the
    income tax, and nets all other payments into one column.

    Space plays and pauses. The left and right arrows move one step, or ten with Shift, and Home and End go to
    the first and last. `[` and `]` go to the previous and next tax day, and `-` and `+` change the speed. `n`
    chooses the next agent, and Esc chooses none.

    Args:
        recordings: A `Recording`, or a list of one or two.
        path: The file to write.

    Raises:
        ValueError: If there are none or more than two, or one is larger than 256 MiB when compressed.
        TypeError: If any is not a `Recording`.
    """
    shown = list(recordings) if isinstance(recordings, list | tuple) else [recordings]
    episodes = [each for each in shown if isinstance(each, Recording)]
    if len(episodes) < len(shown):
        raise TypeError(f"a page shows a Recording or a list of them, not {recordings!r:.80}")
    if not 1 <= len(episodes) <= MAX_RECORDINGS:
        raise ValueError(f"a page shows one recording or two, not {len(episodes)}")
    viewer = files(__package__) / "viewer"
    page = Template((viewer / "page.html").read_text("utf-8")).substitute(
        title=html.escape(" and ".join(str(episode.name) for episode in episodes)),
        style=(viewer / "page.css").read_text("utf-8"),
        script="\n".join((viewer / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
        episodes="\n".join(
            f'<script type="application/gzip">{_pack(episode, rival)}</script>'
            for episode, rival in zip(episodes, reversed(episodes), strict=True)
        ),
    )
    replace(Path(path).expanduser(), page.encode(errors="replace"))


def _pack(recording: Recording, rival: Recording) -> str:
    """A line of JSON, then the arrays. All is in base 64, so no name can be mistaken for markup."""
    header, first = recording.header, highlights(recording)
    arrays = recording.arrays | {"highlights": np.reshape([*first.values()], (-1, len(recording.steps)))}
    arrays = {name: _narrow(array) for name, array in sorted(arrays.items())}
    description = {
        **header.model_dump(mode="json", exclude={"settings"}),
        "name": str(recording.name),
        "accounts": list(header.accounts.items()),
        "highlights": list(first),
        "wealth_tax": header.settings.get("wealth_tax"),
        "differences": list(_differences(header.settings, rival.header.settings)),
        "land": LAND,
        "looks": [asdict(look) for look in looks(header)],
        "styles": [
            {"color": color, "ink": ink_on(color), "initial": initial}
            for color, initial in agent_styles(header)
        ],
        "arrays": [[name, array.dtype.name, array.shape, _is_layer(name)] for name, array in arrays.items()],
    }
    parts = [json.dumps(description).encode() + b"\n"]
    parts += [_bytes(array, differenced=_is_layer(name)) for name, array in arrays.items()]
    packed = gzip.compress(b"".join(parts), compresslevel=6, mtime=0)
    if len(packed) > _MAX_PACKED:
        raise ValueError(
            f"{recording.name} packs to more than a page's limit of {_MAX_PACKED >> 20} MiB: "
            "record fewer steps, or leave out the observations"
        )
    return base64.b64encode(packed).decode()


def _narrow(array: np.ndarray) -> np.ndarray:
    """In a type that JavaScript has, little-endian."""
    if array.dtype.kind == "f":
        return array.astype("<f4")
    return array.astype("<i4" if array.itemsize > 4 else array.dtype.newbyteorder("<"))


def _is_layer(name: str) -> bool:
    """A large map's layers are too far apart for gzip to see that they repeat."""
    return name in ("kind", "amount", "owner")


def _bytes(array: np.ndarray, *, differenced: bool) -> bytes:
    return (np.concatenate([array[:1], np.diff(array, axis=0)]) if differenced else array).tobytes()


def _differences(ours: Mapping[str, Any], theirs: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in ours.items():
        other = theirs.get(name, value)
        if isinstance(value, Mapping) and isinstance(other, Mapping):
            yield from _differences(value, other, f"{prefix}{name}.")
        elif value != other:
            text = value if isinstance(value, str) else json.dumps(value)
            yield f"{prefix}{name} = {text}" if len(text) <= 60 else f"its own {prefix}{name}"
