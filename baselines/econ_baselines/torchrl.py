"""A TorchRL environment over a Batch, and a trained TorchRL actor as a Policy. It needs `torchrl`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Categorical, Composite, Unbounded
from torchrl.envs import EnvBase, ExplorationType, set_exploration_type

from econ_baselines.rollout.observations import field_scales
from econ_envs import Batch, Policy
from econ_envs.core.batch import Observations
from econ_envs.core.policy import PolicyByRole

__all__ = ["ActorPolicy", "TorchRLEnv"]

_ENDINGS = ("done", "terminated", "truncated")


class TorchRLEnv(EnvBase):
    """All worlds of a batch as one TorchRL env, with a group of agents for each role that learns.

    A group's batch size is (worlds, slots), and it has these keys:

    - "observation": the role's vector, each field times its `scale`. Structured observations add "map" and
      "idx_map".
    - "action_mask": bool (choices,), or (heads, choices) with the shorter heads padded by False.
    - "action": an integer, or one for each head. A choice in the padding does nothing.
    - "reward", and "active", which is False in an empty slot.
    - "done", "terminated" and "truncated" of the agent. One that leaves is terminated.

    The root's "done", "terminated" and "truncated" are the world's, and they alone lead to a reset.

    Args:
        batch: The worlds, on the CPU.
        roles: Those that learn; by default, all.
        others: A `Policy` or "random" for the other roles. Without it they do nothing.
        state: Add `batch.state()` as the root's "state", for a centralised critic.
        heads_as_agents: Make each head of an action an agent, for trainers that take one choice an agent.
            It sees its slot's observation and a one-hot of the head, and gets its slot's reward.
        device: Where the tensors are put.

    Raises:
        ValueError: For a role that the batch lacks, `others` with no role to play, or a batch on a GPU.
    """

    def __init__(
        self,
        batch: Batch,
        roles: Sequence[str] | None = None,
        others: Any = None,
        *,
        state: bool = False,
        heads_as_agents: bool = False,
        device: torch.device | str = "cpu",
    ) -> None:
        if batch.device != "cpu":
            raise ValueError("a TorchRLEnv needs a batch on the CPU: its own `device` moves the tensors")
        roles = batch.roles if roles is None else [roles] if isinstance(roles, str) else roles
        if not roles:
            raise ValueError("roles must name at least one role that learns")
        super().__init__(device=torch.device(device), batch_size=torch.Size([batch.n_worlds]))
        self.batch, self._has_state = batch, state
        self._groups = {role: _Group(batch, role, heads_as_agents) for role in roles}
        self.group_map = {role: group.names for role, group in self._groups.items()}
        """The names of each group's agents."""
        rest = [role for role in batch.roles if role not in roles]
        if others is not None and not rest:
            raise ValueError("every role learns, so `others` has none to play: name the learners in `roles`")
        self._others = PolicyByRole(batch, dict.fromkeys(rest, others))
        self._next_seed: int | None = batch._first_seed
        self._observed: Observations = {}
        self._declare_specs()

    def _declare_specs(self) -> None:
        worlds, groups = self.batch.n_worlds, self._groups.items()

        def by_group(specs: Callable[["_Group"], dict[str, Any]], **root: Any) -> Composite:
            nested = {role: Composite(specs(group), shape=(len(group.names),)) for role, group in groups}
            return Composite(nested | root).expand(worlds).to(self.device)

        state = {"state": Unbounded((self.batch.state_size,))} if self._has_state else {}
        self.observation_spec = by_group(_Group.observation_specs, **state)
        self.full_action_spec = by_group(lambda group: {"action": group.action_spec()})
        self.full_reward_spec = by_group(lambda group: {"reward": Unbounded((len(group.names), 1))})
        self.full_done_spec = by_group(
            lambda group: {name: _flags(len(group.names), 1) for name in _ENDINGS},
            **{name: _flags(1) for name in _ENDINGS},
        )

    def _set_seed(self, seed: int | None) -> None:
        self._next_seed = seed

    def _reset(self, tensordict: TensorDictBase | None, **_: Any) -> TensorDictBase:
        chosen = None if tensordict is None else tensordict.get("_reset", None)
        worlds = None if chosen is None else chosen.reshape(-1).numpy(force=True)
        seed, self._next_seed = self._next_seed, None
        self._observed = self.batch.reset(seed, worlds)
        if seed is not None:
            self._others.seed(seed)
        self._others.reset(worlds)
        return self._observe().update(self.full_done_spec.zero())

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        ours = {role: group.actions(tensordict[role, "action"]) for role, group in self._groups.items()}
        self._observed, rewards, done = self.batch.step(self._others.act(self._observed) | ours)
        truncated, left = self.batch.truncated[:, None], self.batch.left
        terminated = done[:, None] & ~truncated
        result = self._observe()
        result.update(_endings(terminated, truncated))
        for role, group in self._groups.items():
            outcome = _endings(terminated | left[role], truncated & ~left[role])
            outcome["reward"] = torch.tensor(rewards[role], dtype=torch.float32)
            result[role].update({name: group.spread(values)[..., None] for name, values in outcome.items()})
        return result

    def _observe(self) -> TensorDictBase:
        seen, active = _observations(self._groups, self._observed, self.device), self.batch.active
        for role, group in self._groups.items():
            seen[role, "active"] = group.spread(torch.from_numpy(active[role]))
        if self._has_state:
            seen["state"] = torch.from_numpy(self.batch.state())
        return seen


