"""The agents outside a view, played by given policies."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal

import numpy as np

from econ_envs.adapters.parallel import ParallelEconomy, Results
from econ_envs.core.policy import Policy, PolicyByRole
from econ_envs.core.settings import unknown

Partner = Policy | Callable[[dict[str, Any]], Any] | Literal["random"]
"""A `Policy`; a function from one agent's {"observation", "action_mask"} to its action; or "random"."""


class Partners:
    """Steps an env with the actions that it is given, and with the policies' for everyone else."""

    def __init__(self, env: ParallelEconomy, policies: Mapping[str, Partner] | None) -> None:
        self.env, self.policies = env, dict[str, Any](policies or {})
        batched = {role: policy for role, policy in self.policies.items() if hasattr(policy, "act")}
        self.batched = PolicyByRole(env.batch, batched)
        for role, policy in self.policies.items():
            if role not in env.batch.roles:
                raise ValueError(unknown("role", role, env.batch.roles))
            if role not in batched and policy != "random" and not callable(policy):
                raise TypeError(
                    f"the policy of {role} must be a function or 'random', or have `act`, not {policy!r}"
                )
        self._any_batched = bool(batched)
        self.observations: Results = {}
        self.infos: Results = {}

    def reset(self, seed: int | None, options: Any) -> None:
        self.observations, self.infos = self.env.reset(seed, options)
        if seed is not None:
            self.batched.seed(seed)
        self.batched.reset()

    def observe(self) -> None:
        """Read the batch again, after it was changed or restored."""
        self.env._call_the_roll()
        self.env.batch.observe()
        self.observations, self.infos = self.env._pack(self.env._present)

    def step(self, given: Mapping[str, Any], is_ours: Callable[[str], bool]) -> list[Results]:
        for agent, action in given.items():
            self.env.check_action(agent, action)
        given = {agent: _kept(action) for agent, action in given.items()}
        chosen = self.batched.act(self.env.batch._observed()) if self._any_batched and self.env.agents else {}
        others = {agent: _kept(self._act(agent, chosen)) for agent in self.env.agents if not is_ours(agent)}
        self.observations, *outcome, self.infos = self.env.step({**given, **others})
        return outcome

    def seen_by(self, agent: str) -> dict[str, Any]:
        seen = self.observations[agent]
        return (
            seen
            if isinstance(seen, dict)
            else {"observation": seen, "action_mask": self.infos[agent]["action_mask"]}
        )

    def _act(self, agent: str, chosen: Mapping[str, Any]) -> Any:
        policy = self.policies.get(role := self.env.role_of(agent))
        if role in chosen:
            return chosen[role][0][self.env._present[role][agent]]
        if policy is None or hasattr(policy, "act"):
            return None
        if policy != "random":
            return policy(self.seen_by(agent))
        assert self.env.np_random is not None
        return random_action(self.seen_by(agent)["action_mask"], self.env.np_random)


def _kept(action: Any) -> Any:
    """A copy, because the next policy may refill the same array. The env will name a ragged action."""
    with suppress(ValueError):
        return None if action is None else np.array(action)
    return action


def random_action(mask: np.ndarray | tuple[np.ndarray, ...], rng: np.random.Generator) -> Any:
    """A legal one, from a mask as PettingZoo's agents get it."""
    if isinstance(mask, tuple):
        return [random_action(head, rng) for head in mask]
    return int(rng.choice(np.flatnonzero(mask)))
