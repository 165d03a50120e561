"""Generated maps are part of the `_v0` episodes. The checksums are those of 018e5fd."""

import zlib

import numpy as np
import pytest

from econ_envs.layouts import MultiZoneLayout, QuadrantLayout, UniformLayout

SETTINGS = (
    {},
    {"checkered": True, "wood_coverage": 0.1, "stone_coverage": 30},
    {"height": 9, "width": 40, "wood_clumpiness": 1, "stone_clumpiness": 0},
    {"height": 3, "width": 4, "wood_coverage": 0.2, "stone_coverage": 0.2},
)
CHECKSUMS = {
    UniformLayout: [1124885445, 1435050762, 855294558, 2842660552],
    QuadrantLayout: [1186671975, 3293518782, 3290139360, 1126736927],
    MultiZoneLayout: [1845727943, 2345206912, 779213402, 1862263290],
}


@pytest.mark.parametrize("kind", CHECKSUMS)
def test_a_seed_gives_the_map_that_it_gave(kind):
    def checksum(layout):
        return zlib.crc32(b"".join(layout.draw(np.random.default_rng(seed)).tobytes() for seed in range(60)))

    assert [checksum(kind(**settings)) for settings in SETTINGS] == CHECKSUMS[kind]
