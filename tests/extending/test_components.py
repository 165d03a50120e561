"""Users' goods, landmarks, recipes and roles, and the faults that show when a scenario is built."""

import numpy as np
import pytest

import econ_envs
from econ_envs import Component, Economy, Good, Landmark, Role, Scenario, rule
from econ_envs.components import Build, Gather, Landscape, Utility
from econ_envs.layouts import MapLayout
from extending.worlds import PLAIN, act, coins, extended, plain

MARKET_TOWN = extended(
    goods=[
        Good("Cloth", collectible=False),
        Good("Clay", symbol="C"),
        Good("Relic", tradable=False, symbol="R"),
    ],
    landmarks=[Landmark("Kiln", "public", health=7), Landmark("Marsh", effort=3, symbol="~")],
    components=[
        Build(
            {"recipe": {"Clay": 2, "Cloth": 1}, "landmark": "Kiln", "payment": 25, "skills": "none"},
            name="Fire",
        )
    ],
    before="Gather",
)
TOWN_MAP = {"rows": ["C~R.S", ".....", "..@..", "W...."]}


@pytest.mark.parametrize("observation", ["structured", "flat", "compact"])
def test_four_goods_are_traded_and_two_recipes_built(observation):
    env = plain(MARKET_TOWN, layout=TOWN_MAP, starting_coin=10, observation=observation)
    world, names = env.world, env.action_names("worker")
    assert {name.split()[1] for name in names if name.startswith("buy")} == {"Stone", "Wood", "Clay", "Cloth"}
    for agent, good in [
        ("worker_1", "Cloth"),
        ("worker_1", "Clay"),
        ("worker_2", "Stone"),
        ("worker_2", "Wood"),
    ]:
        world.give(agent, good, 1)
    act(env, worker_0="move up", worker_1="sell Cloth at 4")
    act(env, worker_0="buy Cloth at 6", worker_1="sell Clay at 2")  # at the older order's price, 4
    act(env, worker_0="move down")
    act(env, worker_0="fire")  # one clay is too few
    act(env, worker_0="buy Clay at 2")
    assert world.holdings("worker_0") == {"Coin": 4, "Stone": 0, "Wood": 0, "Clay": 2, "Relic": 0, "Cloth": 1}
    act(env, worker_0="fire", worker_1="fire", worker_2="build")
    assert coins(env) == [4 + 25, 16, 20]
    assert not any(world.holdings("worker_0")[good] for good in ("Clay", "Cloth"))
    assert (world.map("Kiln")[1].tolist(), world.owners()[1].tolist()) == (
        [7, 0, 0, 0, 0],
        [-1, -1, 2, -1, -1],
    )
    built = env.batch.agent_metrics()
    assert (built["fire_built"].tolist(), built["houses"].tolist()) == ([[1, 0, 0]], [[0, 0, 1]])


def test_a_landmark_can_make_walking_harder():
    env = plain(MARKET_TOWN, layout=TOWN_MAP)
    act(env, worker_1="move up", worker_0="move down")
    assert env.world.array("agents.labor").tolist() == [1, 3, 0]


def test_more_than_eight_map_channels():
    env = plain(MARKET_TOWN, layout=TOWN_MAP, vision={"radius": 1})
    env.world.place("Kiln", 2, 1)
    env.world.place("Relic", 2, 0, amount=200)
    window = act(env)[0]["worker_0"]["observation"]["map"]  # rows 0 to 2, columns -1 to 1
    channels = env.batch.map_channels("worker")
    assert len(channels) == len(window) == 13
    drawn = {(channels[c], row, col - 1): window[c, row, col] for c, row, col in np.argwhere(window)}
    on_map = {("OnMap", row, col): 1 for row in range(3) for col in range(2)}
    assert drawn == on_map | {
        ("Clay", 0, 0): 1,
        ("ClaySource", 0, 0): 1,
        ("Marsh", 0, 1): 1,
        ("Relic", 2, 0): 200,
        ("RelicSource", 2, 0): 1,
        ("Kiln", 2, 1): 7,
    }


