"""An agent is a model, a policy and an update."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from econ_baselines.classic.experience import Frames, Memory, Moment, Visits
from econ_baselines.classic.models import MLP, Function, TileCoding
from econ_baselines.classic.policies import Behaviour, Gaussian
from econ_baselines.classic.spaces import Actions, Inputs
from econ_baselines.classic.update import Update
from econ_envs.core.arguments import whole_number

MAX_STACK_SIZE = 16


class Agent:
    """A classic RL agent, made of a model, an exploration policy and an update rule.

    A bounded input is mapped from its bounds to [-1, 1], and any other becomes `x / (1 + |x|)`. A
    `MultiDiscrete` action is chosen head by head, and its value is the mean over the heads.

    Args:
        observation_space: Any Gymnasium space of a fixed size.
        action_space: A `Discrete`, `MultiDiscrete` or `Box` space.
        model: `TileCoding` or `MLP`.
        policy: `Random`, `EpsilonGreedy`, `Softmax` or `Gaussian`.
        update: `Sarsa`, `QLambda` or `Reinforce`.
        stack_size: The number of latest observations that it sees, up to 16.
        scale: Multiplies the unbounded inputs, to bring them near 1. It is a number or a vector.
        seed: The seed of the initial weights and of the actions.

    Raises:
        TypeError: If `model`, `policy` or `update` is of another kind.
        ValueError: If the parts do not fit. `Reinforce` needs `Softmax` or `Gaussian`, and `Gaussian` goes
            with `Box` actions and `Reinforce` only.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        *,
        model: TileCoding | MLP,
        policy: Behaviour,
        update: Update,
        stack_size: int = 1,
        scale: np.ndarray | float = 1.0,
        seed: int = 0,
    ) -> None:
        self._inputs, self._actions = Inputs(observation_space, scale), Actions(action_space)
        _check(model, policy, update, self._actions)
        self.model, self.policy, self.update = model, policy, update
        self._depth = whole_number("stack_size", stack_size, 1, MAX_STACK_SIZE)
        self._seed = whole_number("seed", seed, 0)
        self._rng = np.random.default_rng(self._seed)

        def new_model(n_outputs: int) -> Function:
            one_state = isinstance(observation_space, spaces.Discrete) and self._depth == 1
            if one_state and isinstance(model, TileCoding) and not model.groups:
                return model.table(self._inputs.size, n_outputs)
            return model.build(self._inputs.size * self._depth, n_outputs, self._rng)

        self._function = new_model(self._actions.size)
        self._rule, self._memory = update.build(self._function, policy, new_model), Memory()
        self._frames: dict[Hashable, Frames] = {}  # by viewer
        self._learning = False
        self.steps = 0
        """The environment steps that it has trained for."""

    @property
    def weights(self) -> np.ndarray:
        """The model's weights as one vector. Writing to it changes the agent."""
        return self._function.weights

    def __call__(self, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """Return an action, without learning. It obeys an "action_mask" in the observation or the info."""
        return self._act(*self._read(observation, info), viewer=None)[0]

    def outputs(self, observation: Any) -> np.ndarray:
        """Return the action values or preferences for an episode's first observation.

        The shape is (actions,) for a `Discrete` space, and otherwise (heads, choices). For each entry of a
        `Box`, the two choices stand for the mean and the log of the standard deviation.
        """
        inputs = self._inputs(self._inputs.flatten(observation)[None])
        features = self._function.features(self._new_frames(1).push(slice(None), inputs))
        outputs = self._function.outputs(features).reshape(self._actions.shape)
        return outputs[0] if isinstance(self._actions.space, spaces.Discrete) else outputs

    def reset(self, seed: int | None = None) -> None:
        """Forget the stacked frames, as each episode needs. A seed restarts the draws of actions."""
        self._frames.clear()
        if seed is not None:
            self._rng = np.random.default_rng([seed, self._seed])

    def state(self) -> dict[str, np.ndarray]:
        """Return all that the agent has learned, as arrays by name."""
        arrays = {name: array.copy() for name, array in self._arrays().items()}
        return arrays | self._memory.state() | {"steps": np.array([self.steps])}

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        """Restore a result of `state`. Raises ValueError if it is from another kind of agent."""
        arrays = self._arrays()
        for name, array in (arrays | {"steps": np.zeros(1)}).items():
            if name not in state or state[name].shape != array.shape:
                raise ValueError(f"the state is of another kind of agent: it has no {name} of {array.shape}")
        for name, array in arrays.items():
            array[...] = state[name]
        self._memory.load_state(state)
        self.steps = state["steps"].item()

    # The rest is for this package's loops, which play many episodes at once.

    def _read(
        self, observation: Any, info: Mapping[str, Any] | None, ended: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        return self._inputs.flatten(observation)[None], self._actions.mask(observation, info, ended)[None]

    def _act(self, observations: np.ndarray, masks: np.ndarray, viewer: Hashable) -> np.ndarray:
        """Choose actions outside this package's loops. Each viewer has stacked frames of its own."""
        if viewer not in self._frames or len(self._frames[viewer].stacks) != len(masks):
            self._frames[viewer] = self._new_frames(len(masks))
        inputs = self._frames[viewer].push(slice(None), self._inputs(observations))
        return self._actions.for_env(self._choose(inputs, masks, None)[2])

    def _begin(self, n_lanes: int, progress: float | None) -> None:
        """Episodes start, to learn from unless `progress` is None. Their draws depend on `steps` alone."""
        self._lanes, self._learning = self._new_frames(n_lanes), progress is not None
        if progress is not None:
            self._rng = np.random.default_rng([self._seed, self.steps, 1])
            self._rule.progress = progress
            self._memory.forget_unfinished()
            if not self.update.batched:
                self._rule.begin(n_lanes)

    def _step(self, moment: Moment) -> np.ndarray:
        inputs = self._lanes.push(moment.lanes, self._inputs(moment.observations))
        if self._depth > 1:
            self._lanes.stacks[moment.lanes[moment.ended]] = 0
        features, legal, actions = self._choose(inputs, moment.masks, self.steps if self._learning else None)
        if self._learning:
            visits = Visits(features, legal, actions, moment.rewards, moment.ended, moment.terminated)
            (self._memory.add if self.update.batched else self._rule.step)(moment.lanes, visits)
        return self._actions.for_env(actions)

    def _learn_from_batch(self) -> None:
        """Learn from the stored episodes if there are enough. Every lane's episode must have ended."""
        update = self.update
        if batch := self._memory.batch(update.batch_size or 1, update.num_episodes_between_training or 1):
            self._rule.learn(batch)
        if not np.isfinite(self.weights).all():
            raise ValueError("the weights have diverged: lower lr")

    def _choose(
        self, inputs: np.ndarray, masks: np.ndarray, steps: int | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        features, legal = self._function.features(inputs), self._actions.legal(masks)
        if np.count_nonzero(legal) == legal.size // legal.shape[2]:  # There is nothing to decide.
            return features, legal, legal.argmax(axis=2)
        outputs = self._function.outputs(features).reshape(legal.shape)
        return features, legal, self.policy.choose(outputs, legal, self._rng, steps)

    def _new_frames(self, n_lanes: int) -> Frames:
        return Frames(n_lanes, self._inputs.size, self._depth)

    def _arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights} | self._rule.arrays()


def _check(model: object, policy: object, update: object, actions: Actions) -> None:
    if not isinstance(model, TileCoding | MLP):
        raise TypeError(f"model should be TileCoding() or MLP(), not {model!r:.60}")
    if not isinstance(policy, Behaviour):
        raise TypeError(
            f"policy should be Random(), EpsilonGreedy(), Softmax() or Gaussian(), not {policy!r:.60}"
        )
    if not isinstance(update, Update):
        raise TypeError(f"update should be Sarsa(), QLambda() or Reinforce(), not {update!r:.60}")
    update.check(policy)
    if actions.continuous and not isinstance(policy, Gaussian):
        raise ValueError(
            f"{type(policy).__name__} picks one of a few actions, and {actions.space} has infinitely many:"
            " use REINFORCE with a Gaussian policy"
        )
    if isinstance(policy, Gaussian) and not actions.continuous:
        raise ValueError(f"a Gaussian policy draws real numbers, which {actions.space} does not take")
