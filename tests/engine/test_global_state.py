"""`state()` holds all that affects the future, and its first indices keep their meaning."""

import numpy as np
import pytest

import econ_envs
from stage import GTB, SCENARIOS, play

LUCK = {"clock.seed", "clock.stream", "clock.episode", "clock.episode_key", "clock.step_key"}


def under_way(scenario, steps=30, n_worlds=2, **settings):
    batch = econ_envs.make_batch(scenario, n_worlds, seed=0, observation="compact", **settings)
    batch.reset()
    play(batch, min(steps, batch.max_cycles - 1))
    return batch


def parts(batch):
    state = batch.state()
    return {field.name: state[:, field.slice] for field in batch.state_fields()}


def test_the_planners_vector_the_agents_and_the_map_come_first():
    batch = under_way(GTB)
    saved, first = batch.snapshot(), [batch.observe()["planner"]["flat"]]
    for name in ("active", "skill", "labor", "coin", "coin_escrow", "goods", "goods_escrow"):
        first.append(saved[f"agents.{name}"])
    first += [saved[f"Grid.{name}"] for name in ("position", "kind", "amount", "ids")]
    expected = np.concatenate([part.reshape(2, -1) for part in first], axis=1, dtype=np.float32)
    np.testing.assert_array_equal(batch.state()[:, : expected.shape[1]], expected)
    assert batch.state().shape == (2, batch.state_size) and not LUCK & parts(batch).keys()


def test_a_parameter_of_zero_differs_from_one_that_is_not_set():
    batch = under_way(GTB)
    batch.set(worlds=[1], tax_cap=0)
    found = parts(batch)
    assert found["PeriodicBracketTax.given_cap"].tolist() == [[0], [0]]
    assert found["PeriodicBracketTax.given_cap.is_set"].tolist() == [[0], [1]]


@pytest.mark.parametrize(
    ("scenario", "settings"), [*((name, {}) for name in SCENARIOS), (GTB, {"tax": "saez", "government": {}})]
)
def test_what_changes_the_future_changes_the_state(scenario, settings):
    """Each array is changed in turn. Where the state does not show it, the future must be the same."""
    batch = under_way(scenario, **settings)
    saved, state, actions = batch.snapshot(), batch.state(), []

    def future():
        seen = []
        for step in range(min(110, batch.max_cycles - batch.world().time)):
            if step == len(actions):
                actions.append(batch.sample_actions())
            observed, rewards, _ = batch.step(actions[step])
            seen += [array.tobytes() for role in observed.values() for array in role.values()]
            seen += [array.tobytes() for array in rewards.values()]
        return seen

    expected, hidden = future(), []
    for name in saved.keys() - LUCK - {"settings", "Grid.sources", "Grid.n_sources"}:  # the map gives those
        changed = ~saved[name] if saved[name].dtype == bool else np.nan_to_num(saved[name]) + 1
        if name not in {field.name for field in batch.state_fields()}:
            batch.restore(saved | {name: changed})
            if np.array_equal(batch.state(), state):
                hidden.append(name)
                assert future() == expected, name
    assert "Turnover.departures" in hidden


class Savings(econ_envs.Component):
    def setup(self, world):
        self.balance = world.array(2, fill=[3, np.inf])
        self.deposits = world.array(fill=7, in_state=False)

    def global_state(self):
        return {"doubled": 2 * self.deposits}


def test_a_users_arrays_are_in_the_state():
    batch = under_way("one_step_economy_v0", extra_components=[f"{__name__}:Savings"])
    found = {name: values[0].tolist() for name, values in parts(batch).items() if "Savings" in name}
    assert found == {"Savings.balance": [3, np.float32(1e30)], "Savings.doubled": [14]}
