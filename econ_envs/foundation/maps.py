"""The layout that a config of Foundation asks for."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from econ_envs.foundation import keys
from econ_envs.foundation.keys import translate
from econ_envs.layouts import Layout, MapLayout, MultiZoneLayout, QuadrantLayout, SplitLayout, UniformLayout

DEFAULT_MAP = "quadrant_25x25_20each_30clump.txt"
LAYOUT_KEYS = {
    "layout_from_file": ["env_layout_file"],
    "split_layout": ["env_layout_file", *keys.SPLIT],
    "uniform": [*keys.GENERATED, *keys.GRADIENT],
    "quadrant": [*keys.GENERATED, *keys.GRADIENT],
    "multi_zone": [*keys.GENERATED, *keys.GRADIENT, *keys.ZONES],
}


def layout_for(family: str, config: Mapping[str, Any], folder: Path) -> Layout:
    size = config.get("world_size")
    if size is not None and not (isinstance(size, list | tuple) and len(size) == 2):
        raise ValueError(f"world_size must be [rows, columns], not {size!r}")
    if "env_layout_file" in LAYOUT_KEYS[family]:
        return _from_file(
            family, config, _find(str(config.get("env_layout_file", DEFAULT_MAP)), folder), size
        )
    if size is None:
        raise ValueError("the config has no world_size")
    if family == "multi_zone":
        return translate(MultiZoneLayout, keys.GENERATED | keys.ZONES, config, height=size[0], width=size[1])
    kind = UniformLayout if family == "uniform" else QuadrantLayout
    return translate(kind, keys.GENERATED | keys.GRADIENT, config, height=size[0], width=size[1])


def _from_file(family: str, config: Mapping[str, Any], path: Path, size: Any) -> Layout:
    layout = MapLayout(file=path)
    if size is not None and tuple(size) != (shape := layout.terrain().shape):
        raise ValueError(f"world_size is {list(size)}, but the map {path.name} has the size {list(shape)}")
    if family != "split_layout":
        return layout
    given = {name: value for name, value in config.items() if value is not None}
    if isinstance(ranks := given.get("skill_rank_of_top_agents"), int):
        given["skill_rank_of_top_agents"] = [ranks]
    return translate(SplitLayout, keys.SPLIT, given, rows=layout.rows)


def _find(name: str, folder: Path) -> Path:
    """Beside the config, or among the maps of an installed Foundation, which is not imported."""
    if (beside := folder / Path(name).expanduser()).is_file():
        return beside
    package = find_spec("ai_economist")
    for root in (package and package.submodule_search_locations) or ():
        for maps in Path(root).rglob("map_txt"):
            if (maps / name).is_file():
                return maps / name
    raise ValueError(
        f"cannot find the map {name!r} in {folder.resolve()} or in an installed Foundation. Foundation's "
        "maps are not shipped with econ-envs: copy the file beside the config, give its full path as "
        "env_layout_file, or run `pip install --no-deps ai-economist==1.7.1`"
    )
