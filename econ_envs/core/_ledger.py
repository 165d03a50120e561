"""The ledger: every agent's flows of coin by account, and the government's.

No rule has to keep books. After each hook that may move coin, a `Bookkeeper` compares every agent's wealth
with what it last saw, and books the difference. With the ledger off, none of this is in the step.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from econ_envs.compiler.fingerprint import is_foreign
from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import State
from econ_envs.core.settings import unknown

if TYPE_CHECKING:
    from econ_envs.core.component import Component
    from econ_envs.core.world import World

Kind = Literal["income", "tax", "transfer", "other", "spending", "investment"]
_PUBLIC = ("tax", "transfer")  # between agents and the government
_GOVERNMENTS_OWN = ("spending", "investment")
_STANDING: dict[str, Kind] = {
    "earnings": "income",
    "transfers": "transfer",
    "arrivals": "other",
    "departures": "other",
    "edits": "other",
    "other_spending": "investment",
}
EARNINGS, TRANSFERS, ARRIVALS, DEPARTURES, EDITS, OTHER_SPENDING = range(len(_STANDING))
_NOISE = 1e-13  # of a difference, relative to the amounts that it is taken from


class Account(State):
    """An account of the ledger, from `World.account`. It moves coin whether the ledger is on or off."""

    def __init__(self, world: "World", pending: np.ndarray, booked: np.ndarray, kind: Kind) -> None:
        self.agents, self.pending, self.is_income = world.agents, pending, kind == "income"
        self.is_kept, self._booked_production = world.scenario.ledger, booked

    @rule
    def pay(self, agent: int, amount: float) -> None:
        """Give coin to the agent in a slot, or take it with a negative amount, and book it to this account.

        Only payments from an "income" account are taxable. The treasury is not changed. In NumPy code,
        `pay(..., amounts)` pays every slot of every world.
        """
        if self.is_income:
            self.agents.coin[agent] += amount
        else:
            self.agents.transfer(agent, amount)
        if self.is_kept:
            self.pending[agent] += amount

    @rule
    def earn(self, agent: int, amount: float) -> None:
        """Pay for work, which is `pay` with the amount also counted in `agents.production`."""
        self.pay(agent, amount)
        self.agents.production[agent] += amount
        if self.is_kept:
            self._booked_production[agent] += amount


class Accounts:
    """The accounts that components declare, and the `Ledger` that holds them if it is on."""

    def __init__(self, world: "World", plan: "Accounts | None") -> None:
        self._world, self.kinds = world, dict(_STANDING)
        self._declared: list[str] = []  # by the component that is being set up
        self._bookkeepers: dict[str, Bookkeeper] = {}
        self.ledger = Ledger(world, list(plan.kinds.values())) if plan and world.scenario.ledger else None

    def declare(self, name: str, kind: Kind) -> Account:
        if kind not in get_args(Kind):
            raise ValueError(unknown("kind of account", kind, get_args(Kind)))
        if self.kinds.setdefault(name, kind) != kind:
            raise ValueError(f"the account {name!r} is of the kind {self.kinds[name]!r} already")
        self._declared.append(name)
        pending = self.ledger.pending[:, self._index(name)] if self.ledger else self._world.buffer(1)[:, :0]
        return Account(self._world, pending, self.ledger.production if self.ledger else pending, kind)

    def govern(self, treasuries: np.ndarray) -> None:
        """Follow the regions' treasuries too."""
        if self.ledger:
            vars(self.ledger)["regional"] = treasuries

    def assign(self, component: "Component", name: str) -> None:
        """After a component's `setup`: settle where the coin goes that it moves without saying."""
        transfers, region = TRANSFERS, self._world.region
        if is_foreign(type(component)) and not self._declared and self._world.scenario.ledger:
            self.declare(name, "income")
            self.declare(f"{name}_transfers", "transfer")
            transfers = self._index(f"{name}_transfers")
        own, self._declared = self._declared, []
        if self.ledger and (own or region is not None):
            agents = [self._index(each) for each in own if self.kinds[each] not in _GOVERNMENTS_OWN]
            government = [self._index(each) for each in own if self.kinds[each] in _GOVERNMENTS_OWN]
            accounts = EARNINGS, transfers, [*agents, EARNINGS][0], [*government, OTHER_SPENDING][0]
            self._bookkeepers[component.name] = Bookkeeper(
                self.ledger, *accounts, government=0 if region is None else 1 + region
            )

    def edits(self) -> Any:
        """The stage that books what was done to a world between steps."""
        assert self.ledger
        return Bookkeeper(self.ledger, EDITS, EDITS, EDITS, EDITS).book

    def booking(self, stages: Sequence[Any]) -> Iterator[Any]:
        """The stages of a step, with the bookkeeping between them."""
        if not self.ledger:
            yield from stages
            return
        general = Bookkeeper(self.ledger, EARNINGS, TRANSFERS, EARNINGS, OTHER_SPENDING).book
        yield self.edits()
        for stage in stages:
            owner, hook = stage.__self__, stage.__name__
            own = self._bookkeepers.get(getattr(owner, "name", ""))
            if own and (hook == "step" or (is_foreign(type(owner)) and hook != "observe")):
                yield from (general, stage, own.book)
            else:
                yield stage
        yield general

    def of_agents(self, since_arrival: bool) -> dict[str, np.ndarray]:
        assert self.ledger
        flows = self.ledger.flows - since_arrival * self.ledger.opening
        kinds = enumerate(self.kinds.items())
        return {name: flows[:, k].copy() for k, (name, kind) in kinds if kind not in _GOVERNMENTS_OWN}

    def of_government(self, region: int | None) -> dict[str, np.ndarray]:
        assert self.ledger
        kinds, kept = enumerate(self.kinds.items()), (*_PUBLIC, *_GOVERNMENTS_OWN)
        budget = self.ledger.budget.sum(axis=1) if region is None else self.ledger.budget[:, 1 + region]
        return {name: budget[:, k].copy() for k, (name, kind) in kinds if kind in kept or k == EDITS}

    def _index(self, name: str) -> int:
        return list(self.kinds).index(name)


