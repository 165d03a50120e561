"""The colours and shapes of frames and pages. Kinds of thing differ in shape as well as in colour."""

from dataclasses import dataclass

from PIL import ImageColor

from econ_envs.recording.header import Entity, Header

PAPER, LAND, INK, MUTED, BAR = "#ffffff", "#f4f0e6", "#222222", "#666666", "#0072b2"
# Okabe and Ito's colours, which stay apart under colour blindness, with wine for the green of wood.
AGENT_COLORS = ("#0072b2", "#e69f00", "#cc79a7", "#d55e00", "#56b4e9", "#882255", "#222222", "#f0e442")
_ENTITY_COLORS = ("#661100", "#999933", "#44aa99", "#aa4499", "#332288", "#ddcc77")

Polygon = tuple[int, ...]
"""x, y, x, y and so on, in hundredths of a cell."""


def _box(left: int, top: int, right: int, bottom: int) -> Polygon:
    return left, top, right, top, right, bottom, left, bottom


def _wave(x: int, y: int) -> Polygon:
    zigzag = [(x + 10 * k, y - 8 * (k % 2)) for k in range(5)]
    return tuple(value for point in [*zigzag, *((x, y + 6) for x, y in zigzag[::-1])] for value in point)


_TILE = _box(0, 0, 100, 100)
_HOUSE = (18, 88, 18, 48, 6, 48, 50, 8, 94, 48, 82, 48, 82, 88)
_KNOWN_GOODS = {
    "Wood": (50, 6, 88, 74, 58, 74, 58, 92, 42, 92, 42, 74, 12, 74),
    "Stone": (10, 62, 26, 26, 58, 16, 84, 36, 90, 68, 72, 84, 24, 84),
}
_OTHER_GOODS = (
    (50, 8, 92, 50, 50, 92, 8, 50),
    _box(18, 18, 82, 82),
    (36, 10, 64, 10, 64, 36, 90, 36, 90, 64, 64, 64, 64, 90, 36, 90, 36, 64, 10, 64, 10, 36, 36, 36),
    (12, 14, 88, 14, 50, 90),
    (16, 12, 84, 12, 58, 50, 84, 88, 16, 88, 42, 50),
)
_KNOWN_MARKS: dict[str, tuple[Polygon, ...]] = {
    "Water": (_wave(14, 32), _wave(46, 70)),
    "Rough": (_box(20, 22, 28, 30), _box(66, 40, 74, 48), _box(36, 70, 44, 78)),
    "Bridge": tuple(_box(x, 0, x + 6, 100) for x in (14, 47, 80)),
    "Road": (_box(26, 46, 74, 54),),
}
_OTHER_MARKS = (
    ((10, 82, 82, 10, 90, 18, 18, 90),),
    (_box(45, 20, 55, 80), _box(20, 45, 80, 55)),
    (_box(34, 34, 66, 66),),
    ((10, 18, 18, 10, 90, 82, 82, 90),),
)


@dataclass(frozen=True)
class Look:
    """An outline in a colour, with darker marks on it."""

    color: str
    outline: Polygon
    marks: tuple[Polygon, ...] = ()


def looks(header: Header) -> list[Look]:
    """One for each entity."""
    found, goods, tiles = [], 0, 0
    for number, entity in enumerate(header.entities):
        color = _color(entity, number)
        if entity.access == "source":
            found.append(Look(color, _KNOWN_GOODS.get(entity.name, _OTHER_GOODS[goods % len(_OTHER_GOODS)])))
            goods += entity.name not in _KNOWN_GOODS
        elif entity.name == "House":
            found.append(Look(color, _HOUSE))
        else:
            marks = _KNOWN_MARKS.get(entity.name, _OTHER_MARKS[tiles % len(_OTHER_MARKS)])
            found.append(Look(color, _box(14, 14, 86, 86) if entity.access == "private" else _TILE, marks))
            tiles += entity.name not in _KNOWN_MARKS
    return found


def agent_styles(header: Header) -> list[tuple[str, str]]:
    """For each slot: a colour, and what goes before the agent's number. Several roles have one style each."""
    roles = [role for role in header.roles if role.first_slot < header.slots]
    if len(roles) == 1:
        return [(AGENT_COLORS[slot % len(AGENT_COLORS)], "") for slot in range(header.slots)]
    return [
        (AGENT_COLORS[number % len(AGENT_COLORS)], role.name[0])
        for number, role in enumerate(roles)
        for _ in range(role.slots)
    ]


def ink_on(color: str) -> str:
    """Black or white, whichever is easier to read."""
    return "#000000" if ImageColor.getcolor(color, "L") > 115 else PAPER  # type: ignore[operator]


def _percent(rate: float) -> str:
    """Such as "30%" or "12.5%"."""
    return f"{round(100 * rate, 2):zg}%"


def _color(entity: Entity, number: int) -> str:
    if entity.access == "private":  # the legend's: on the map it is the owner's
        return MUTED
    try:
        rgb = ImageColor.getrgb(entity.color or _ENTITY_COLORS[number % len(_ENTITY_COLORS)])
    except ValueError:
        raise ValueError(
            f"the color of {entity.name} should be like '#0072b2', not {entity.color!r}"
        ) from None
    return "#" + bytes(rgb[:3]).hex()
