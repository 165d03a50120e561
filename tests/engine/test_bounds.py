"""The pass with NUMBA_BOUNDSCHECK=1 is only worth having if a bad index does raise."""

import numba
import pytest

import econ_envs


class Overrun(econ_envs.Component):
    def setup(self, world):
        self.cells = world.array(3)

    @econ_envs.rule
    def step(self):
        self.cells[self.clock.time] = 1


class Overrunning(econ_envs.Scenario):
    def economy(self):
        return econ_envs.Economy([econ_envs.Role("worker", 2)], [Overrun()])


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="needs NUMBA_BOUNDSCHECK=1")
def test_an_index_out_of_bounds_reaches_python():
    batch = econ_envs.make_batch(Overrunning)
    batch.reset()
    batch.step({})
    batch.step({})
    with pytest.raises(IndexError):
        batch.step({})
