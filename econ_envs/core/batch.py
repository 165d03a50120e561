"""A batch of worlds that are stepped together."""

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
from econ_envs.core.rehearsal import dry_run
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
    """A batch of independent worlds of one scenario, all stepped by one call. Create it with `make_batch`.

    A *world* is one copy of the economy, with its own clock. A *slot* is a place for one agent of a role.
    Arrays of a role have the shape (worlds, slots, ...). An empty slot has a zero observation and reward, and
    only the no-op is legal for it. A slot whose agent leaves stays empty for that step, and can be reused
    from the next. *Mobile* agents are all agents but the planners.

    Observations and rewards are the batch's own buffers, valid until the next `step`, `reset`, `restore` or
    `observe`. Every other result is a new array, and arguments are never modified. Methods that read or step
    the worlds raise `ValueError` before the first `reset`. Only one thread at a time may call a batch, and a
    second gets a `RuntimeError`.

    Args:
        settings: The scenario's settings, such as `scenario_settings` returns.
        n_worlds: The number of worlds.
        seed: The seed of the first `reset`, unless that is given another. None takes one from the system.
        threads: The number of CPU threads that step the worlds, up to 1,024.
        device: "cpu" or "cuda".

    Raises:
        ValueError: If an argument is out of range, the worlds do not fit in memory, the device is not
            available, or a component is set up wrongly.
        TypeError: If a rule does not compile.

    Attributes:
        settings: The scenario's settings.
        n_worlds: The number of worlds.
        threads: The number of CPU threads.
        device: "cpu" or "cuda".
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
        dry_run(settings, economy)
        if engine.has_checked:  # with the constants as they are now, which the dry run has just used
            _ = engine.start, engine.step, engine.observe, engine.rebase, engine.measure
        self._world = world = engine.world
        self._snapshots = Snapshots(world)

        self.roles = tuple(engine.actions)
        """The names of the mobile roles, followed by "planner" if the planner has any actions."""
        if PLANNER not in self.roles and not settings.planner_multi_action:
            warnings.warn("planner_multi_action=False has no effect: there is no planner", stacklevel=2)
        self.slots = {role.name: world.slots(role.name) for role in economy.roles}
        """For each mobile role, its slice of the second axis of `agent_metrics` and `ledger`."""
        self.parameters = tuple(world.parameters)
        """The names of the parameters that `set` accepts."""
        self.accounts = dict(world._accounts.kinds) if settings.ledger else {}
        """The kind of each ledger account, such as "income" or "tax". It is empty without `ledger=True`."""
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
        self._interrupted: np.ndarray | None = None  # the worlds whose step or reset raised

    @_in_one_thread
    def reset(self, seed: int | None = None, worlds: Any = None, streams: Any = None) -> Observations:
        """Start a new episode in all worlds, or in some.

        A world's random draws depend only on the seed, its stream, the episode number and the step. So its
        episodes are the same in any batch and on any number of threads, unless the Saez memory is pooled.

        Args:
            seed: A non-negative integer. It restarts the episode count and the streams, and clears what
                otherwise survives a reset (tax annealing, the labour warm-up and the Saez memory). Values
                from `set` are kept. None continues with the next episode.
            worlds: A boolean mask of shape (worlds,), an index or a list of indices. None is all worlds.
            streams: The random stream of the chosen worlds, as one non-negative integer for all or one for
                each. By default a world's stream is its index. Worlds on the same stream get the same random
                draws (common random numbers), which pairs comparisons between policies.

        Returns:
            The observations of all worlds, as in `step`.

        Raises:
            ValueError: If the first reset leaves out a world, or an argument is out of range.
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
            self._interrupted = mask if self._interrupted is None else self._interrupted | mask
            self._engine.clear(chosen, seed, streams)
            start(mask)
            self._started, self._interrupted = (
                True,
                others if (others := self._interrupted & ~mask).any() else None,
            )
        return self._observed()

    @_in_one_thread
    def step(self, actions: Mapping[str, Any]) -> tuple[Observations, dict[str, Any], np.ndarray]:
        """Advance every running world by one step.

        A finished world is not reset automatically. It keeps its state and metrics, with reward 0, until
        `reset`. A masked action is no error: its rule tries it against the current state, and it is counted
        in the metric `masked_actions`.

        Args:
            actions: For each role, integers of shape (worlds, slots), or (worlds, slots, heads) for a
                multi-action role. Action 0 is the no-op, which a role that is left out takes.

        Returns:
            A tuple `(observations, rewards, done)`. `observations[role]` is a dict of arrays of shape
            (worlds, slots, ...), with "flat", "action_mask" and, for structured observations of a map, "map"
            and "idx_map". `rewards[role]` has the shape (worlds, slots), and `done` is bool (worlds,).

        Raises:
            ValueError: If a role is unknown, an action has the wrong shape or is outside its space, every
                episode has ended, or an error interrupted the previous step.
            TypeError: If `actions` is not a dict of numbers.
        """
        engine = self._engine
        self._require_started("step")
        if self._interrupted is not None:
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
        """Return uniformly random legal actions for `step`, drawn from the worlds' own random streams."""
        self._require_started("sample_actions")
        self._engine.sample(self._everywhere)
        clone = self._backend.clone
        return {
            role: clone(actions.sampled.reshape(actions.shape))
            for role, actions in self._engine.actions.items()
        }

    @_in_one_thread
    def observe(self) -> Observations:
        """Recompute and return the observations, to show edits or new parameters before the next step."""
        self._require_started("observe")
        self._engine.observe(self._everywhere)
        return self._observed()

    @_in_one_thread
    def set(self, worlds: Any = None, **values: Any) -> None:
        """Set parameters in all worlds or in some. The values survive resets and are part of a snapshot.

        `parameters` lists those that the scenario has. The built-in ones are:

        - `tax_rates`: one rate for each bracket, from the next tax period. It overrides whatever sets the
          rates, even `tax="none"`.
        - `tax_cap`: the highest rate, from the next tax period. It overrides `rate_max` and annealing, and
          masks the planner's higher choices.
        - `labor_weight`: a multiplier of the cost of labour, at once. It overrides the warm-up, and the
          change causes no reward.
        - `build_payment`: the base pay that skill multiplies, from the next reset.
        - `minimum_wage`: the labour market's minimum wage, from the next round.

        Args:
            worlds: A boolean mask of shape (worlds,), an index or a list of indices. None is all worlds.
            **values: For each parameter, one value for all chosen worlds or one for each. None clears it.

        Raises:
            ValueError: If a name is unknown, or a value has the wrong shape or is out of range. Nothing is
                then changed.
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
        """Return the metrics of the episode so far, as a dict of arrays of shape (worlds,).

        Each scenario's page lists them. Names that contain "/" are Foundation's.
        """
        self._require_started("metrics")
        self._engine.measure(self._everywhere)
        with self._engine.on_host("metrics"):
            return gather_metrics(self._engine)

    @_in_one_thread
    def agent_metrics(self) -> dict[str, np.ndarray]:
        """Return the metrics of each mobile agent, as a dict of arrays of shape (worlds, mobile slots).

        All scenarios have "active", "labor", "skill", "utility" and "wealth".
        """
        self._require_started("agent_metrics")
        with self._engine.on_host("agent_metrics"):
            return gather_agent_metrics(self._engine)

    @_in_one_thread
    def ledger(self, *, since_arrival: bool = False) -> dict[str, np.ndarray]:
        """Return each mobile agent's flows of coin in this episode, by account.

        Payments are negative. A slot's accounts sum to the change in its wealth since the reset, escrow
        included. `accounts` has the kind of each. The common ones are:

        - `earnings` (income): pay for building, harvesting and hours, exports less imports, and all else from
          `agents.earn`.
        - `trades` (income): sales less purchases in the market.
        - `income_tax`, `wealth_tax` and `harvest_fee` (tax): each tax, less its subsidies.
        - `transfers` (transfer): rebates, basic income and shared surplus, and any negative lump sum.
        - `redistribution` (transfer): what `redistribution=True` moves.
        - `arrivals` and `departures` (other): the coin that newcomers bring, and that leavers take away.
        - `edits` (other): what `WorldEditor.give` moves.

        Args:
            since_arrival: Leave out the flows of earlier agents in the same slot.

        Returns:
            A dict from account name to an array of shape (worlds, mobile slots).

        Raises:
            ValueError: If the batch was made without `ledger=True`.
        """
        with self._reading_ledger("ledger"):
            return self._world._accounts.of_agents(since_arrival)

    @_in_one_thread
    def budget(self, region: int | None = None) -> dict[str, np.ndarray]:
        """Return the government's flows of coin in this episode, which sum to the change in the treasury.

        It has the `ledger` accounts of the kinds "tax" and "transfer" with the opposite sign. `spending` is
        the revenue requirement, spent outside the economy. `public_works` and `other_spending` are spent
        within it.

        Args:
            region: The index of one region. None sums over all governments.

        Returns:
            A dict from account name to an array of shape (worlds,).

        Raises:
            ValueError: If the batch was made without `ledger=True`, or there is no such region.
        """
        if region is not None:
            region = arguments.whole_number("region", region, 0, self._world.regions.count - 1)
        with self._reading_ledger("budget"):
            return self._world._accounts.of_government(region)

    @_in_one_thread
    def state(self) -> np.ndarray:
        """Return the global state for a centralised critic, as float32 of shape (worlds, `state_size`).

        It holds everything that affects a world's future, except its seed and stream. In order, that is the
        planner's flat observation; each agent's presence, skill, labour, coin and goods; the map; all other
        state; and the arrays of the components' `global_state` hooks. `state_fields` names the parts.

        Values are not scaled. An array that starts as NaN, such as an unset parameter, reads 0 there and is
        followed by flags named `<name>.is_set`. Totals that only feed the metrics are left out.
        """
        self._require_started("state")
        with self._backend.on_host(write=False):
            return global_state(self._engine)

    @_in_one_thread
    def snapshot(self) -> dict[str, np.ndarray]:
        """Return a copy of all state, for `restore`.

        Returns:
            A dict of arrays whose first axis is the world, so worlds can be copied or reordered by indexing.
            The entry "settings" holds hashes of the settings.
        """
        self._require_started("snapshot")
        with self._engine.on_host():
            return self._snapshots.take()

    @_in_one_thread
    def restore(self, saved: Mapping[str, np.ndarray]) -> Observations:
        """Restore all worlds from a snapshot.

        The snapshot's `max_cycles` may differ, and the batch then adopts it. The observation settings and
        `multi_action` may differ if the arrays still fit. To carry worlds over to other settings, delete the
        snapshot's "settings" entry. The values in your own components' arrays are not checked.

        Args:
            saved: A result of `snapshot`.

        Returns:
            The observations, as in `step`.

        Raises:
            ValueError: If the snapshot has another number of worlds, other arrays or other settings, or was
                edited into an impossible state. Nothing is then changed.
            TypeError: If `saved` is not a dict.
        """
        if not isinstance(saved, Mapping):
            raise TypeError(f"restore takes what snapshot() returned, not a {type(saved).__name__}")
        with self._backend.on_host(write=True):
            self._snapshots.restore(saved)
        self._started, self._interrupted = True, None
        return self.observe()

    def world(self, index: int = 0) -> WorldEditor:
        """Return a `WorldEditor` for the world with this index, to read and edit it between steps."""
        self._require_started("world")
        return WorldEditor(self._engine, arguments.whole_number("index", index, 0, self.n_worlds - 1))

    @property
    def done(self) -> np.ndarray:
        """Whether each world's episode has ended, as a bool array of shape (worlds,)."""
        return self._world.clock.done.copy()

    @property
    def truncated(self) -> np.ndarray:
        """Whether each world's episode was ended by the time limit, as a bool array of shape (worlds,)."""
        return self._backend.fetch(self._world.clock.truncated).copy()

    @property
    def active(self) -> dict[str, np.ndarray]:
        """For each role, whether each slot holds an agent, as a bool array of shape (worlds, slots)."""
        return {role: self._copy_of(own.active) for role, own in self._roles.items()}

    @property
    def left(self) -> dict[str, np.ndarray]:
        """For each role, whether each slot's agent left on the last step, as bool (worlds, slots)."""
        return {role: self._copy_of(own.left) for role, own in self._roles.items()}

    @property
    def max_cycles(self) -> int:
        """The number of steps after which an episode is truncated. It can be assigned.

        A value below the current step can take the observed share of the episode above 1.
        """
        return int(self._backend.fetch(self._world.clock.length)[0])

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self._world.clock.length[:] = arguments.whole_number("max_cycles", steps, 1, 10**9)
        self._backend.send(self._world.clock.length)

    @cached_property
    def state_size(self) -> int:
        """The length of one world's `state` vector."""
        return self.state_fields()[-1].slice.stop

    def state_fields(self) -> list[Field]:
        """Return a `Field` for each part of `state`. Most have the name of their array in a snapshot."""
        with self._backend.on_host(write=False):
            return state_fields(self._engine)

    @property
    def state_bytes(self) -> int:
        """The bytes of memory that one world takes, with working space but without observations."""
        seen = [array for role in self._engine.observations.values() for array in role.arrays.values()]
        held = (a for a in self._world.storage.arrays() if not any(np.may_share_memory(a, b) for b in seen))
        return sum(array.nbytes for array in held) // self.n_worlds

    def n_slots(self, role: str) -> int:
        """Return how many agents of a role can be present at once."""
        return self._engine.actions[self._role(role)].shape[1]

    def most_agents(self, role: str) -> int:
        """Return how many agents of a role can take part in one episode, arrivals included."""
        own = self._roles[self._role(role)].role
        return own.count + own.max_arrivals

    def observation_space(self, role: str) -> spaces.Dict:
        """Return the observation space of one agent of a role. It includes "action_mask"."""
        return self._engine.observations[self._role(role)].space()

    def action_space(self, role: str) -> spaces.Space[Any]:
        """Return the action space of one agent of a role, which is `Discrete` or `MultiDiscrete`."""
        return self._engine.actions[self._role(role)].space()

    def fields(self, role: str) -> list[Field]:
        """Return a `Field` for each part of a role's "flat" observation."""
        return list(self._engine.observations[self._role(role)].fields)

    def map_channels(self, role: str) -> list[str]:
        """Return the name of each channel of a role's "map" observation."""
        return list(self._engine.observations[self._role(role)].channels)

    def action_names(self, role: str) -> list[str]:
        """Return the name of each entry of a role's action mask."""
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
            "torn": self._interrupted,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Batch.__init__(self, *state["arguments"], **state["options"])
        with self._backend.on_host(write=True):
            self._world.storage.restore(state["saved"])
        self._started, self._interrupted = state["started"], state.get("torn")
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
        step, self._interrupted = self._engine.step, worlds
        step(worlds)
        self._interrupted = None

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
