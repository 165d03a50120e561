"""A study is a list of jobs, each of which makes a product from the products of others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Product:
    figures: dict[str, Any]
    """The job's results. They are stored as strict JSON, with its CPU time added under "seconds"."""
    policy: bytes | None = None
    """An encoded `Checkpoint` that holds weights only."""


@dataclass(frozen=True)
class Job:
    name: str
    """A relative path, such as "seed-0/us_federal", which names the job's files."""
    work: Callable[..., Product]
    """A function of the stored products of `needs`. It is pickled, and touches no file of the study."""
    needs: tuple[str, ...] = ()
