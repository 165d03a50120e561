"""Tries each wrapper in each mode of observation. Run this file to rewrite the tables of docs/wrappers.md.

A wrapped env and a bare twin play one episode. What the wrapper should make of the twin's is worked out here.
"""

import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium.wrappers as gym
import numpy as np
import pettingzoo.utils.wrappers as zoo
import supersuit
from gymnasium.vector.utils import batch_space
from stable_baselines3.common import monitor, vec_env

import econ_envs
from econ_baselines.sb3 import BatchVecEnv
from econ_envs.adapters import AgentView, RoleVectorEnv, SlotView

PAGE = Path(__file__).parents[2] / "docs" / "wrappers.md"
MODES = ("structured", "flat", "compact")
NAME, AGENT, ROWS = "gather_trade_build_v0", "worker_1", 8
ACTIONS = [47, 1, 49, 49, 0, 46, 48, 47]  # moves, a bid and nothing
SETTINGS = {"max_cycles": len(ACTIONS), "tax": "none", "auction": {"max_orders": 1}, "starting_coin": 900}


class Episode(NamedTuple):
    """Lists by step. Those of observations and masks begin with the reset."""

    seen: list
    masks: list
    rewards: list
    dones: list
    total: Any = None
    """The return that the last info reports."""
    mask_was_seen: bool = False
    """Whether the mask came in the observation, and not in the info."""


def each(function, *trees):
    """Apply a function to each array of observations, whether or not they are dicts."""
    if isinstance(trees[0], dict):
        return {name: each(function, *(tree[name] for tree in trees)) for name in trees[0]}
    return function(*trees)


def split(seen, info):
    """An observation without its mask, and the mask from wherever it is."""
    if isinstance(seen, dict) and "action_mask" in seen:
        rest = {name: part for name, part in seen.items() if name != "action_mask"}
        return rest.get("observation", rest), seen["action_mask"]
    return seen, info.get("action_mask")


def play(first, step, space, actions):
    """Returns the episode, and whether every observation was in the space."""
    (seen, info), episode, fits = first, Episode([], [], [], []), True
    for action in [*actions, None]:
        fits &= space.contains(seen)
        for column, value in zip(episode, split(each(np.array, seen), info), strict=False):
            column.append(value)
        if action is None or np.all(episode.dones[-1:] or False):
            return episode._replace(
                total=info.get("episode", {}).get("r"), mask_was_seen="action_mask" not in info
            ), fits
        seen, reward, terminated, truncated, info = step(action)
        episode.rewards.append(reward)
        episode.dones.append(np.logical_or(terminated, truncated))


def parallel(wrap, mode, actions, leaves=False, **settings):
    economy = econ_envs.parallel_env(NAME, observation=mode, **SETTINGS | settings)
    env = SlotView(economy) if leaves and wrap is bare else wrap(economy)

    def step(action):
        if leaves and economy.world.time == 3:
            economy.world.remove_agent(AGENT)
        given = {agent: np.zeros(env.action_space(agent).shape, int)[()] for agent in env.agents}
        return [result[AGENT] for result in env.step(given | {AGENT: action})]

    return play([result[AGENT] for result in env.reset(seed=0)], step, env.observation_space(AGENT), actions)


def concatenated(wrap, mode, actions):
    """The agent's row in the first of two copies. The last step is left out, since the copies then reset."""
    if wrap is bare:
        return parallel(wrap, mode, actions[:-1])
    env = wrap(econ_envs.parallel_env(NAME, observation=mode, **SETTINGS))

    def own(results):
        return [each(lambda rows: rows[1], result) for result in results]

    def step(action):
        return own(env.step(action * (np.arange(ROWS) == 1)))

    return play(own(env.reset(seed=0)), step, env.observation_space, actions[:-1])


def solo(wrap, mode, actions):
    env = wrap(AgentView(econ_envs.parallel_env(NAME, observation=mode, **SETTINGS), AGENT))
    return play(env.reset(seed=0), env.step, env.observation_space, actions)