class Guilds(Scenario):
    def economy(self):
        return Economy(
            roles=[Role("scout", 2), Role("mason", 1)],
            goods=[Good("Stone", symbol="S")],
            landmarks=[Landmark("House", "private")],
            map_shape=(4, 3),
            components=[
                Landscape(MapLayout(rows=("S..", "...", "...", "..."))),
                Gather({"skills": "none"}, roles=["scout"]),
                Build({"recipe": {}, "skills": "none"}, roles=["mason"]),
                Utility({"eta": 0, "labor_cost": 0.5}),
            ],
        )


def test_each_role_has_the_actions_and_fields_of_its_components():
    env = econ_envs.parallel_env(Guilds)
    env.reset(seed=0)
    assert env.agents == ["scout_0", "scout_1", "mason_0"]
    assert env.action_names("mason") == ["nothing", "build"]
    assert env.action_names("scout")[1:] == ["move left", "move right", "move up", "move down"]
    fields = {role: {field.name.split("-")[0] for field in env.fields(role)} for role in ("scout", "mason")}
    assert fields == {"scout": {"Gather", "time", "world"}, "mason": {"Build", "time", "world"}}
    env.world.remove(0, 0)
    assert act(env, mason_0="build")[1] == pytest.approx({"scout_0": 0, "scout_1": 0, "mason_0": 10 - 5})


class Stipend(Component):
    """In NumPy, and with no thought for finished worlds. World n ends after n + 1 steps."""

    def setup(self, world):
        self.paid = world.array()
        self.sees = world.mobile.field("paid", "Stipends so far")

    def step(self):
        self.agents.coin += 1
        self.paid += 1
        self.clock.done |= self.clock.time > self.clock.stream

    def observe(self):
        self.sees[:] = self.paid[:, None]


def test_finished_worlds_stand_still_under_numpy_components():
    batch = econ_envs.make_batch(extended(components=[Stipend()]), 3, seed=0, **PLAIN)
    paid = next(field.slice for field in batch.fields("worker") if field.name == "Stipend-paid")
    batch.reset()
    for _ in range(3):
        observations, rewards, done = batch.step({})
    assert done.all() and not batch.truncated.any()
    assert batch.metrics()["productivity"].tolist() == [3, 6, 9]
    assert observations["worker"]["flat"][:, 0, paid].tolist() == [[1], [2], [3]]
    assert (rewards["worker"][:, 0] > 0).tolist() == [False, False, True]
    assert batch.reset(worlds=[1])["worker"]["flat"][:, 0, paid].tolist() == [[1], [0], [3]]


def faulty(setup=None, **hooks):
    """A component named Faulty. What `setup(world)` returns is its attribute `thing`."""
    if setup:
        hooks["setup"] = lambda self, world: setattr(self, "thing", setup(world))
    return type("Faulty", (Component,), hooks)()


class RunsOffTheEnd(Component):
    def setup(self, world):
        self.two = world.array(2)

    @rule
    def step(self):
        for i in range(self.agents.slots):
            self.two[i] = 1


class Allocates(Component):
    @rule
    def step(self):
        self.agents.coin[0] = np.ones(3).sum()


class Misspells(Component):
    @rule
    def step(self):
        self.agents.coins[0] = 1


