"""Reading the files that users write."""

import json
import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

MAX_FILE_BYTES = 32 * 2**20


def read_bytes(path: str | os.PathLike[str], kind: str) -> bytes:
    """The contents of a user's file, refused if it is larger than any such file should be."""
    return _read_up_to(MAX_FILE_BYTES, path, kind)


def _read_up_to(limit: int, path: str | os.PathLike[str], kind: str) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise ValueError(f"cannot read the {kind} {path}: {error.strerror}") from None
    if len(data) > limit:
        raise ValueError(f"the {kind} {path} is larger than the limit of {limit >> 20} MiB")
    return data


def read_mapping(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The names and values in a JSON file (by its suffix) or a YAML file."""
    data = read_bytes(path, "file")
    try:
        if Path(path).suffix.lower() == ".json":
            content = json.loads(data, object_pairs_hook=_without_repeats)
        else:
            content = YAML(typ="safe", pure=True).load(data)
    except (ValueError, YAMLError, RecursionError) as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    if not isinstance(content, dict) or not all(isinstance(name, str) for name in content):
        raise ValueError(f"{path} should hold names with values, such as `name: value`")
    return content


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for name, value in pairs:
        if name in content:
            raise ValueError(f"the key {name!r} appears twice")
        content[name] = value
    return content
