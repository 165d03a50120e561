"""Worked cases and scripted episodes of the small gridworlds."""

import numpy as np

import econ_envs


class Case:
    """One world with its agents on given cells, stepped by the names of actions."""

    def __init__(self, scenario, rows, at, **settings):
        self.batch = econ_envs.make_batch(scenario, layout={"rows": rows}, observation="compact", **settings)
        self.batch.reset(seed=0)
        self.world, waiting = self.batch.world(), dict(at)
        for agent in at:  # out of the way first
            free = [tuple(cell) for cell in np.argwhere(self.world.open_cells(agent)).tolist()]
            self.world.move(agent, *next(cell for cell in free if cell not in waiting.values()))
        for agent, cell in at.items():
            self.world.move(agent, *cell)

    def step(self, planner=(), **named):
        actions = {}
        for agent, name in named.items():
            role, slot = self._place(agent)
            chosen = actions.setdefault(role, np.zeros((1, self.batch.n_slots(role)), int))
            chosen[0, slot] = self.batch.action_names(role).index(name)
        if planner:
            starts = np.cumsum([0, *self.batch.action_space("planner").nvec])
            actions["planner"] = np.zeros((1, 1, len(starts) - 1), int)
            for entry in map(self.batch.action_names("planner").index, planner):
                head = np.searchsorted(starts, entry, side="right") - 1
                actions["planner"][0, 0, head] = entry - starts[head]
        return self.batch.step(actions)[1]

    def wait(self, steps):
        for _ in range(steps):
            self.step()

    def allowed(self, agent):
        role, slot = self._place(agent)
        mask = self.batch.observe()[role]["action_mask"][0, slot]
        names = zip(self.batch.action_names(role), mask, strict=True)
        return {name for name, legal in names if legal and not name.endswith("nothing")}

    def sees(self, agent, name):
        role, slot = self._place(agent)
        field = next(field for field in self.batch.fields(role) if field.name == name)
        return self.batch.observe()[role]["flat"][0, slot, field.slice].tolist()

    def coin(self, *agents):
        return [self.world.holdings(agent)["Coin"] for agent in agents]

    def metric(self, name):
        return self.batch.metrics()[name][0]

    def _place(self, agent):
        role = agent.rpartition("_")[0]
        return role, 0 if role == "planner" else self.world.agents[agent] - self.batch.slots[role].start


def scripted_episode(scenario, seed, n_worlds=8, settings=None, **options):
    """The finished batch. A script never takes a masked action."""
    batch = econ_envs.make_batch(scenario, n_worlds, seed=seed, observation="compact", **settings or {})
    batch.reset()
    script = getattr(econ_envs, scenario).scripted(batch, **options)
    while not batch.done.all():
        batch.step(script())
    assert not batch.metrics()["masked_actions"].any()
    return batch


def scripted_means(scenario, seed, **options):
    metrics = scripted_episode(scenario, seed, **options).metrics()
    return {name: values.mean() for name, values in metrics.items()}


def random_steps(scenario, **settings):
    """A batch after each step of an episode of random legal actions."""
    batch = econ_envs.make_batch(scenario, 16, seed=0, observation="compact", **settings)
    batch.reset()
    while not batch.done.all():
        batch.step(batch.sample_actions())
        yield batch
