"""The agents outside a view, played by given policies."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from econ_envs.adapters.parallel import ParallelEconomy, Results
from econ_envs.core.policy import Policy, PolicyByRole
from econ_envs.core.settings import unknown

Partner = Policy | Callable[[dict[str, Any]], Any] | Literal["random"]
"""A `Policy`; a function from one agent's {"observation", "action_mask"} to its action; or "random"."""


def economy_in(env: Any) -> ParallelEconomy:
    """The economy inside any wrappers."""
    if not isinstance(env, ParallelEnv) or not isinstance(env.unwrapped, ParallelEconomy):
        raise TypeError(
            "a view takes an econ-envs parallel env, bare or in wrappers, "
            f"but no AEC env or other view: this is a {type(env).__name__}"
        )
    return env.unwrapped


class Partners:
    """Steps an env with the actions that it is given, and with the policies' for everyone else.

    A function sees what the env's wrappers show. A `Policy` reads the batch, which they do not change.
    """

    def __init__(self, env: Any, policies: Mapping[str, Partner] | None) -> None:
        self.env, self.economy, self.policies = env, economy_in(env), dict[str, Any](policies or {})
        batch = self.economy.batch
        batched = {role: policy for role, policy in self.policies.items() if hasattr(policy, "act")}
        self.batched = PolicyByRole(batch, batched)
        for role, policy in self.policies.items():
            if role not in batch.roles:
                raise ValueError(unknown("role", role, batch.roles))
            if role not in batched and policy != "random" and not callable(policy):
                raise TypeError(
                    f"the policy of {role} must be a function or 'random', or have `act`, not {policy!r}"
                )
        if any(env.action_space(f"{role}_0") != batch.action_space(role) for role in batch.roles):
            raise ValueError("a wrapper has changed the action spaces: put it around the view instead")
        self._any_batched = bool(batched)
        self.observations: Results = {}
        self.infos: Results = {}

    def reset(self, seed: int | None, options: Any) -> None:
        is_first = not self.infos
        self.observations, self.infos = self.env.reset(seed=seed, options=options)
        if seed is not None:
            self.batched.seed(seed)
        elif is_first and self._any_batched:  # or the copies of a view would all draw alike
            self.batched.seed(int(self._random.integers(2**32)))
        self.batched.reset()

    def observe(self) -> None:
        """Read the batch again, after it was changed or restored."""
        if self.env is not self.economy:
            raise ValueError(
                "observe() would go around the env's wrappers: a change shows after the next step"
            )
        self.economy._update_agents()
        self.economy.batch.observe()
        self.observations, self.infos = self.economy._pack(self.economy._present)

    def step(self, given: Mapping[str, Any], is_ours: Callable[[str], bool]) -> list[Results]:
        economy = self.economy
        for agent, action in given.items():
            economy.check_action(agent, action)
        actions = {agent: _kept(action) for agent, action in given.items()}
        chosen = self.batched.act(economy.batch._observed()) if self._any_batched and economy.agents else {}
        actions |= {agent: _kept(self._act(agent, chosen)) for agent in economy.agents if not is_ours(agent)}
        for agent in economy.agents:  # Wrappers expect an action from everyone.
            if actions.get(agent) is None:
                actions[agent] = np.array(economy._packers[economy.role_of(agent)].nothing())[()]
        self.observations, *outcome, self.infos = self.env.step(actions)
        return outcome

    def seen_by(self, agent: str) -> dict[str, Any]:
        """With the economy's own mask, since wrappers may have stacked, delayed or flattened theirs."""
        seen = self.observations[agent]
        seen = seen["observation"] if isinstance(seen, dict) and "action_mask" in seen else seen
        return {"observation": seen, "action_mask": self.economy._mask_of(agent)}

    def seen_by_nobody(self, slot: str) -> tuple[Any, Results]:
        """The observation and the info of an empty slot: zeros, and a mask that allows doing nothing."""
        seen, packer = (
            _zeros(self.env.observation_space(slot)),
            self.economy._packers[self.economy.role_of(slot)],
        )
        mask = {"action_mask": packer._by_head(packer._mask_of_nothing())}
        if packer.mode == "flat":
            return seen, mask
        return seen | mask if isinstance(seen, dict) and "action_mask" in seen else seen, {}

    @property
    def _random(self) -> np.random.Generator:
        assert self.economy.np_random is not None
        return self.economy.np_random

    def _act(self, agent: str, chosen: Mapping[str, Any]) -> Any:
        policy = self.policies.get(role := self.economy.role_of(agent))
        if role in chosen:
            return chosen[role][0][self.economy._present[role][agent]]
        if policy is None or hasattr(policy, "act"):
            return None
        if policy != "random":
            return policy(self.seen_by(agent))
        return random_action(self.economy._mask_of(agent), self._random)


def _zeros(space: Any) -> Any:
    if isinstance(space, spaces.Dict):
        return {name: _zeros(part) for name, part in space.items()}
    return (
        tuple(map(_zeros, space)) if isinstance(space, spaces.Tuple) else np.zeros(space.shape, space.dtype)
    )


def _kept(action: Any) -> Any:
    """A copy, because the next policy may refill the same array. The env will name a ragged action."""
    with suppress(ValueError):
        return None if action is None else np.array(action)[()]
    return action


def random_action(mask: np.ndarray | tuple[np.ndarray, ...], rng: np.random.Generator) -> Any:
    """A legal one, from a mask as PettingZoo's agents get it."""
    if isinstance(mask, tuple):
        return [random_action(head, rng) for head in mask]
    return int(rng.choice(np.flatnonzero(mask)))