def vector(wrap, mode, actions):
    env = wrap(RoleVectorEnv(econ_envs.make_batch(NAME, 2, observation=mode, **SETTINGS), "worker"))
    return play(env.reset(seed=0), lambda a: env.step(np.full(ROWS, a)), env.observation_space, actions)


def sb3(wrap, mode, actions):
    env = wrap(BatchVecEnv(econ_envs.make_batch(NAME, 2, seed=0, observation=mode, **SETTINGS)))

    def step(action):
        seen, rewards, dones, infos = env.step(np.full(ROWS, action))
        total = [info["episode"]["r"] for info in infos] if dones.all() else None
        return seen, rewards, dones, False, masks() | {"episode": {"r": total}}

    def masks():
        return {"action_mask": env.env_method("action_masks")}

    return play((env.reset(), masks()), step, batch_space(env.observation_space, ROWS), actions)


def bare(unchanged):
    return unchanged


def changed(function):
    return lambda e: e._replace(seen=[each(function, seen) for seen in e.seen])


def windows(join, fill=np.zeros_like):
    """Each observation joined with the one before."""

    def expected(e):
        before = [each(fill, e.seen[0]), *e.seen[:-1]]
        return e._replace(seen=[each(join, *pair) for pair in zip(before, e.seen, strict=True)])

    return expected


def side_by_side(before, now):
    return np.concatenate([before, now], axis=-1)


def stacked_by_sb3(e):
    """The last observation is the next episode's first."""
    fresh = each(lambda now: side_by_side(0 * now, now), e.seen[-1])
    return e._replace(seen=[*windows(side_by_side)(e).seen[:-1], fresh])


def flattened(e):
    """Gymnasium joins the parts in the order of their names, in which a mask comes first."""

    def row(seen, mask):
        parts = [seen[name] for name in sorted(seen)] if isinstance(seen, dict) else [seen]
        rows = np.shape(mask)[:-1]
        return np.concatenate(
            [np.reshape(part, (*rows, -1)) for part in [mask] * e.mask_was_seen + parts], axis=-1
        )

    return e._replace(seen=list(map(row, e.seen, e.masks)))


def deviations(values):
    """The running mean and deviation of all rows so far, from a prior of the weight 1e-4."""
    values = np.array(values, float)
    count = 1e-4 + values.shape[1] * np.arange(1, len(values) + 1).reshape(-1, *[1] * (values.ndim - 1))
    mean, square = (np.cumsum(part.sum(axis=1, keepdims=True), axis=0) for part in (values, values**2))
    return mean / count, np.sqrt((square + 1e-4) / count - (mean / count) ** 2 + 1e-8)


def normalized(seen=True, rewards=True, limit=np.inf):
    def expected(e):
        rows = np.size(e.dones[0])

        def standard(*steps):
            values = np.reshape(steps, (len(steps), rows, -1))
            mean, deviation = deviations(values)
            return np.clip((values - mean) / deviation, -limit, limit).reshape(np.shape(steps))

        if seen:
            whole = each(standard, *e.seen)
            e = e._replace(seen=[each(lambda steps, t=t: steps[t], whole) for t in range(len(e.seen))])
        if rewards:  # with a discount of 1
            returns = np.cumsum(e.rewards, axis=0).reshape(-1, rows)
            scaled = np.reshape(e.rewards, (-1, rows)) / deviations(returns)[1]
            e = e._replace(rewards=np.clip(scaled, -limit, limit).reshape(np.shape(e.rewards)))
        return e

    return expected


def rewarded(function):
    return lambda e: e._replace(rewards=function(np.array(e.rewards)))


def every_other(e):
    return Episode(e.seen[::2], e.masks[::2], np.add(e.rewards[::2], e.rewards[1::2]), e.dones[1::2])


def cut_short(e):
    return Episode(e.seen[:4], e.masks[:4], e.rewards[:3], [False, False, True])


def totalled(e):
    return e._replace(total=np.sum(e.rewards, axis=0))


