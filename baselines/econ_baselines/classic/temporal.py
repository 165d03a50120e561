"""SARSA(lambda) and Watkins's Q(lambda). With several heads, an action's value is the mean over them."""

from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from econ_baselines.classic.experience import MAX_BYTES, Visits
from econ_baselines.classic.models import Function
from econ_baselines.classic.policies import Behaviour, Gaussian, one_hot
from econ_baselines.classic.update import Rule, Update


class TemporalDifference(Update):
    off_policy: ClassVar[bool]

    trace_decay: float = Field(default=0.9, ge=0, le=1)
    """Lambda, the decay of the eligibility traces."""
    num_epochs: int = Field(default=1, ge=1, le=1000)
    """How often a batch of episodes is replayed."""

    @model_validator(mode="after")
    def _epochs_need_batches(self) -> Self:
        if self.num_epochs > 1 and not self.batched:
            raise ValueError(
                "num_epochs replays batches of episodes, so it needs batch_size or"
                " num_episodes_between_training"
            )
        return self

    def check(self, policy: Behaviour) -> None:
        if isinstance(policy, Gaussian):
            raise ValueError(
                "SARSA and Q(lambda) learn a value for each of a few actions, and a Gaussian policy has"
                " infinitely many: use REINFORCE"
            )

    def build(self, function: Function, policy: Behaviour, new_model: Callable[[int], Function]) -> Rule:
        return _Traces(self, function)


class Sarsa(TemporalDifference):
    """SARSA(lambda), which learns the action values of its own policy. It bootstraps at the time limit."""

    off_policy = False


class QLambda(TemporalDifference):
    """Watkins's Q(lambda), which learns the action values of the greedy policy.

    An action that is not greedy cuts the traces. It bootstraps at the time limit.
    """

    off_policy = True


class _Traces(Rule):
    """Each lane has its own trace, and a step changes the weights by the mean over the lanes."""

    def __init__(self, settings: TemporalDifference, function: Function) -> None:
        self._settings, self._function = settings, function

    def begin(self, n_lanes: int) -> None:
        if n_lanes * self._function.weights.nbytes > MAX_BYTES:
            raise ValueError(
                f"the traces would pass the limit of {MAX_BYTES >> 30} GiB: use fewer worlds or weights"
            )
        self._traces = np.zeros((n_lanes, len(self._function.weights)))
        self._before: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # by lane: features, action

    def learn(self, batch: Visits) -> None:
        self.begin(1)
        lane = np.zeros(1, int)
        for _ in range(self._settings.num_epochs):
            for row in range(len(batch.ended)):
                self.step(lane, batch.take(slice(row, row + 1)))

    def step(self, lanes: np.ndarray, now: Visits) -> None:
        numbers = lanes.tolist()
        if rows := [row for row, lane in enumerate(numbers) if lane in self._before]:
            self._update([numbers[row] for row in rows], now if len(rows) == len(lanes) else now.take(rows))
        for row, lane in enumerate(numbers):
            self._before[lane] = now.features[row], now.actions[row]
            if now.ended[row]:
                del self._before[lane]
                self._traces[lane] = 0

    def _update(self, lanes: list[int], now: Visits) -> None:
        settings, function, traces = self._settings, self._function, self._traces
        count, heads, width = now.legal.shape
        features, actions = zip(*[self._before[lane] for lane in lanes], strict=True)
        taken = one_hot(np.concatenate([actions, now.actions]), width)
        outputs = function.outputs(np.concatenate([features, now.features])).reshape(taken.shape)
        values = outputs[taken].reshape(2, count, heads).sum(axis=2)
        ahead, kept = values[1], np.full(count, settings.discount_factor * settings.trace_decay)
        if settings.off_policy:
            ahead = np.where(now.legal, outputs[count:], -np.inf).max(axis=2).sum(axis=1)
            kept *= values[1] == ahead
        errors = now.rewards + (settings.discount_factor * ahead * ~now.terminated - values[0]) / heads

        for row, lane in enumerate(lanes):
            function.mark(traces[lane], features[row], taken[row].ravel().astype(float))
        steps, decay = np.zeros(len(traces)), np.zeros((len(traces), 1))
        steps[lanes] = settings.pull(errors) * (settings.step_size(function, self.progress) / count)
        decay[lanes, 0] = kept
        function.weights += steps @ traces
        traces *= decay
