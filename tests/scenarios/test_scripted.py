import numpy as np
import pytest

import econ_envs
from econ_envs import commons_v0, migration_v0, public_works_v0
from econ_envs.scripted.paths import first_moves
from gridworlds import scripted_means

LEFT, RIGHT, UP, DOWN, STAY = 0, 1, 2, 3, -1


@pytest.mark.parametrize(
    ("rows", "move", "length"),
    [
        (["A.T", "###"], RIGHT, 2),
        (["A9T", "..."], DOWN, 4),
        (["A2T", "..."], RIGHT, 3),
        (["T9A.T"], RIGHT, 2),
        (["T.H.A", "##a.."], STAY, np.inf),  # H is another's house, and a one's own
        (["TaA"], LEFT, 2),
        (["TB", ".A"], LEFT, 2),  # B is another agent
        (["T", "B", "A"], STAY, np.inf),
        (["T", "B", ".", "A"], UP, 5),
    ],
)
def test_paths(rows, move, length):
    cells = np.array([list(row) for row in rows])
    cost = np.select([cells == "#", cells == "9", cells == "2"], [np.inf, 9, 2], 1.0)
    owner = np.select([cells == "a", cells == "H"], [0, 1], -1).astype(np.int16)
    position = np.array([[*np.argwhere(cells == agent), (-1, -1)][0] for agent in "AB"], np.int16)
    moves, lengths = first_moves(cost[None], owner[None], position[None], 0, (cells == "T")[None, None])
    assert (moves[0, 0], lengths[0, 0]) == (move, length)


@pytest.mark.parametrize("name", ["gather_trade_build_v0", "commons_v0", "public_works_v0", "migration_v0"])
def test_a_script_outproduces_random_play_with_any_shape_of_action(name):
    batch = econ_envs.make_batch(name, 8, seed=0, observation="compact", max_cycles=300)
    batch.reset()
    while not batch.done.all():
        batch.step(batch.sample_actions())
    for shape in ({}, {"multi_action": True, "planner_multi_action": False}):
        scripted = scripted_means(name, 0, settings={"max_cycles": 300, **shape})
        assert scripted["productivity"] > 2 * batch.metrics()["productivity"].mean()


@pytest.mark.parametrize(
    ("module", "options", "cause"),
    [
        (commons_v0, {"restrant": 0}, "did you mean 'restraint'"),
        (commons_v0, {"restraint": (0, 1)}, "there are 6 workers"),
        (commons_v0, {"quota": 7}, "unknown quota"),
        (commons_v0, {"fee": 0.25}, "unknown fee"),
        (public_works_v0, {"sites": ["bridge 9"]}, "unknown site 'bridge 9'"),
        (migration_v0, {"price": 10}, "below the market's highest"),
        (migration_v0, {"places": 4}, "places=4"),
    ],
)
def test_bad_options_are_refused(module, options, cause):
    with pytest.raises(ValueError, match=cause):
        module.scripted(econ_envs.make_batch(module.Settings), **options)


def test_a_script_needs_its_own_scenario_and_a_reset():
    batch = econ_envs.make_batch("commons_v0")
    with pytest.raises(TypeError, match="a batch of Migration, not Commons"):
        migration_v0.scripted(batch)
    with pytest.raises(ValueError, match="reset"):
        commons_v0.scripted(batch)()