class ActorPolicy(Policy):
    """A TorchRL actor as an `econ_envs.Policy`, to score, evaluate or record. It plays any number of worlds.

    Args:
        actor: A function that reads the groups' observations and masks from a tensordict, and writes their
            "action".
        env: The `TorchRLEnv` that it was trained in. If that is transformed, the actor gets the recurrent
            states of its primers, and "is_init". No transform is applied, so make any that changes the
            observations part of `actor`.
        deterministic: Take the most likely action, and do not sample.

    Raises:
        TypeError: If `env` is not a `TorchRLEnv`.
    """

    def __init__(
        self, actor: Callable[[TensorDictBase], TensorDictBase], env: EnvBase, *, deterministic: bool = False
    ) -> None:
        base = getattr(env, "base_env", env)
        if not isinstance(base, TorchRLEnv):
            raise TypeError(f"env must be a TorchRLEnv, transformed or not, and not a {type(base).__name__}")
        self.actor, self.roles = actor, tuple(base.group_map)
        self._groups, self._device = base._groups, base.device
        self._exploration = ExplorationType.DETERMINISTIC if deterministic else ExplorationType.RANDOM
        self._first_memory = env.full_state_spec.zero()[0].set("is_init", torch.ones(1, dtype=torch.bool))
        self._memory: Any = None
        self.seed(0)

    def seed(self, seed: int) -> None:
        """Seed the random draws of actions."""
        self._random = np.random.default_rng(seed)

    def reset(self, done: np.ndarray | None = None) -> None:
        """Clear the recurrent states of all worlds, or of those that are `done`, of shape (worlds,)."""
        if done is None or self._memory is None:
            self._memory = None
        elif done.any():
            self._memory[torch.tensor(done)] = self._first_memory.expand(int(done.sum()))

    def act(self, observations: Observations) -> dict[str, np.ndarray]:
        """Return actions of shape (worlds, slots[, heads]) for those of its roles that are in `observations`.

        The actor sees zeros for its other roles.

        Raises:
            ValueError: If the observations have other shapes than in training.
        """
        if not (roles := [role for role in self.roles if role in observations]):
            return {}
        worlds = len(observations[roles[0]]["flat"])
        blanks = {role: group.blank(worlds) for role, group in self._groups.items() if role not in roles}
        seen = _observations(self._groups, {**observations, **blanks}, self._device)
        if self._memory is None or self._memory.shape != seen.shape:
            self._memory = self._first_memory.expand(seen.shape).clone()
        with torch.no_grad(), set_exploration_type(self._exploration), torch.random.fork_rng():
            torch.manual_seed(self._random.integers(2**63))
            chosen = self.actor(seen.update(self._memory))
        self._memory.update(chosen.get("next", {}))
        self._memory["is_init"] = torch.zeros_like(self._memory["is_init"])
        return {role: self._groups[role].actions(chosen[role, "action"]) for role in roles}


