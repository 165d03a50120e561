from pathlib import Path

import pytest

from econ_envs.layouts import read_map

ROWS = ("W .@", " S  ", "    ")
FOUNDATION_MAPS = Path(__file__).parents[3] / "shared/reference/foundation_maps"


def read(tmp_path, content):
    (tmp_path / "map.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_map(tmp_path / "map.txt")


@pytest.mark.parametrize("between", [";", "\n", "\r\n", "\r", ";\n", ";\r\n"])
@pytest.mark.parametrize("end", ["", ";", "\n", "\r\n", ";\n", "\n\n"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_a_map_reads_the_same_however_it_is_saved(tmp_path, start, between, end):
    assert read(tmp_path, start + between.join(ROWS).lower() + end) == ROWS


@pytest.mark.parametrize("content", ["W. \n.S \n", "W.\t\r\n.S", "W.\n.S\n   \n", "W.; \n.S; "])
def test_spaces_at_line_ends_are_no_cells_where_land_is_dots(tmp_path, content):
    assert read(tmp_path, content) == ("W.", ".S")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("....\n..\n....", "row 2 .* has 2 cells, not 4"),
        (".....;....;....", "row 1 .* has 5 cells, not 4"),
        ("....\n\n....", "row 2 .* has 0 cells"),
        ("....;\n\n....;", "row 2 .* has 0 cells"),
        ("W\t.\n...", r"row 1 .* '\\t'"),
        ("\n", "empty"),
        ("." * 5000, "limit is 4096"),
        ("..\n..".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_map_says_where(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content)


@pytest.mark.skipif(not FOUNDATION_MAPS.is_dir(), reason="needs the reference folder")
@pytest.mark.parametrize(
    ("name", "side"),
    [
        ("quadrant_25x25_20each_30clump", 25),
        ("quadrant_8x8_4each_8clump", 9),
        ("top_wood_bottom_stone_14x14", 14),
    ],
)
def test_foundations_maps(name, side):
    assert [len(row) for row in read_map(FOUNDATION_MAPS / f"{name}.txt")] == [side] * side
