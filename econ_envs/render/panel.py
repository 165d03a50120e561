"""The side of a frame: the economy's metrics, the agents, the tax schedule and the legend."""

import math

from econ_envs.render import sprites
from econ_envs.render.scene import Scene
from econ_envs.render.sheet import Sheet
from econ_envs.render.style import BAR, INK, MUTED, _percent

WIDTH, LINE, ICON = 280, 17, 15
TAX_HEIGHT, MAX_LABELLED_BRACKETS, MAX_LEGEND = 86, 9, 16
_MOST_SCHEDULES = 3
RULE = "#cccccc"


def draw_panel(sheet: Sheet, scene: Scene, left: int, top: int, bottom: int) -> None:
    """Nothing moves between steps, because the table keeps a line for each slot."""
    sheet.write(left, top + 8, scene.title, size=16)
    sheet.write(left, top + 28, ", ".join(scene.summary), color=MUTED, room=WIDTH)
    top += 48
    legend = _legend_entries(scene)
    schedules = min(len(scene._schedules), _MOST_SCHEDULES)
    below = TAX_HEIGHT * schedules + LINE * math.ceil(len(legend) / 2) + LINE
    lines = min(scene.slots, (bottom - top - below) // LINE - 1)
    _draw_agents(sheet, scene, left, top, lines)
    top += (lines + 1) * LINE + 12
    for region in range(schedules):
        _draw_tax(sheet, scene, left, top, region)
        top += TAX_HEIGHT
    for place, (kind, label, hollow) in enumerate(legend):
        x, y = left + place % 2 * WIDTH / 2, top + place // 2 * LINE
        if kind is not None:
            sheet.stamp(sprites.thing(scene.looks[kind], ICON * sheet.scale, hollow=hollow), x, y)
        sheet.write(x + ICON + 5, y + ICON / 2, label, size=12, room=WIDTH / 2 - ICON - 6)


def _draw_agents(sheet: Sheet, scene: Scene, left: int, top: int, lines: int) -> None:
    def write_columns(y: float, *columns: str, color: str = INK) -> None:
        for place, column in enumerate(columns):
            sheet.write(left + WIDTH - 54 * (2 - place), y, column, "rm", color=color)

    write_columns(top + 6, "coin", "labour", "utility", color=MUTED)
    sheet.fill(left, top + LINE - 2, WIDTH, 0.5, RULE)
    figures = list(scene.figures.values())
    listed = figures if len(figures) <= lines else figures[: lines - 1]
    for line, figure in enumerate(listed, 1):
        y = top + line * LINE + 1
        if scene.shape:
            sheet.stamp(sprites.marker(figure.color, figure.label, ICON * sheet.scale), left, y)
        sheet.write(left + (ICON + 5) * bool(scene.shape), y + ICON / 2, figure.name, room=104)
        write_columns(y + ICON / 2, *map(_short, (figure.coin, figure.labor, figure.utility)))
    if len(listed) < len(figures):
        sheet.write(
            left, top + lines * LINE + ICON / 2, f"and {len(figures) - len(listed):,} more", color=MUTED
        )


def _draw_tax(sheet: Sheet, scene: Scene, left: int, top: int, region: int) -> None:
    rates, tallest = scene._schedules[region], 32
    title = f"tax in region {region}, on" if scene._residents else "marginal tax rate, by income in a period"
    sheet.write(left, top + 6, title, size=12, color=MUTED)
    residents = scene._residents[region] if scene._residents else []
    for place, figure in enumerate(residents):
        x = left + 108 + place * min(ICON + 2, (WIDTH - 108 - ICON) / len(residents))
        sheet.stamp(sprites.marker(figure.color, figure.label, ICON * sheet.scale), x, top - 2)
    low, each = min(0, *rates), WIDTH / len(rates)
    unit = tallest / (1 - low)
    axis, percents = top + 28 + unit, [_percent(rate) for rate in rates]
    size = 11 if max(map(len, percents)) <= 4 else 9
    for bracket, (cutoff, rate) in enumerate(zip(scene.cutoffs, rates, strict=True)):
        x, peak = left + bracket * each, axis - max(0, rate) * unit
        sheet.fill(x, peak, each * 0.94, abs(rate) * unit, BAR)
        if len(rates) <= MAX_LABELLED_BRACKETS or bracket % math.ceil(len(rates) / 5) == 0:
            sheet.write(x + each * 0.47, peak - 7, percents[bracket], "mm", size=size)
            label = f"{cutoff:.3g}" if cutoff < 100 else _short(cutoff)
            sheet.write(x + each * 0.47, top + tallest + 37, f"{label}+", "mm", size=11, color=MUTED)
    sheet.fill(left, axis, WIDTH, 0.5, MUTED)


def _legend_entries(scene: Scene) -> list[tuple[int | None, str, bool]]:
    """The entity's number, the label, and whether it is drawn hollow."""
    entries: list[tuple[int | None, str, bool]] = []
    for kind, entity in enumerate(scene.entities if scene.shape else ()):
        entries.append((kind, entity.name + ", by owner" * (entity.access == "private"), False))
        if entity.access == "source":
            entries.append((kind, f"{entity.name}, taken", True))
    if len(entries) > MAX_LEGEND:
        entries = [entry for entry in entries if not entry[2]]
    if len(entries) > MAX_LEGEND:
        entries[MAX_LEGEND - 1 :] = [(None, f"and {len(entries) - MAX_LEGEND + 1} more", False)]
    return entries


def _short(value: float) -> str:
    return f"{value:z,.0f}" if abs(value) < 1e5 else f"{value:.1e}".replace("e+0", "e").replace("e+", "e")