def never_right(e):
    """No finite range holds all amounts of coin."""
    return e._replace(seen=[])


class Case(NamedTuple):
    wrapper: Any
    arguments: tuple
    expected: Callable = bare
    """From the bare twin's episode to the right one."""
    actions: list = ACTIONS
    """Those that reach the economy."""
    env: Callable | None = None


def with_planner(*given):
    return parallel(*given, tax="planner")


def with_a_leaver(*given):
    return parallel(*given, leaves=True)


def padded(e):
    """With zeros, wherever the planner's arrays are the larger."""
    mode = "structured" if isinstance(e.seen[0], dict) else "compact" if e.mask_was_seen else "flat"
    planners, _ = split(econ_envs.parallel_env(NAME, observation=mode).reset()[0]["planner_0"], {})

    def pad(own, other):
        return np.pad(own, [(0, max(0, more)) for more in np.subtract(other.shape, own.shape)])

    return e._replace(seen=[each(pad, seen, planners) for seen in e.seen])


def into_vector_env(env):
    return supersuit.concat_vec_envs_v1(
        supersuit.pettingzoo_env_to_vec_env_v1(env), 2, base_class="gymnasium"
    )


TWICE, STUCK, SURELY = np.repeat(ACTIONS[:4], 2), ACTIONS[:1] * len(ACTIONS), 1 - 1e-9
indicated = changed(lambda seen: np.hstack([seen, [0, 1, 0, 0]]))
clipped = rewarded(lambda rewards: rewards.clip(-0.1, 0.1))
delayed, doubles = windows(lambda before, _: before), changed(np.float64)
# SuperSuit's wrapper and PettingZoo's, with the rest of their `Case`.
PAIRS = [
    ("agent_indicator_v0", "AgentIndicatorParallelV1", (), indicated),
    ("black_death_v3", "BlackDeathParallelV4", (), bare, ACTIONS, with_a_leaver),
    ("clip_reward_v0", "ClipRewardParallelV1", (-0.1, 0.1), clipped),
    ("delay_observations_v0", "DelayObservationParallelV1", (1,), delayed),
    ("dtype_v0", "DtypeObservationParallelV1", (np.float64,), doubles),
    ("flatten_v0", "FlattenObservationParallelV1", (), flattened),
    ("frame_skip_v0", "FrameSkipParallelV1", (2,), every_other, TWICE),
    ("frame_stack_v2", "FrameStackV3", (2,), windows(side_by_side, bare)),
    ("max_observation_v0", "MaxObservationParallelV1", (2,), windows(np.maximum, bare)),
    ("normalize_obs_v0", "RescaleObservationParallelV1", (0, 1), never_right),
    ("pad_action_space_v0", "PadActionSpaceParallelV1", (), bare, ACTIONS, with_planner),
    ("pad_observations_v0", "PadObservationsParallelV1", (), padded, ACTIONS, with_planner),
    ("sticky_actions_v0", "StickyActionParallelV1", (SURELY,), bare, STUCK),
]
TABLES = {
    "supersuit": (
        parallel,
        {f"`{name}`": Case(getattr(supersuit, name), *rest) for name, _, *rest in PAIRS}
        | {
            "`frame_stack_v1`": Case(supersuit.frame_stack_v1, (2,), windows(side_by_side)),
            "`reward_lambda_v0`, where 0 stays 0": Case(supersuit.reward_lambda_v0, (abs,), rewarded(abs)),
            "`reward_lambda_v0`, otherwise": Case(supersuit.reward_lambda_v0, (np.exp,), rewarded(np.exp)),
            "`pettingzoo_env_to_vec_env_v1`, `concat_vec_envs_v1`": Case(
                into_vector_env, (), env=concatenated
            ),
        },
    ),
    "pettingzoo": (parallel, {f"`{name}`": Case(getattr(zoo, name), *rest) for _, name, *rest in PAIRS}),
    "gymnasium": (
        solo,
        {
            "`ClipReward`": Case(gym.ClipReward, (-0.1, 0.1), clipped),
            "`DelayObservation`": Case(gym.DelayObservation, (1,), delayed),
            "`DtypeObservation`": Case(gym.DtypeObservation, (np.float64,), doubles),
            "`FlattenObservation`": Case(gym.FlattenObservation, (), flattened),
            "`FrameStackObservation`": Case(
                gym.FrameStackObservation, (2,), windows(lambda *two: np.stack(two), bare)
            ),
            "`NormalizeObservation`": Case(gym.NormalizeObservation, (), normalized(rewards=False)),
            "`NormalizeReward`": Case(gym.NormalizeReward, (1,), normalized(seen=False)),
            "`RecordEpisodeStatistics`": Case(gym.RecordEpisodeStatistics, (), totalled),
            "`RescaleObservation`": Case(gym.RescaleObservation, (0, 1), never_right),
            "`StickyAction`": Case(gym.StickyAction, (SURELY,), bare, STUCK),
            "`TimeLimit`": Case(gym.TimeLimit, (3,), cut_short),
            "`vector.ClipReward`": Case(gym.vector.ClipReward, (-0.1, 0.1), clipped, env=vector),
            "`vector.FlattenObservation`": Case(gym.vector.FlattenObservation, (), flattened, env=vector),
            "`vector.NormalizeObservation`": Case(
                gym.vector.NormalizeObservation, (), normalized(rewards=False), env=vector
            ),
            "`vector.NormalizeReward`": Case(
                gym.vector.NormalizeReward, (1,), normalized(seen=False), env=vector
            ),
            "`vector.RecordEpisodeStatistics`": Case(
                gym.vector.RecordEpisodeStatistics, (), totalled, env=vector
            ),
        },
    ),
    "sb3": (
        sb3,
        {
            "`Monitor`": Case(monitor.Monitor, (), totalled, env=solo),
            "`VecCheckNan`": Case(vec_env.VecCheckNan, (True,)),
            "`VecFrameStack`": Case(vec_env.VecFrameStack, (2,), stacked_by_sb3),
            "`VecMonitor`": Case(vec_env.VecMonitor, (), totalled),
            "`VecNormalize`": Case(lambda env: vec_env.VecNormalize(env, gamma=1), (), normalized(limit=10)),
        },
    ),
}


