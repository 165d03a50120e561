"""Best responses, regrets and equilibria of one round of the labour market. The engine plays every case."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from econ_envs.components._firms import ROUND
from econ_envs.core.arguments import numbers_within
from econ_envs.core.batch import Batch
from econ_envs.scenarios._labor_market import LaborMarket
from econ_envs.scenarios.registry import scenario_settings

AGENTS_AT_ONCE = 4096  # in the batch that plays the cases
ACTIONS_AT_ONCE = 2**18  # in the arrays of workers' switches, for each choice
TIE = 1e-9  # a gain below this share of the largest utility is none


class Solver:
    """Exact best responses, regrets and equilibria for the first round of the labour market.

    The minimum wage and the tax are the fixed ones in the settings. Whatever is left to the planner keeps its
    initial value, which is no minimum wage and the lowest tax rates.

    In all methods, `wages` has the shape (..., firms), with 0 for a closed firm. `jobs` has the shape
    (..., workers), with 0 for home and otherwise the firm's number plus 1. Leading axes broadcast. Methods
    raise `ValueError` for a wrong shape, a choice that is not legal, or best responses that do not converge.

    Args:
        settings: The economy, such as `batch.settings`. None is the default one.
        **changes: Settings to change.

    Raises:
        ValueError: If the settings have `extra_components`, the Saez tax or a `utility.warmup`.
        TypeError: If the settings are of another scenario, or of a subclass with other rules.
    """

    def __init__(self, settings: LaborMarket | None = None, /, **changes: Any) -> None:
        given = scenario_settings(LaborMarket if settings is None else settings, **changes)
        if not isinstance(given, LaborMarket) or type(given).economy is not LaborMarket.economy:
            raise TypeError(
                f"the solver knows the labour market's rules, not those of {type(given).__name__}"
            )
        if given.extra_components:
            raise ValueError(f"the solver does not know the rules of {given.extra_components[0]}")
        if given.tax and given.tax.model == "saez":
            raise ValueError("the Saez tax starts with random rates: give fixed ones, as in tax=[0.1, 0.5]")
        if given.utility.warmup:
            raise ValueError("the solver needs the full cost of labour, so no utility.warmup")
        self._workers, self._firms, self._wages = given.n_workers, given.n_firms, given.firms._wages()
        plain = given.with_changes(max_cycles=ROUND, observation="compact", multi_action=False)
        self._batch = Batch(plain, max(1, AGENTS_AT_ONCE // (self._workers + self._firms)), seed=0)
        self._batch.reset()
        self._legal = np.flatnonzero(self._batch.step({})[0]["firm"]["action_mask"][0, 0])  # firms' actions

    def best_response(self, wages: ArrayLike) -> np.ndarray:
        """Return the workers' equilibrium jobs at `wages`, of shape (..., workers).

        No worker gains by deviating alone, and one who gains nothing by working stays at home. If the rebate
        allows several equilibria, it is the one that workers reach from home.
        """
        shape, _, jobs = self._cases(wages, None)
        return jobs.reshape(*shape, self._workers)

    def regret(self, wages: ArrayLike, jobs: ArrayLike | None = None) -> dict[str, np.ndarray]:
        """Return the utility that each agent gains by its best unilateral deviation.

        A worker takes the wages and the others' `jobs` as given, which by default are the best responses. A
        firm takes its rival's wage as given, and anticipates the workers' best responses to every wage.

        Returns:
            A dict with "worker" of shape (..., workers), and "firm" of shape (..., firms).
        """
        shape, offers, chosen = self._cases(wages, jobs)
        regrets = {"worker": self._gains(offers, chosen).max(axis=2), "firm": self._firm_regret(offers)}
        return {role: values.reshape(*shape, values.shape[1]) for role, values in regrets.items()}

    def equilibria(self) -> np.ndarray:
        """Return all pure-strategy equilibria in wages, lowest first, as (equilibria, firms).

        There may be several, or none.
        """
        offers = np.array(list(product(self._legal, repeat=self._firms)))
        table = self._firm_utilities(offers).T.reshape(self._firms, *[len(self._legal)] * self._firms)
        regrets = np.array([own.max(axis=firm, keepdims=True) - own for firm, own in enumerate(table)])
        return self._wages[offers[(regrets <= TIE * np.abs(table).max()).all(axis=0).ravel()]]

    def metrics(self, wages: ArrayLike, jobs: ArrayLike | None = None) -> dict[str, Any]:
        """Return the metrics of one round, as a dict of arrays of shape (...).

        `jobs` are by default the best responses.
        """
        shape, offers, chosen = self._cases(wages, jobs)
        metrics = self._play(offers, chosen, Batch.metrics)
        return {name: values.reshape(shape)[()] for name, values in metrics.items()}

    def _cases(
        self, wages: ArrayLike, jobs: ArrayLike | None
    ) -> tuple[tuple[int, ...], np.ndarray, np.ndarray]:
        """Their shape, and the firms' and the workers' actions with a row for each."""
        offers = self._legal[_places("wages", wages, self._wages[self._legal], self._firms)]
        chosen = None if jobs is None else _places("jobs", jobs, np.arange(self._firms + 1), self._workers)
        shape = np.broadcast_shapes(offers.shape[:-1], () if chosen is None else chosen.shape[:-1])
        offers = _rows(offers, shape)
        return shape, offers, self._respond(offers) if chosen is None else _rows(chosen, shape)

    def _respond(self, offers: np.ndarray) -> np.ndarray:
        """All leave home at once. The rebate can link their choices, so they then switch one at a time."""
        jobs = self._gains(offers, np.zeros((len(offers), self._workers), int)).argmax(axis=2)
        unsettled = np.arange(len(offers))
        for _ in range(10 * self._workers):
            gains = self._gains(offers[unsettled], jobs[unsettled]).reshape(len(unsettled), -1)
            unsettled, best = unsettled[gains.any(axis=1)], gains.argmax(axis=1)[gains.any(axis=1)]
            if not len(unsettled):
                return jobs
            worker, job = np.divmod(best, self._firms + 1)
            jobs[unsettled, worker] = job
        raise ValueError(
            f"at the wages {self._wages[offers[unsettled[0]]].tolist()}, workers keep switching: "
            "they may have no equilibrium"
        )

    def _gains(self, offers: np.ndarray, jobs: np.ndarray) -> np.ndarray:
        """What each worker gains by switching alone to each job: (cases, workers, jobs)."""
        choices, utilities = np.arange(self._firms + 1), []
        each, at_once = self._workers * len(choices), 1 + ACTIONS_AT_ONCE // self._workers**2
        for first in range(0, len(jobs), at_once):
            cases = slice(first, first + at_once)
            played = self._utilities(offers[cases].repeat(each, axis=0), _switches(jobs[cases], choices))
            utilities.append(_own(played[:, self._batch.slots["worker"]], len(choices)))
        return _over(np.concatenate(utilities), jobs)

    def _firm_regret(self, offers: np.ndarray) -> np.ndarray:
        distinct, places = np.unique(_switches(offers, self._legal), axis=0, return_inverse=True)
        own = _own(self._firm_utilities(distinct)[places.ravel()], len(self._legal))
        return _over(own, np.searchsorted(self._legal, offers)).max(axis=2)

    def _firm_utilities(self, offers: np.ndarray) -> np.ndarray:
        return self._utilities(offers, self._respond(offers))[:, self._batch.slots["firm"]]

    def _utilities(self, offers: np.ndarray, jobs: np.ndarray) -> np.ndarray:
        return self._play(offers, jobs, lambda batch: {"utility": batch._world.agents.utility.copy()})[
            "utility"
        ]

    def _play(
        self, offers: np.ndarray, jobs: np.ndarray, read: Callable[[Batch], Mapping[str, np.ndarray]]
    ) -> dict[str, np.ndarray]:
        batch, parts = self._batch, []
        for first in range(0, len(offers), batch.n_worlds):
            rows = np.arange(first, first + batch.n_worlds).clip(max=len(offers) - 1)
            batch.reset()
            for actions in {}, {"firm": offers[rows]}, {"worker": jobs[rows]}:
                batch.step(actions)
            parts.append(read(batch))
        return {name: np.concatenate([part[name] for part in parts])[: len(offers)] for name in parts[0]}


def _places(name: str, given: ArrayLike, choices: np.ndarray, agents: int) -> np.ndarray:
    """Where each value is among the choices."""
    values = numbers_within(name, given, 0, np.inf)
    if values.shape[-1:] != (agents,) or not values.size:
        raise ValueError(
            f"{name} must have the shape (..., {agents}) and not be empty, unlike {values.shape}"
        )
    places = np.abs(values[..., None] - choices).argmin(axis=-1)
    if (wrong := ~np.isclose(values, choices[places], rtol=1e-6, atol=0)).any():
        raise ValueError(
            f"{name} has {values[wrong][0]:g}, which is not a legal choice: "
            f"the nearest is {choices[places][wrong][0]:g}"
        )
    return places


def _rows(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.broadcast_to(values, (*shape, values.shape[-1])).reshape(-1, values.shape[-1])


def _switches(actions: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Each case with each agent's action replaced by each choice: (cases * agents * choices, agents)."""
    agents = actions.shape[1]
    is_switching = np.eye(agents, dtype=bool)[:, None]
    return np.where(is_switching, choices[:, None], actions[:, None, None]).reshape(-1, agents)


def _own(utilities: np.ndarray, choices: int) -> np.ndarray:
    """From everyone's utilities in `_switches` to those of the one who switches: (cases, agents, choices)."""
    agents = utilities.shape[1]
    return np.einsum("caka->cak", utilities.reshape(-1, agents, choices, agents)).copy()


def _over(utilities: np.ndarray, played: np.ndarray) -> np.ndarray:
    """The utility of each choice, on the last axis, over that of the one played. Ties are exactly 0."""
    gains = utilities - np.take_along_axis(utilities, played[..., None], axis=-1)
    return np.where(gains > TIE * np.abs(utilities).max(axis=(1, 2), keepdims=True), gains, 0)
