"""One economy whose agents are played by people and a policy. It knows nothing of the network."""

import math
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from econ_envs import Batch
from econ_envs.core.batch import Observations
from econ_envs.core.economy import economy_of
from econ_envs.core.policy import PolicyByRole, seed_policy
from econ_envs.recording import Recorder
from econ_envs.recording.header import Part
from econ_envs.recording.recorder import playing

MAX_SLOTS, MAX_VIEW = 200, 64 * 64  # mobile agents, and cells that one of them sees
SHORTEST_TURN, GRACE = 0.1, 5  # seconds. A turn waits out the second for a page that is reloading.


def new_token() -> str:
    return secrets.token_urlsafe(16)


@dataclass(eq=False)
class Seat:
    """A slot of a role. Its owner plays whichever agent is in the slot."""

    role: Part
    slot: int
    """The slot's index within its role."""
    token: str = field(default_factory=new_token)
    owner: str | None = None
    """The name of whoever holds the link, which may be empty. None for a free seat."""
    dropped_at: float | None = -math.inf
    """When its page lost the connection, or None while it is connected."""
    is_away: bool = False
    """Whether its owner has missed a turn, and done nothing since."""
    choice: list[int] | None = None
    """One number for each of the role's heads."""
    repeats: bool = False

    @property
    def is_connected(self) -> bool:
        return self.dropped_at is None


