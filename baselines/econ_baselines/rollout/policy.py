"""The base of trained policies, which play a batch or a plain PettingZoo loop."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from econ_baselines.rollout.collector import agent_groups
from econ_baselines.rollout.conditions import Conditions
from econ_baselines.rollout.observations import named, seen_and_mask, shapes
from econ_baselines.rollout.partners import make_partners
from econ_baselines.rollout.recipe import RolloutRecipe
from econ_baselines.rollout.saez_memory import ELASTICITY, PAIRS, with_saez_memory
from econ_envs import Batch, make_batch, scenario_settings
from econ_envs.core.economy import PLANNER
from econ_envs.core.policy import PolicyByRole
from econ_envs.core.settings import dropping_unused, unknown


class TrainedPolicy(ABC):
    """The base class of trained policies. One plays a batch, or single agents in a PettingZoo loop.

    It plays every role of its run on the CPU, including those of the partners. It warns once when it meets a
    tax or a map that it was not trained for. In a PettingZoo loop it can detect only other income tax rates,
    and only if it was trained under fixed rates or none. A policy that was trained under the Saez tax gives
    the formula's memory to the batches that it makes.

    A subclass implements `_choose(name, viewer, rows)`. `name` is a role, or a slot such as `worker_0`.
    `rows` maps the observation's names to arrays of shape (rows, ...), and the result is an action for each
    row. A policy with a memory keeps one for each `viewer`.

    Args:
        recipe: The run's settings.
        state: A result of the learner's `state()`.
        shared: Whether the agents of a role share one model, or each slot has its own.

    Attributes:
        recipe: The run's settings. Its `scenario` and `env` describe the economy that the policy expects.
        roles: The roles that it plays.
    """

    score_name = "mean_utility"
    """The metric that `evaluate` reports as the score. It is "welfare" if only a planner learned."""

    def __init__(self, recipe: RolloutRecipe, state: Mapping[str, np.ndarray], shared: bool = True) -> None:
        self._kept = {k: v for k, v in state.items() if k in (PAIRS, ELASTICITY) or k.startswith("partners/")}
        settings = with_saez_memory(scenario_settings(recipe.scenario, **recipe.env), state, replace=True)
        if PAIRS in state:  # Any env that is built from the recipe starts with Saez's memory.
            recipe = recipe.model_copy(update={"env": settings.model_dump(mode="json")})
        self.recipe, self._shared, self._example = recipe, shared, make_batch(settings)
        self.roles, learned = self._example.roles, recipe.learning_roles(self._example)
        self.groups = agent_groups(self._example, learned, shared)
        self._shapes = {role: shapes(self._example.observation_space(role)) for role in learned}
        self._others = set(self.roles) - set(learned)
        self._conditions = Conditions(self._example)
        self._take_partners(self._example)
        if learned == [PLANNER]:
            self.score_name = "welfare"

    def seed(self, seed: int) -> None:
        """Seed the random draws of actions."""
        self._partners.seed(seed + 1)

    def reset(self, worlds: np.ndarray | None = None) -> None:
        """Clear the policy's memory. Call it whenever the environment is reset.

        Args:
            worlds: Bools of shape (worlds,), such as a batch's `done`, or None for all worlds.
        """
        if worlds is not None and np.asarray(worlds).dtype != bool:
            raise TypeError("worlds should be one bool for each world, as `done` is")
        self._partners.reset(worlds)

    def act(self, observations: Mapping[str, Mapping[str, Any]]) -> dict[str, np.ndarray]:
        """Choose actions for a batch.

        Args:
            observations: Role -> name -> array of shape (worlds, slots, ...), as a `Batch` gives them.

        Returns:
            For each role in `observations`, integers of shape (worlds, slots) or (worlds, slots, heads).

        Raises:
            ValueError: If a role or a shape is not one that the policy was trained with.
        """
        actions = self._partners.act(dict(observations))  # type: ignore[arg-type]
        for role, seen in observations.items():
            arrays = {name: np.asarray(array) for name, array in seen.items()}
            worlds, slots = arrays["flat"].shape[:2]
            if role in self._others:
                actions.setdefault(role, np.zeros((worlds, slots, *self._action_shape(role)), np.int64))
                continue
            self._check(role, {name: array.shape[2:] for name, array in arrays.items()}, slots)
            parts = [
                self._actions(name, name, {key: group.rows(array) for key, array in arrays.items()})
                for name, group in self.groups.items()
                if group.role == role
            ]
            actions[role] = np.stack(parts, axis=1).reshape(worlds, slots, *self._action_shape(role))
        return actions

    def __call__(self, agent: str, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """Choose one PettingZoo agent's action.

        Args:
            agent: The agent's name, such as "worker_0".
            observation: Its observation.
            info: Its info, which holds its slot and, with flat observations, its action mask.

        Returns:
            A member of the agent's action space.

        Raises:
            ValueError: If the observation does not fit the policy, or `info` is needed and missing.
        """
        role, _, number = agent.rpartition("_")
        seen, mask = seen_and_mask(observation, info)
        arrays = {name: np.array(array)[None] for name, array in {**named(seen), "action_mask": mask}.items()}
        if role in self._others:
            if isinstance(partner := self._by_role.get(role), TrainedPolicy):
                return partner(agent, observation, info)
            return self.act({role: {name: array[None] for name, array in arrays.items()}})[role][0, 0]
        self._check(role, {name: array.shape[1:] for name, array in arrays.items()})
        slot = (info or {}).get("slot", number)
        if not self._shared and slot is number and not self._named_by_slot(role, int(number)):
            raise ValueError(
                f"each slot has its own policy, so pass the info of {agent}, which names its slot"
            )
        name = role if self._shared else f"{role}_{slot}"
        return self._actions(name, agent, arrays).reshape(1, *self._action_shape(role))[0]

    def make_batch(self, n_worlds: int = 1, seed: int = 0, **overrides: Any) -> Batch:
        """Make a `Batch` of the economy that the policy was trained in.

        Args:
            n_worlds: The number of worlds.
            seed: The batch's seed.
            **overrides: Changes to the scenario's settings, and the batch's `threads` and `device`.

        Raises:
            ValueError: If the changes give other observations or actions than the policy was trained with.
        """
        options = {name: overrides.pop(name) for name in ("threads", "device") if name in overrides}
        with dropping_unused(warn=False, refuse=overrides):
            settings = scenario_settings(self.recipe.scenario, **self.recipe.env | overrides)
        batch = make_batch(with_saez_memory(settings, self._kept), n_worlds, seed=seed, **options)
        for role in self.recipe.learning_roles(batch):
            self._check(role, shapes(batch.observation_space(role)), batch.n_slots(role))
            if batch.action_names(role) != self._example.action_names(role):
                raise ValueError(f"with these settings the {role} has other actions than it was trained with")
        self._conditions.check(batch)
        self._take_partners(batch)
        return batch

    @abstractmethod
    def _choose(self, name: str, viewer: str, rows: dict[str, np.ndarray]) -> np.ndarray:
        """The actions of the group `name` for rows of observations. Each `viewer` has a memory of its own."""

    def _actions(self, name: str, viewer: str, rows: dict[str, np.ndarray]) -> np.ndarray:
        self._conditions.watch(self.groups[name].role, rows["flat"])
        return self._choose(name, viewer, rows)

    def _named_by_slot(self, role: str, number: int) -> bool:
        """Whether an agent's number is its slot, as it is for all but arrivals."""
        return number < self._example._roles[role].role.count

    def _action_shape(self, role: str) -> tuple[int, ...]:
        return self._example.action_space(role).shape or ()

    def _take_partners(self, batch: Batch) -> None:
        sources = {role: source for role, source in self.recipe.partners.items() if role in batch.roles}
        self._by_role = make_partners(sources, self._kept, batch, self.recipe.task)
        self._partners = PolicyByRole(batch, self._by_role)

    def _check(self, role: str, found: Mapping[str, tuple[int, ...]], slots: int | None = None) -> None:
        if role not in self._shapes:
            raise ValueError(f"the policy was not trained for it: {unknown('role', role, self._shapes)}")
        if found != self._shapes[role]:
            raise ValueError(
                f"the {role} policy takes {self.recipe.env.get('observation', 'its')} observations of shapes "
                f"{self._shapes[role]}, not {found}: build the env with the settings in `policy.recipe.env`"
            )
        if not self._shared and slots not in (None, own := self._example.n_slots(role)):
            raise ValueError(
                f"with these settings the {role} has other observations, actions or numbers: {slots} slots,"
                f" where {own} have a policy each"
            )
