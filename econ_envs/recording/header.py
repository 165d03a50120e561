"""What does not change in an episode, and gives its arrays their meaning."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from econ_envs.components.auction import TRADE_COLUMNS

TRADE = ("step", *TRADE_COLUMNS)
ASSESSMENT = ("step", "slot", "income", "marginal_rate", "tax_paid", "transfer")
Shape = tuple[int | None, ...]  # None is any length


class Entity(BaseModel):
    """A good's source or a landmark."""

    name: str
    access: Literal["source", "public", "blocking", "private"]
    symbol: str | None
    color: str | None


class Stretch(BaseModel):
    """A field of the observation vector."""

    name: str
    start: int
    stop: int
    meaning: str


class Part(BaseModel):
    """A role: where its agents lie, what they can do and what they see."""

    name: str
    first_slot: int
    slots: int
    actions: list[str]
    heads: list[int]
    """Where each head's choices start in `actions`."""
    fields: list[Stretch]
    channels: list[str]


class Header(BaseModel):
    """The description of a recording, which names the axes of its arrays."""

    scenario: str
    settings: dict[str, Any]
    luck: str
    """The episode's random key, which is equal for episodes with the same random draws."""
    max_cycles: int
    roles: list[Part] = Field(min_length=1)
    """The mobile roles, then the planner if there is one."""
    slots: int
    """The number of mobile slots. The planners' come after them."""
    goods: list[str]
    entities: list[Entity]
    map_shape: tuple[int, int] | None
    radius: int | None
    """The radius of a mobile agent's view, or None if it sees the whole map."""
    market: list[str]
    """The goods in the order book."""
    cutoffs: list[float]
    """The tax brackets' lower ends."""
    metrics: list[str]
    agent_metrics: list[str]
    has_observations: bool
    accounts: dict[str, str] = {}
    """The kind of each account of the array "ledger", which only a batch with `ledger=True` gives."""
    featured_metrics: list[str] = []
    regions: int = Field(default=0, ge=0)
    """With regions, "reward" has a column for each one's planner, and "tax_rates" a schedule for each."""

    def role_at(self, slot: int) -> Part:
        return next(role for role in self.roles if slot < role.first_slot + role.slots)

    def shapes(self, moments: int) -> dict[str, Shape]:
        """The arrays of a recording with this header."""
        slots = self.slots
        each: dict[str, Shape] = {
            "step": (),
            "serial": (slots,),
            "reward": (slots + max(1, self.regions),),
            "coin": (slots,),
            "goods": (slots, len(self.goods)),
            "goods_escrow": (slots, len(self.goods)),
            "agent_metrics": (slots, len(self.agent_metrics)),
            "metrics": (len(self.metrics),),
        }
        if self.map_shape:
            each |= dict.fromkeys(("kind", "amount", "owner"), self.map_shape) | {"position": (slots, 2)}
        if self.accounts:
            each["ledger"] = (slots, len(self.accounts))
        if self.market:
            each["book"] = (len(self.market), 2, None)
        if self.cutoffs:
            each["tax_rates"] = (*[self.regions] * bool(self.regions), len(self.cutoffs))
        for role in self.roles:
            each[f"actions.{role.name}"] = (role.slots, len(role.heads))
            if self.has_observations:
                each[f"flat.{role.name}"] = (role.slots, max(field.stop for field in role.fields))
                each[f"action_mask.{role.name}"] = (role.slots, len(role.actions))
            if self.has_observations and role.channels:
                each[f"map.{role.name}"] = (role.slots, len(role.channels), None, None)
                each[f"idx_map.{role.name}"] = (role.slots, 2, None, None)
        events: dict[str, Shape] = {"trades": (None, len(TRADE)), "tax_days": (None, len(ASSESSMENT))}
        return {name: (moments, *shape) for name, shape in each.items()} | events