class _Group:
    """Converts between one role's arrays, (worlds, slots, ...), and its group's tensors."""

    def __init__(self, batch: Batch, role: str, heads_as_agents: bool) -> None:
        space: Any = batch.action_space(role)
        self.role, self.slots, self.heads = role, batch.n_slots(role), space.shape
        self.sizes = np.atleast_1d(space.nvec if self.heads else space.n)
        self.boxes: dict[str, Any] = dict(batch.observation_space(role))
        self.scales = field_scales(batch.fields(role), *self.boxes["flat"].shape).astype(np.float32)
        self.is_choice = np.arange(self.sizes.max()) < self.sizes[:, None]  # and not padding
        self.is_split = heads_as_agents and bool(self.heads)
        self.copies = len(self.sizes) if self.is_split else 1
        heads = [f"_head_{head}" for head in range(self.copies)] if self.is_split else [""]
        self.names = [f"{role}_{slot}{head}" for slot in range(self.slots) for head in heads]
        self.action_shape = (len(self.names), *(() if self.is_split else self.heads))

    def action_spec(self) -> Categorical:
        return Categorical(int(self.sizes.max()), self.action_shape)

    def observation_specs(self) -> dict[str, Any]:
        return {"active": _flags(len(self.names))} | {
            name: _flags(*seen.shape) if seen.dtype == torch.bool else Unbounded(seen.shape, dtype=seen.dtype)
            for name, seen in self.observe(self.blank(1))[0].items()
        }

    def blank(self, worlds: int) -> dict[str, np.ndarray]:
        """Zeros, with every action legal."""
        return {
            name: np.full((worlds, self.slots, *box.shape), name == "action_mask", box.dtype)
            for name, box in self.boxes.items()
        }

    def observe(self, arrays: dict[str, np.ndarray]) -> TensorDictBase:
        """Copies, because the batch writes over its arrays."""
        worlds, *shape = arrays["flat"].shape
        if shape != [self.slots, len(self.scales)]:
            raise ValueError(
                f"the actor knows {self.role} observations of shape {(self.slots, len(self.scales))}, not "
                f"{tuple(shape)}: play it with the settings that it was trained with"
            )
        mask = np.zeros((worlds, self.slots, *self.is_choice.shape), bool)
        mask[..., self.is_choice] = arrays["action_mask"]
        vector = self.spread(torch.from_numpy(arrays["flat"] * self.scales))
        if self.is_split:
            vector = torch.cat([vector, torch.eye(self.copies).repeat(worlds, self.slots, 1)], dim=-1)
        seen = {"observation": vector, "action_mask": mask.reshape(worlds, *self.action_shape, -1)}
        maps = arrays.keys() - {"flat", "action_mask"}
        seen |= {name: self.spread(torch.from_numpy(arrays[name].copy())) for name in sorted(maps)}
        return TensorDict(seen, (worlds, len(self.names)))

    def actions(self, chosen: torch.Tensor) -> np.ndarray:
        if chosen.shape[1:] != self.action_shape:
            wanted = (len(chosen), *self.action_shape)
            raise ValueError(f"{self.role} actions must have the shape {wanted}, not {tuple(chosen.shape)}")
        actions = chosen.numpy(force=True).reshape(len(chosen), self.slots, *self.heads)
        return np.where((actions >= self.sizes) & (actions < self.sizes.max()), 0, actions)

    def spread(self, per_slot: torch.Tensor) -> torch.Tensor:
        """Each slot's values for each of its agents."""
        return per_slot.repeat_interleave(self.copies, dim=1) if self.is_split else per_slot


def _observations(groups: dict[str, _Group], observed: Observations, device: Any) -> TensorDictBase:
    seen = {role: group.observe(observed[role]) for role, group in groups.items()}
    return TensorDict(seen, next(iter(seen.values())).shape[:1], device=device)


def _endings(terminated: np.ndarray, truncated: np.ndarray) -> dict[str, torch.Tensor]:
    return dict(
        zip(_ENDINGS, map(torch.tensor, (terminated | truncated, terminated, truncated)), strict=True)
    )


def _flags(*shape: int) -> Categorical:
    return Categorical(2, shape, dtype=torch.bool)
