"""The engine on a GPU: it says which arrays must cross to the host, and waits only once in a step."""

from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np

from econ_envs.compiler.cuda import Cuda
from econ_envs.compiler.fingerprint import is_foreign
from econ_envs.compiler.kernels import VETOED
from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import State
from econ_envs.core.engine import Engine, Program


class GpuEngine(Engine):
    backend: Cuda
    _vetoed = False

    def _attach(self) -> None:
        """Order the arrays so that each transfer is of the first so many."""
        world, storage = self.world, self.world.storage
        seen = [array for role in self.observations.values() for array in role.arrays.values()]
        seen += [world.mobile.flat, world.mobile.mask, world.planner.flat, world.planner.mask]
        observed = [array for array in storage.buffers if any(np.may_share_memory(array, s) for s in seen)]
        state = [stored for stored in storage.state if stored.array is not world.clock.done]
        kept = [world.clock.done, *(stored.array for stored in state if stored.keep != "episode")]
        kept += [array for array in storage.buffers if not any(array is other for other in observed)]
        refilled = [stored.array for stored in state if stored.keep == "episode"]
        self._kept, self._unobserved = len(kept), len(kept) + len(refilled)

        # Each thread reads other cells of its map, so a world's cells are best kept together.
        maps = [world.grid.kind, world.grid.amount, world.grid.ids] if world.economy.map_shape else []
        self.backend.attach([*kept, *refilled, *observed], storage.constants, world.components, maps)

    def on_host(self, *hooks: str, edited: int | None = None) -> AbstractContextManager[None]:
        worlds = None if edited is None else np.array([edited])
        return self.backend.on_host(write=edited is not None, count=self._used_by(*hooks), worlds=worlds)

    def clear(self, worlds: np.ndarray, seed: int | None, streams: np.ndarray | None) -> None:
        count = self._used_by("reset")
        self.backend.read(self._kept if count == self._unobserved else count, worlds)
        try:
            super().clear(worlds, seed, streams)
        finally:
            self.backend.write(count, worlds)

    def _used_by(self, *hooks: str) -> int:
        """How many arrays these NumPy hooks may use. Only a user's may look at observations."""
        is_users = any(is_foreign(type(hook.__self__)) for hook in self.hooks(*hooks))
        return len(self.world.storage.arrays()) if is_users else self._unobserved

    @cached_property
    def sample(self) -> Program:
        return self.backend.program([actions.sample for actions in self.actions.values()]).queue

    def begin_step(self, finished: int | np.integer) -> None:
        """`step` does it all, without waiting for the check."""

    @cached_property
    def step(self) -> Program:
        backend, takers = self.backend, self.actions.values()
        flags = np.broadcast_to(backend.flags, (backend.n_worlds, backend.flags.size))
        vetoes = [_Veto(actions.outside, flags).cast for actions in takers]
        check = backend.program([*(actions.check for actions in takers), *vetoes])
        idle = backend.program([self.rewards.idle])
        step: Any = self.program(self.step_stages())

        def run(selected: np.ndarray) -> None:
            try:
                check.queue(self.everywhere)
                if not selected.all():
                    idle.queue(~selected)
                step.queue(selected)
            finally:
                self._vetoed = backend.wait(step.rules)[VETOED]

        return run

    def end_step(self) -> np.ndarray:
        if self._vetoed:
            self.require_valid_actions()
        return super().end_step()


class _Veto(State):
    """An action outside its space, in any world, stops the step in all."""

    def __init__(self, outside: np.ndarray, flags: np.ndarray) -> None:
        self.outside, self.flags = outside, flags

    @rule
    def cast(self) -> None:
        if self.outside:
            self.flags[VETOED] = True