@pytest.mark.parametrize(
    ("component", "message"),
    [
        (faulty(lambda world: world.good("Gold")), "unknown good 'Gold'"),
        (faulty(lambda world: world.kind("Hose")), "did you mean 'House'"),
        (faulty(lambda world: world.component(Stipend)), "needs a Stipend"),
        (faulty(roles=("trader",)), "unknown role 'trader'"),
        (faulty(lambda world: world.mobile.head("move", ["on"])), "'move' is declared twice"),
        (faulty(lambda world: world.mobile.head("jump", ["up", "up"])), "'jump up' is declared twice"),
        (faulty(lambda world: world.mobile.head("move left", [""])), "'move left' is declared twice"),
        (faulty(lambda world: [world.mobile.field("x", "") for _ in "ab"]), "'Faulty-x' is declared twice"),
        (
            faulty(lambda world: world.mobile.field("x", "", parts=["a", "a"])),
            "'Faulty-x-a' is declared twice",
        ),
        (faulty(lambda world: world.parameter("tax_cap", low=0, high=1)), "'tax_cap' is taken"),
        (faulty(metrics=lambda self: {"welfare": self.agents.welfare}), "'welfare' is also reported"),
        (faulty(lambda world: np.zeros(4)), "'thing' of shape"),
        (faulty(lambda world: world.array(-1)), "negative"),
        (faulty(lambda world: world.array(2, fill=[1, 2, 3])), "broadcast"),
        (faulty(lambda world: world.array(dtype=object)), "numbers or booleans"),
        (faulty(lambda world: world.mobile.field("x", "", size=0)), "size of the field"),
        (faulty(lambda world: world.mobile.field("x", "", parts="ab")), "list of names"),
        (faulty(lambda world: world.mobile.field("x", "", size=2, scale=[1, 2])), "one scale"),
        (faulty(metrics=lambda self: {"x": self.agents.coin}), r"shape \(worlds,\)"),
        (faulty(agent_metrics=lambda self: {"x": self.agents.welfare}), r"shape \(worlds, slots\)"),
        (faulty(step=lambda self: setattr(self.agents, "coin", self.agents.welfare)), "broadcast"),
        (faulty(reset=lambda self, worlds: self.agents.coin[worlds, 3]), "out of bounds"),
        (faulty(step=lambda self: self.agents.coins), "coins"),
        (faulty(step=lambda self: setattr(self.agents, "coins", self.agents.coin + 1)), "agents.coins"),
        (faulty(step=lambda self: setattr(self, "last", self.agents.coin.copy())), "'last'"),
        (RunsOffTheEnd(name="Faulty"), "out of bounds"),
        (Allocates(name="Faulty"), "does not compile"),
        (Misspells(name="Faulty"), "coins"),
        (faulty(finish=Misspells.step), "defined under that name"),
    ],
)
def test_a_faulty_component_is_named_when_the_scenario_is_built(component, message):
    with pytest.raises((ValueError, TypeError), match=f"(?s)component Faulty: .*{message}"):
        econ_envs.make_batch(extended(components=[component]), **PLAIN)


@pytest.mark.parametrize(
    ("additions", "message"),
    [
        ({"components": [Build()]}, "2 components are named 'Build'"),
        ({"components": [Stipend]}, "Stipend.* is not an instance"),
        ({"components": [Stipend()], "before": "Gahter"}, "did you mean 'Gather'"),
        ({"components": [Build({"recipe": {"Gold": 1}}, name="Mint")]}, "Mint: unknown good 'Gold'"),
        (
            {"components": [Build({"landmark": "Water"}, name="Dig")]},
            "Dig: .*Water must be private or public",
        ),
        ({"goods": [Good("House")]}, "2 goods or landmarks are named 'House'"),
        ({"goods": [Good("Wheat", symbol="w")]}, "have the symbol 'W'"),
        ({"goods": [Good("Wheat", symbol="Wh")]}, "Wheat.*one character"),
        ({"goods": [Good("Cloth", collectible=False, symbol="C")]}, "Cloth.*not collectible"),
        ({"landmarks": ["Wall"]}, "'Wall' is not an instance of Landmark"),
    ],
)
def test_clashing_and_missing_parts_are_named(additions, message):
    with pytest.raises((ValueError, TypeError), match=message):
        econ_envs.make_batch(extended(**additions), **PLAIN)