class Game:
    """A live game, in real time or in turns.

    With a `rate`, it takes that many steps a second. Without one, each step waits for those who must decide.
    People see `shown`, a copy of the world with structured, unscaled observations, because the compact ones
    of a trained policy hold no map. The policy and the recording get `batch` as it was set up.
    """

    status: Literal["ready", "running", "paused", "ended"]
    step_number: int
    recorder: Recorder

    def __init__(
        self,
        batch: Batch,
        policy: Any,
        *,
        seed: int = 0,
        rate: float | None = None,
        turn_seconds: float = 60,
        observations: bool = True,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        _require_playable(batch)
        self.batch, self.seed, self.rate, self.turn_seconds = batch, seed, rate, turn_seconds
        self.shown = Batch(batch.settings.with_changes(observation="structured", observation_scaling=False))
        self._policy, self._observations, self._clock = policy, observations, clock
        self._begin()
        for engine in batch._engine, self.shown._engine:
            _ = engine.step, engine.sample  # compiled now, and not while a class waits
        self.header = Recorder(self.shown).recording().header
        self.seats = [Seat(role, slot) for role in self.header.roles for slot in range(role.slots)]

    def restart(self) -> None:
        """Set up the next seed's episode. People keep their seats."""
        self.seed += 1
        self._begin()
        for seat in self.seats:
            seat.choice, seat.is_away = None, False

    def run(self) -> None:
        if self.status in ("ready", "paused"):
            self.status, self._turn_began = "running", self._clock()

    def pause(self) -> None:
        if self.status == "running":
            self.status = "paused"

    def set_rate(self, rate: float | None) -> None:
        self.rate, self._turn_began = rate, self._clock()
        for seat in self.seats:
            seat.choice, seat.is_away = None, False

    def take_seat(self, role: str, owner: str) -> Seat:
        """Assign a free seat, if possible one with an agent in it. It is random, as skill may go by slot."""
        if not (free := [seat for seat in self.seats if seat.role.name == role and seat.owner is None]):
            raise ValueError(f"every {role} seat is taken")
        seat = secrets.choice([seat for seat in free if self.agent(seat)] or free)
        seat.owner = owner
        return seat

    def free(self, seat: Seat) -> None:
        """Free a seat, so that its old link stops working."""
        self.seats[self.seats.index(seat)] = Seat(seat.role, seat.slot)

    def connect(self, seat: Seat) -> None:
        seat.owner, seat.dropped_at, seat.is_away = seat.owner or "", None, False

    def disconnect(self, seat: Seat) -> None:
        """A choice that was made stands, unless it repeats."""
        seat.dropped_at, seat.choice = self._clock(), None if seat.repeats else seat.choice

    def choose(self, seat: Seat, action: list[int], step: int, repeats: bool = False) -> None:
        """Set a seat's next action. In real time it waits until it is legal, which may be for one step."""
        sizes = np.diff([*seat.role.heads, len(seat.role.actions)])
        if self.status == "ended":
            raise ValueError("the game has ended")
        if len(action) != len(sizes) or not all(0 <= k < n for k, n in zip(action, sizes, strict=True)):
            raise ValueError(f"a {seat.role.name} has no such action")
        if not self.agent(seat) or (self.rate is None and not self.decides(seat)):
            raise ValueError("you have nothing to decide on this step")
        if self.rate is None and step != self.step_number:
            raise ValueError("that turn has passed")
        if self.rate is None and action != self._legal_part(seat, action):
            raise ValueError("that is not allowed on this step")
        seat.choice, seat.repeats, seat.is_away = action, repeats, False

    def agent(self, seat: Seat) -> str | None:
        own = self.shown._roles[seat.role.name]
        return f"{seat.role.name}_{own.serial[0, seat.slot]}" if own.active[0, seat.slot] else None

    def observation(self, seat: Seat) -> dict[str, np.ndarray]:
        return {name: array[0, seat.slot] for name, array in self._seen[seat.role.name].items()}

    def decides(self, seat: Seat) -> bool:
        """Whether it may do anything but nothing."""
        return bool(self._deciding[seat.role.name][seat.slot])

    def owes_a_choice(self, seat: Seat) -> bool:
        """A choice that repeats counts while it is legal."""
        return self.decides(seat) and (
            seat.choice is None or seat.choice != self._legal_part(seat, seat.choice)
        )

    def awaited(self) -> list[Seat]:
        """Return the seats that the turn waits for. It waits for nobody who is away, unless everyone is."""
        if self.rate is not None:
            return []
        now = self._clock()
        present = [seat for seat in self.seats if seat.dropped_at is None or now < seat.dropped_at + GRACE]
        return list(filter(self.owes_a_choice, [seat for seat in present if not seat.is_away] or present))

    def seconds_to_step(self) -> float | None:
        """Return the seconds until the next step, or None unless the game is running."""
        if self.status != "running":
            return None
        deadline = self._turn_began + self.turn_seconds
        waits = [
            deadline if seat.dropped_at is None else min(deadline, seat.dropped_at + GRACE)
            for seat in self.awaited()
        ]
        return max([self._turn_began + self._period, *waits]) - self._clock()

    def step(self) -> None:
        for seat in self.awaited():
            seat.is_away = seat.is_connected
        next(self._steps)
        self.recorder.capture()
        self._seen, rewards, _ = self.shown.step(self._actions)
        if not all(np.array_equal(rewards[role], self.batch._rewards[role], True) for role in rewards):
            raise ValueError(
                "the world that players see no longer matches the game: a policy must only choose "
                "actions, and no rule may depend on the kind of observations"
            )
        self.step_number += 1
        self._find_deciders()
        for seat in self.seats:
            if agent := self.agent(seat):
                self.scores[agent] += float(rewards[seat.role.name][0, seat.slot])
            else:
                seat.choice = None
        # In real time a step that came a little late does not delay the next.
        due, now = self._turn_began + self._period, self._clock()
        self._turn_began = due if self.rate and now < due + self._period else now
        if self.batch.done[0]:
            self.status = "ended"

    def _act(self, observations: Observations) -> dict[str, np.ndarray]:
        """The policy's actions, with people's in place of them."""
        proposed = self._stand_in.act(observations)
        self._actions = {}
        for role, taker in self.batch._engine.actions.items():
            taker.take(proposed.get(role, np.zeros(taker.shape, int)))
            self._actions[role] = taker.given.copy().reshape(taker.shape)
        for seat in filter(self.decides, self.seats):
            action = self._legal_part(seat, seat.choice or [0] * len(seat.role.heads))
            is_taken = action == seat.choice or any(action)
            if is_taken or (self.rate and seat.is_connected):
                self._actions[seat.role.name][0, seat.slot : seat.slot + 1] = action
                self.decisions[str(self.agent(seat))][seat.owner or ""] += 1
            if is_taken and not seat.repeats:
                seat.choice = None
        return self._actions

    def _begin(self) -> None:
        seed_policy(self._policy, self.seed)
        policy = (lambda _: self.batch.sample_actions()) if self._policy is None else self._policy
        self._stand_in = PolicyByRole(self.batch, dict.fromkeys(self.batch.roles, policy))
        self._steps = playing(self.batch, self._act, seed=self.seed)
        next(self._steps)
        self._stand_in.reset()
        self._seen = self.shown.reset(self.seed)
        self._find_deciders()
        self.recorder = Recorder(self.batch, observations=self._observations)
        self.recorder._require_room(self.batch.max_cycles)
        self.status, self.step_number, self._turn_began = "ready", 0, self._clock()
        self.scores: dict[str, float] = defaultdict(float)
        """Each agent's rewards so far."""
        self.decisions: dict[str, Counter[str]] = defaultdict(Counter)
        """For each agent, on how many steps each person decided for it."""

    @property
    def _period(self) -> float:
        return 1 / self.rate if self.rate else SHORTEST_TURN

    def _find_deciders(self) -> None:
        self._deciding = {
            role: seen["action_mask"][0].sum(axis=1) > self.shown._engine.actions[role].given.shape[2]
            for role, seen in self._seen.items()
        }

    def _legal_part(self, seat: Seat, action: Sequence[int]) -> list[int]:
        """Return the action with each masked choice replaced by the no-op."""
        mask = self._seen[seat.role.name]["action_mask"][0, seat.slot]
        return [k if mask[start + k] else 0 for start, k in zip(seat.role.heads, action, strict=True)]


def _require_playable(batch: Batch) -> None:
    if (slots := sum(map(batch.n_slots, batch.slots))) > MAX_SLOTS:
        raise ValueError(f"live play takes up to {MAX_SLOTS} mobile agents, not {slots:,}")
    economy = economy_of(batch.settings)
    if economy.map_shape:
        vision, whole = economy.vision, math.prod(economy.map_shape)
        cells = max(
            whole if vision.whole_map else (2 * vision.radius + 1) ** 2, whole * vision.planner_sees_map
        )
        if cells > MAX_VIEW:
            raise ValueError(f"in live play an agent sees up to {MAX_VIEW:,} cells, not {cells:,}")
