"""How everyone did, and the files that keep a game."""

import errno
import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from econ_envs import render
from econ_envs._files import replace, writing
from econ_envs._spreadsheets import to_csv
from econ_envs.recording import Recording

log = logging.getLogger(__name__)
SUFFIXES = (".npz", ".html")
_FLOWS = ("income", "tax", "transfer")  # kinds of account


class Results:
    """`agents` has a row for everyone who was ever present, by role and then by score."""

    def __init__(self, recording: Recording, decisions: Mapping[str, Counter[str]]) -> None:
        self.recording, header = recording, recording.header
        roles = [role.name for role in header.roles]
        self.agents = [
            {
                "agent": agent,
                "role": role,
                "player": ", ".join(name or "(no name)" for name in decisions.get(agent, ())),
                "decisions": decisions.get(agent, Counter()).total(),
                **results,
            }
            for agent, role, results in _agents(recording)
        ]
        self.agents.sort(key=lambda row: (roles.index(row["role"]), -row["score"]))
        metrics = dict(zip(header.metrics, recording.arrays["metrics"][-1].tolist(), strict=True))
        shown = ("productivity", "equality", "welfare", *header.featured_metrics)
        self.metrics = {name: metrics[name] for name in shown if name in metrics}
        self.files: list[Path] = []

    def save(self, out: Path) -> None:
        """Write the recording, the table and, if `out` is one, a page, under a name that is not in use."""
        suffixes = [".npz", ".csv", *{out.suffix.lower()} - {".npz"}]
        for number in count(1):
            stem = out.stem + f"-{number}" * (number > 1)
            paths = [out.with_name(stem + suffix) for suffix in suffixes]
            if not any(path.exists() for path in paths):
                break
        recording, table, *page = paths
        self.recording.save(recording)
        replace(table, to_csv(self.agents))
        self.files = [recording, table]
        try:
            for path in page:
                render.save_page(self.recording, path)
                self.files.append(path)
        except ValueError as error:  # too large for a page, which is no reason to hold up the next game
            log.warning("%s", error)
        print("Wrote", *self.files, flush=True)


def require_writable(out: Path) -> None:
    """Raise an OSError now if the game could not be saved later."""
    with writing(out):
        if out.is_dir():
            raise OSError(errno.EISDIR, "it is a folder")
        out.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out.parent).close()


def _agents(recording: Recording) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Yield each agent's name, role and metrics, as of its last step."""
    header, arrays = recording.header, recording.arrays
    kinds = np.array(list(header.accounts.values()))
    for role in header.roles:
        for slot in range(role.first_slot, role.first_slot + role.slots):
            rewards = arrays["reward"][:, slot]
            if slot >= header.slots:
                yield f"{role.name}_{slot - role.first_slot}", role.name, {"score": float(rewards.sum())}
                continue
            serials = arrays["serial"][:, slot]
            for serial in np.unique(serials[serials >= 0]):
                stay = np.flatnonzero(serials == serial)
                last = dict(zip(header.agent_metrics, arrays["agent_metrics"][stay[-1], slot], strict=True))
                metrics = {"score": rewards[stay].sum(), "coin": last["wealth"], "labour": last["labor"]}
                for kind in _FLOWS if header.accounts else ():
                    metrics[kind] = arrays["ledger"][stay[-1], slot, kinds == kind].sum()
                yield f"{role.name}_{serial}", role.name, {k: float(v) for k, v in metrics.items()}