def same(found, expected):
    if isinstance(expected, dict):
        return (
            isinstance(found, dict)
            and found.keys() == expected.keys()
            and all(same(found[name], part) for name, part in expected.items())
        )
    if isinstance(expected, list):
        return found is not None and len(found) == len(expected) and all(map(same, found, expected))
    if found is None or expected is None:
        return found is expected
    return np.shape(found) == np.shape(expected) and np.allclose(found, expected, rtol=1e-3, atol=1e-3)


def verdict(case, env, mode):
    env = case.env or env
    twin, _ = env(bare, mode, case.actions)
    try:
        with warnings.catch_warnings(action="ignore"):
            found, fits = env(lambda inner: case.wrapper(inner, *case.arguments), mode, ACTIONS)
    except Exception:
        return "raises"
    expected = case.expected(twin)
    if not all(
        same(getattr(found, part), getattr(expected, part)) for part in ("seen", "rewards", "dones", "total")
    ):
        return "**wrong**"
    if not same(found.masks, expected.masks):
        return "loses the mask"
    return "works" if fits else "leaves its space"


def table(library):
    env, cases = TABLES[library]
    rows = [["Wrapper", *(f"`{mode}`" for mode in MODES)], ["---"] * 4]
    rows += [[name, *(verdict(case, env, mode) for mode in MODES)] for name, case in cases.items()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def filled(text):
    pattern = r"(<!-- tested: (\w+) -->\n).*?(<!-- end tested -->)"
    return re.sub(pattern, lambda found: found[1] + table(found[2]) + found[3], text, flags=re.DOTALL)


if __name__ == "__main__":
    PAGE.write_text(filled(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