class Ledger(State):
    """Government 0 is that of the whole world, and any regions' follow."""

    name = "ledger"

    def __init__(self, world: "World", kinds: Sequence[Kind]) -> None:
        def array(*shape: int) -> Any:
            return world.array(shape, in_state=False)

        self.agents, slots = world.agents, world.agents.slots
        self.is_public = world.constant([kind in _PUBLIC for kind in kinds])
        self.is_income = world.constant([kind == "income" for kind in kinds])
        governments = 1 + world.economy.n_regions
        self.regional = world.buffer(1)[:, :0]  # the regions' treasuries
        self.flows, self.budget = array(len(kinds), slots), array(governments, len(kinds))
        self.opening = array(len(kinds), slots)  # a slot's flows when its agent arrived
        self.pending = array(len(kinds), slots)  # what `Account.pay` has moved since the last booking
        # As they were at the last booking.
        self.present, self.treasury = world.array(slots, bool, in_state=False), array(governments)
        self.wealth, self.production, self.transfers = array(slots), array(slots), array(slots)

    @rule
    def open(self) -> None:
        """An episode's flows count from the end of its reset."""
        for government in range(len(self.treasury)):
            self.treasury[government] = self.balance(government)
        for i in range(self.agents.slots):
            self.note(i)
            for account in range(len(self.pending)):
                self.pending[account, i] = 0.0

    @rule
    def balance(self, government: int) -> float:
        return self.regional[government - 1] if government else self.agents.treasury

    @rule
    def note(self, agent: int) -> None:
        agents = self.agents
        self.present[agent], self.wealth[agent] = agents.active[agent], agents.wealth(agent)
        self.production[agent], self.transfers[agent] = agents.production[agent], agents.transfers[agent]

    @rule
    def enter(self, government: int, account: int, agent: int, amount: float) -> float:
        """Returns what the government receives by it."""
        self.flows[account, agent] += amount
        received = -amount * self.agents.weight[agent] if self.is_public[account] else 0.0
        self.budget[government, account] += received
        return received


class Bookkeeper(State):
    """Books what was earned, what was transferred, other changes of wealth, and those of the treasury."""

    name = "ledger"

    def __init__(
        self, ledger: Ledger, earned: int, transferred: int, moved: int, spent: int, government: int = 0
    ) -> None:
        self.ledger, self.government = ledger, government
        self.earned, self.transferred, self.moved, self.spent = earned, transferred, moved, spent

    @rule
    def book(self) -> None:
        ledger, agents = self.ledger, self.ledger.agents
        received = size = 0.0
        for i in range(agents.slots):
            if agents.active[i] and ledger.present[i]:
                received += self._book_changes(i)
                size += agents.weight[i] * (abs(agents.wealth(i)) + abs(ledger.wealth[i]))
            elif agents.active[i]:
                for account in range(len(ledger.flows)):
                    ledger.opening[account, i] = ledger.flows[account, i]
                ledger.flows[ARRIVALS, i] += agents.wealth(i)
            elif ledger.present[i]:
                ledger.flows[DEPARTURES, i] -= ledger.wealth[i]
            ledger.note(i)
        for government in range(len(ledger.treasury)):
            balance = ledger.balance(government)
            rest = balance - ledger.treasury[government] - received * (government == self.government)
            noise = (size + abs(balance)) * agents.slots**0.5
            ledger.budget[government, self.spent] += _without_noise(rest, noise)
            ledger.treasury[government] = balance

    @rule
    def _book_changes(self, agent: int) -> float:
        ledger, agents, received = self.ledger, self.ledger.agents, 0.0
        earned = agents.production[agent] - ledger.production[agent]
        transferred = agents.transfers[agent] - ledger.transfers[agent]
        moved = agents.wealth(agent) - ledger.wealth[agent] - earned - transferred
        for account in range(len(ledger.pending)):
            paid, ledger.pending[account, agent] = ledger.pending[account, agent], 0.0
            if paid != 0:
                received += ledger.enter(self.government, account, agent, paid)
                moved -= paid if ledger.is_income[account] else 0.0
                transferred -= 0.0 if ledger.is_income[account] else paid
        size = abs(agents.wealth(agent)) + abs(ledger.wealth[agent])
        size += abs(agents.production[agent]) + abs(agents.transfers[agent])
        received += ledger.enter(self.government, self.earned, agent, earned)
        received += ledger.enter(self.government, self.transferred, agent, _without_noise(transferred, size))
        return received + ledger.enter(self.government, self.moved, agent, _without_noise(moved, size))


@rule
def _without_noise(difference: float, size: float) -> float:
    """So that an account through which nothing went is exactly 0."""
    return difference if abs(difference) > _NOISE * size else 0.0
