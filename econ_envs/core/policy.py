"""The policy protocol, and the loop that plays one episode with a policy."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from gymnasium import spaces

from econ_envs.core.batch import Batch, Observations
from econ_envs.core.settings import unknown


@runtime_checkable
class Policy(Protocol):
    """The protocol of policies, which any object with an `act` method satisfies.

    A policy can be evaluated, recorded, used in a view, or made a partner in training. These members are
    optional:

    - `seed(n)` reseeds its random draws.
    - `reset(done=None)` clears its memory, in all worlds or in those where the bool array `done` is true.
    - `roles` names the roles that it can play. It is then shown only those that it is to play.
    """

    def act(self, observations: Observations) -> Mapping[str, Any]:
        """Choose actions for a batch.

        Args:
            observations: For each role, a dict of arrays of shape (worlds, slots, ...), as `Batch.step`
                returns.

        Returns:
            A dict from role to integers of shape (worlds, slots[, heads]). A role that is left out takes the
            no-op.
        """


class _Function(NamedTuple):
    act: Callable[[Observations], Mapping[str, Any]]


def as_policy(given: Any) -> Policy:
    """Return `given` as a `Policy`. It may be one, or a function from observations to actions."""
    if isinstance(given, type):
        raise TypeError(f"a policy must be an instance, such as {given.__name__}(), and not the class")
    if callable(getattr(given, "act", None)):
        return given
    if callable(given):
        return _Function(given)
    raise TypeError(
        f"a policy must be a function from observations to actions, or have one as `act`, not {given!r:.60}"
    )


def seed_policy(policy: Any, seed: int) -> None:
    if callable(getattr(policy, "seed", None)):
        policy.seed(seed)


def reset_policy(policy: Any, done: np.ndarray | None = None) -> None:
    if callable(getattr(policy, "reset", None)):
        policy.reset() if done is None else policy.reset(done)


def require_own_batch(batch: Batch, observations: Observations | None) -> None:
    """Refuse the observations of another batch, on behalf of a policy that reads the worlds of `batch`."""
    for role, seen in (observations or {}).items():
        own = batch._observations.get(role, {}).get("flat", ())
        if seen["flat"] is not own and not np.array_equal(seen["flat"], own):
            raise ValueError(
                "a scripted policy plays only the batch that it was made for, and this is another"
            )


class RandomPolicy:
    """Uniformly random legal actions, in any batch with the action spaces of `batch`."""

    def __init__(self, batch: Batch) -> None:
        self.roles = batch.roles
        self._spaces = {role: batch.action_space(role) for role in batch.roles}
        self.seed(0)

    def seed(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def act(self, observations: Observations) -> dict[str, np.ndarray]:
        actions = {}
        for role, seen in observations.items():
            space, mask = self._spaces[role], np.asarray(seen["action_mask"])
            scores = mask * (1 + self._random.random(mask.shape))
            if isinstance(space, spaces.MultiDiscrete):
                heads = np.split(scores, np.cumsum(space.nvec)[:-1], axis=-1)
                actions[role] = np.stack([head.argmax(axis=-1) for head in heads], axis=-1)
            else:
                actions[role] = scores.argmax(axis=-1)
        return actions


class PolicyByRole:
    """A policy made of one for each role: a `Policy`, "random", or None to do nothing.

    A policy that is given for several roles is asked once in a step.
    """

    def __init__(self, batch: Batch, policies: Mapping[str, Any]) -> None:
        self._parts: dict[int, tuple[Policy, list[str]]] = {}
        for role, given in policies.items():
            if role not in batch.roles:
                raise ValueError(unknown("role", role, batch.roles))
            if given is not None:
                policy = (
                    RandomPolicy(batch) if isinstance(given, str) and given == "random" else as_policy(given)
                )
                self._parts.setdefault(id(given), (policy, []))[1].append(role)

    def act(self, observations: Observations) -> dict[str, Any]:
        actions: dict[str, Any] = {}
        for policy, assigned in self._parts.values():
            if roles := [role for role in assigned if role in observations]:
                shown = (
                    {role: observations[role] for role in roles} if hasattr(policy, "roles") else observations
                )
                chosen = policy.act(shown)
                if not isinstance(chosen, Mapping):
                    raise TypeError(f"`act` must return a dict from role to actions, not {chosen!r:.60}")
                for role in chosen.keys() - observations.keys():
                    raise ValueError(f"`act` returned actions for an {unknown('role', role, observations)}")
                actions |= {role: chosen[role] for role in roles if role in chosen}
        return actions

    def seed(self, seed: int) -> None:
        for number, (policy, _) in enumerate(self._parts.values()):
            seed_policy(policy, seed + number)

    def reset(self, done: np.ndarray | None = None) -> None:
        for policy, _ in self._parts.values():
            reset_policy(policy, done)


def episode(
    batch: Batch, policy: Any, seed: int | None = None, streams: Any = None
) -> Iterator[dict[str, Any]]:
    """Reset a batch and the policy's memory, then play one episode in each world.

    Args:
        batch: The batch.
        policy: A `Policy`, or a function like its `act`. None plays random legal actions.
        seed: The seed, as in `Batch.reset`.
        streams: The random streams, as in `Batch.reset`.

    Yields:
        An empty dict after the reset, and then each step's rewards by role, of shape (worlds, slots).
    """
    policy = as_policy((lambda _: batch.sample_actions()) if policy is None else policy)
    observations = batch.reset(seed, streams=streams)
    reset_policy(policy)
    yield {}
    while not batch.done.all():
        observations, rewards, _ = batch.step(policy.act(observations))
        yield rewards
