"""Many worlds, stepped at once."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import cached_property, wraps
from importlib.util import find_spec
from typing import Any, TypeVar, cast

import numba
import numpy as np
from gymnasium import spaces

from econ_envs.compiler.cpu import Cpu
from econ_envs.core import arguments
from econ_envs.core.economy import PLANNER, Scenario, economy_of
from econ_envs.core.editor import WorldEditor
from econ_envs.core.engine import Engine
from econ_envs.core.interface import Field
from econ_envs.core.metrics import gather_agent_metrics, gather_metrics
from econ_envs.core.overview import global_state, state_fields
from econ_envs.core.rehearsal import rehearse
from econ_envs.core.settings import unknown
from econ_envs.core.snapshots import Snapshots

Observations = dict[str, dict[str, Any]]
MAX_THREADS = 1024
_Method = TypeVar("_Method", bound=Callable[..., Any])


def _in_one_thread(method: _Method) -> _Method:
    @wraps(method)
    def guarded(self: "Batch", /, *args: Any, **kwargs: Any) -> Any:
        with self._engine.one_thread:
            return method(self, *args, **kwargs)

    return cast(_Method, guarded)


class Batch:
    """Worlds of one scenario, each with its own clock. Every per-role array is (worlds, slots, ...).

    Observations and rewards are the batch's own buffers, valid until the next `step`, `reset`, `restore`
    or `observe`. Everything else that it returns is a fresh array, and arguments are never modified.
    One thread at a time may call it.
    """

    def __init__(
        self,
        settings: Scenario,
        n_worlds: int = 1,
        *,
        seed: int | None = None,
        threads: int = 1,
        device: str = "cpu",
    ) -> None:
        self.settings, self.device = settings, device
        self.n_worlds = arguments.whole_number("n_worlds", n_worlds, 1)
        self.threads = arguments.whole_number("threads", threads, 1, MAX_THREADS)
        self._first_seed = None if seed is None else arguments.whole_number("seed", seed, 0)
        engine_class, backend = _engine_for(device, self.threads)
        economy = economy_of(settings)
        self._engine = engine = engine_class(settings, economy, self.n_worlds, backend)
        self._backend = backend
        backend.require_rules(engine.step_stages() + engine.hooks("start", "measure"))
        rehearse(settings, economy)
        if engine.has_checked:  # with the constants as they are now, which are those just rehearsed
            _ = engine.start, engine.step, engine.observe, engine.rebase, engine.measure
        self._world = world = engine.world
        self._snapshots = Snapshots(world)

        self.roles = tuple(engine.actions)
        """The mobile roles, then "planner" if it has something to decide."""
        if PLANNER not in self.roles and not settings.planner_multi_action:
            warnings.warn("planner_multi_action=False has no effect: there is no planner", stacklevel=2)
        self.slots = {role.name: world.slots(role.name) for role in economy.roles}
        """Where each mobile role lies on the second axis of `agent_metrics`."""
        self.parameters = tuple(world.parameters)
        """The names that `set` takes."""
        self.accounts = dict(world._accounts.kinds) if settings.ledger else {}
        """The kind of each account of the ledger, such as "income", "tax" or "transfer"."""
        self._observations = {
            role: {name: backend.expose(array) for name, array in engine.observations[role].arrays.items()}
            for role in self.roles
        }
        self._roles = {role: world._roles[role] for role in self.roles}
        self._rewards = {
            role: backend.expose(engine.rewards.reward[:, own.columns]) for role, own in self._roles.items()
        }
        self._everywhere = engine.everywhere
        self._started = False
        self._torn: np.ndarray | None = None  # the worlds in which a step or a reset stopped halfway

    @_in_one_thread
    def reset(self, seed: int | None = None, worlds: Any = None, streams: Any = None) -> Observations:
        """Start new episodes in all worlds, or in those of a mask or a list of indices.

        A `seed` restarts the episode count and clears what survives a reset, except what `set` gave.
        A world's stream is its index unless `streams` says otherwise, and equal streams meet equal luck.
        """
        chosen = arguments.world_indices(worlds, self.n_worlds)
        if seed is not None:
            seed = arguments.whole_number("seed", seed, 0)
        if streams is not None:
            streams = arguments.stream_numbers(streams, chosen, self.n_worlds)
        if not self._started:
            if len(chosen) < self.n_worlds:
                raise ValueError("the first reset must be of all worlds")
            if seed is None:
                seed = np.random.SeedSequence(self._first_seed).entropy  # type: ignore[assignment]
        if len(chosen):
            start, mask = self._engine.start, self._mask(chosen)
            self._torn = mask if self._torn is None else self._torn | mask
            self._engine.clear(chosen, seed, streams)
            start(mask)
            self._started, self._torn = True, others if (others := self._torn & ~mask).any() else None
        return self._observed()

    @_in_one_thread
    def step(self, actions: Mapping[str, Any]) -> tuple[Observations, dict[str, Any], np.ndarray]:
        """Returns observations, rewards and `done`. A role that is left out of `actions` does nothing.

        A finished world stands still, with reward 0, until it is reset.
        """
        engine = self._engine
        self._require_started("step")
        if self._torn is not None:
            raise ValueError("an error stopped these worlds halfway: call reset() or restore() before step()")
        done = self._world.clock.done  # which every back end keeps up to date
        finished = np.count_nonzero(done)
        if finished == self.n_worlds:
            raise ValueError("every episode has ended: call reset() before step()")
        self._take(actions)
        engine.begin_step(finished)
        self._advance(~done if finished else self._everywhere)
        return self._observed(), dict(self._rewards), engine.end_step()

    @_in_one_thread
    def sample_actions(self) -> dict[str, Any]:
        """Uniformly random legal actions, drawn from the worlds' own streams."""
        self._require_started("sample_actions")
        self._engine.sample(self._everywhere)
        clone = self._backend.clone
        return {
            role: clone(actions.sampled.reshape(actions.shape))
            for role, actions in self._engine.actions.items()
        }

    @_in_one_thread
    def observe(self) -> Observations:
        """Write the observations again, to show edits or new parameters before the next step."""
        self._require_started("observe")
        self._engine.observe(self._everywhere)
        return self._observed()

    @_in_one_thread
    def set(self, worlds: Any = None, **values: Any) -> None:
        """Give `parameters` a value in all worlds or in some: one for all, or one each. None clears it.

        Values survive resets and are part of a snapshot.
        """
        chosen, known = arguments.world_indices(worlds, self.n_worlds), self._world.parameters
        for name in values:
            if name not in known:
                raise ValueError(unknown("parameter", name, known))
        checked = {
            name: arguments.parameter_values(name, values[name], known[name], chosen) for name in values
        }
        for name, value in checked.items():
            self._backend.fetch(known[name].values)[chosen] = value
            self._backend.send(known[name].values)
        if self._started and any(known[name].reprices for name in checked):
            self._engine.rebase(self._mask(chosen) & ~self.done)

    @_in_one_thread
    def metrics(self) -> dict[str, np.ndarray]:
        """Figures of the episode so far, one value per world. Names with a "/" are Foundation's."""
        self._require_started("metrics")
        self._engine.measure(self._everywhere)
        with self._engine.on_host("metrics"):
            return gather_metrics(self._engine)

    @_in_one_thread
    def agent_metrics(self) -> dict[str, np.ndarray]:
        """Figures of shape (worlds, mobile slots), such as "utility", "wealth", "labor" and "skill"."""
        self._require_started("agent_metrics")
        with self._engine.on_host("agent_metrics"):
            return gather_agent_metrics(self._engine)

    @_in_one_thread
    def ledger(self, *, since_arrival: bool = False) -> dict[str, np.ndarray]:
        """This episode's flows of coin: account -> (worlds, mobile slots). It needs `ledger=True`.

        What an agent pays is negative, and a slot's accounts sum to the change in its wealth since the reset.
        With `since_arrival`, they leave out those who held the slot before its latest agent.
        """
        with self._reading_ledger("ledger"):
            return self._world._accounts.of_agents(since_arrival)

    @_in_one_thread
    def budget(self, region: int | None = None) -> dict[str, np.ndarray]:
        """The government's side of the `ledger`: account -> (worlds,), which sum to the treasury's change.

        It is the sum over all governments, or else the budget of one `region`.
        """
        if region is not None:
            region = arguments.whole_number("region", region, 0, self._world.regions.count - 1)
        with self._reading_ledger("budget"):
            return self._world._accounts.of_government(region)

    @_in_one_thread
    def state(self) -> np.ndarray:
        """The global state, float32 (worlds, `state_size`): all that affects the future, except the seeds.

        `state_fields` names its parts. Values are not scaled.
        """
        self._require_started("state")
        with self._backend.on_host(write=False):
            return global_state(self._engine)

    @_in_one_thread
    def snapshot(self) -> dict[str, np.ndarray]:
        """A copy of all state, as plain arrays."""
        self._require_started("snapshot")
        with self._engine.on_host():
            return self._snapshots.take()

    @_in_one_thread
    def restore(self, saved: Mapping[str, np.ndarray]) -> Observations:
        """Return to a snapshot of a batch with the same settings and number of worlds.

        Any other is refused, as is one that was edited into an impossible state, and nothing changes.
        """
        if not isinstance(saved, Mapping):
            raise TypeError(f"restore takes what snapshot() returned, not a {type(saved).__name__}")
        with self._backend.on_host(write=True):
            self._snapshots.restore(saved)
        self._started, self._torn = True, None
        return self.observe()

    def world(self, index: int = 0) -> WorldEditor:
        """One world, to read and to edit between steps."""
        self._require_started("world")
        return WorldEditor(self._engine, arguments.whole_number("index", index, 0, self.n_worlds - 1))

    @property
    def done(self) -> np.ndarray:
        return self._world.clock.done.copy()

    @property
    def truncated(self) -> np.ndarray:
        """Where time ran out, as against a true ending."""
        return self._backend.fetch(self._world.clock.truncated).copy()

    @property
    def active(self) -> dict[str, np.ndarray]:
        """For each role, the slots that hold an agent."""
        return {role: self._copy_of(own.active) for role, own in self._roles.items()}

    @property
    def left(self) -> dict[str, np.ndarray]:
        """For each role, the slots whose agent left on the last step."""
        return {role: self._copy_of(own.left) for role, own in self._roles.items()}

    @property
    def max_cycles(self) -> int:
        return int(self._backend.fetch(self._world.clock.length)[0])

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self._world.clock.length[:] = arguments.whole_number("max_cycles", steps, 1, 10**9)
        self._backend.send(self._world.clock.length)

    @cached_property
    def state_size(self) -> int:
        return self.state_fields()[-1].slice.stop

    def state_fields(self) -> list[Field]:
        """What each stretch of `state` holds. Most are named as in a snapshot."""
        with self._backend.on_host(write=False):
            return state_fields(self._engine)

    @property
    def state_bytes(self) -> int:
        """The memory that one world takes, working space included, apart from its observations."""
        seen = [array for role in self._engine.observations.values() for array in role.arrays.values()]
        held = (a for a in self._world.storage.arrays() if not any(np.may_share_memory(a, b) for b in seen))
        return sum(array.nbytes for array in held) // self.n_worlds

    def n_slots(self, role: str) -> int:
        """How many agents of a role can be present at once."""
        return self._engine.actions[self._role(role)].shape[1]

    def most_agents(self, role: str) -> int:
        """How many agents of a role an episode can see, arrivals included."""
        own = self._roles[self._role(role)].role
        return own.count + own.max_arrivals

    def observation_space(self, role: str) -> spaces.Dict:
        """Of one agent."""
        return self._engine.observations[self._role(role)].space()

    def action_space(self, role: str) -> spaces.Space[Any]:
        """Of one agent."""
        return self._engine.actions[self._role(role)].space()

    def fields(self, role: str) -> list[Field]:
        """What each stretch of the role's "flat" observation means."""
        return list(self._engine.observations[self._role(role)].fields)

    def map_channels(self, role: str) -> list[str]:
        return list(self._engine.observations[self._role(role)].channels)

    def action_names(self, role: str) -> list[str]:
        """One for each entry of the role's mask."""
        return list(self._engine.observations[self._role(role)].action_names)

    @_in_one_thread
    def __getstate__(self) -> dict[str, Any]:
        with self._engine.on_host():
            saved = self._world.storage.snapshot()
        options = {"seed": self._first_seed, "threads": self.threads, "device": self.device}
        return {
            "arguments": (self.settings, self.n_worlds),
            "options": options,
            "saved": saved,
            "started": self._started,
            "torn": self._torn,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Batch.__init__(self, *state["arguments"], **state["options"])
        with self._backend.on_host(write=True):
            self._world.storage.restore(state["saved"])
        self._started, self._torn = state["started"], state.get("torn")
        if self._started:
            self.observe()

    def _take(self, actions: Mapping[str, Any]) -> None:
        """Stage the actions, for the engine to check."""
        if not isinstance(actions, Mapping):
            raise TypeError(f"actions must be a dict from role to array, not a {type(actions).__name__}")
        backend, takers = self._backend, self._engine.actions
        for role in actions:
            self._role(role)
        for role, taker in takers.items():
            if role not in actions:
                taker.given.fill(0)
            elif backend.holds(actions[role]):
                taker.check_shape(tuple(actions[role].shape))
                backend.receive(taker.given, actions[role])
                continue
            else:
                taker.take(actions[role])
            backend.send(taker.given)

    def _advance(self, worlds: np.ndarray) -> None:
        """Step these worlds, with actions that are staged and valid."""
        step, self._torn = self._engine.step, worlds
        step(worlds)
        self._torn = None

    def _reading_ledger(self, action: str) -> AbstractContextManager[None]:
        if not self.settings.ledger:
            raise ValueError(f"{action}() needs a batch or an env that was made with ledger=True")
        self._require_started(action)
        self._engine._book_edits(self._everywhere)
        return self._engine.on_host()

    def _observed(self) -> Observations:
        return {role: dict(arrays) for role, arrays in self._observations.items()}

    def _copy_of(self, array: np.ndarray) -> np.ndarray:
        """A constant need not be fetched."""
        return (self._backend.fetch(array) if array.flags.writeable else array).copy()

    def _mask(self, worlds: np.ndarray) -> np.ndarray:
        mask = np.zeros(self.n_worlds, bool)
        mask[worlds] = True
        return mask

    def _role(self, role: str) -> str:
        if role not in self.roles:
            raise ValueError(unknown("role", role, self.roles))
        return role

    def _require_started(self, action: str) -> None:
        if not self._started:
            raise ValueError(f"call reset() before {action}()")


def _engine_for(device: str, threads: int) -> tuple[type[Engine], Cpu]:
    if device == "cpu":
        return Engine, Cpu(threads)
    if device == "cuda":
        if find_spec("numba_cuda") is None and not numba.config.ENABLE_CUDASIM:
            raise ValueError("device='cuda' needs an NVIDIA GPU and the extra `cuda`: pip install '.[cuda]'")
        from econ_envs.compiler.cuda import Cuda
        from econ_envs.core._gpu_engine import GpuEngine

        return GpuEngine, Cuda()
    raise ValueError(unknown("device", device, ["cpu", "cuda"]))
