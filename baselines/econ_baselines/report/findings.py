"""What the figures show. The templates put it into words."""

from econ_baselines.report.figures import Figures
from econ_baselines.report.tables import UNTAXED, Row
from econ_baselines.study.estimates import sign


def leaders(figures: Figures) -> list[str]:
    return [name for name in figures.standings if figures.regimes[name]["rank"] == 1]


def rivals(figures: Figures, name: str) -> dict[int, list[str]]:
    """The other ranked regimes that this one is clearly ahead of (1), clearly behind (-1), or neither (0)."""
    found: dict[int, list[str]] = {1: [], 0: [], -1: []}
    for other in figures.standings:
        if other != name and figures.regimes[other]["rank"]:
            found[sign(figures.summary["differences"][name][other][figures.objective])].append(other)
    return found


def change(figures: Figures, name: str, measure: str) -> float | None:
    """From the free market, as a share of the size of its figure."""
    gap = figures.summary["differences"][name][UNTAXED][measure]["mean"]
    base = figures.regimes[UNTAXED][measure]["mean"]
    return gap / abs(base) if base and gap is not None else None


def best_deviation(figures: Figures, name: str) -> Row:
    """The rank and the kind of deviation that gain most under a regime that was checked."""
    keys = ["gain"] if figures.summary["exploitability_limit"] else ["trained", "idle"]
    rows = [row for key in keys for row in figures.by_rank("best_response", name, key).values()]
    return max(rows, key=lambda row: row["mean"])


def false_winners(figures: Figures) -> list[str]:
    """Unranked regimes that are clearly ahead of every ranked one."""
    unranked = [name for name, regime in figures.regimes.items() if not regime["rank"]]
    sides = {name: rivals(figures, name) for name in unranked}
    return [name for name, found in sides.items() if found[1] and not found[0] and not found[-1]]


def searches_at_edge(figures: Figures) -> list[Row]:
    """Chosen values at an end of the range tried, beyond which a better one may lie."""
    found = []
    for name in figures.regimes:
        trials = figures.rows("searches", regime=name)
        ends = trials[:1] + trials[1:][-1:]
        found += [trial for trial in ends if trial["chosen"] and trial["value"]]
    return found


def _taxed(figures: Figures) -> list[str]:
    """The regimes with an income tax."""
    return list(dict.fromkeys(row["regime"] for row in figures.tables["tax_schedules"] if row["mean"]))


def rebated(figures: Figures) -> bool:
    """Whether revenue goes straight back to the workers. A government's treasury takes it first."""
    env = figures.settings["env"]
    return bool(env["tax"]["rebate"]) and not env.get("government")


def net_transfers(figures: Figures, name: str) -> dict[int, float]:
    return {row["skill_rank"]: row["mean"] for row in figures.rows("net_transfers", regime=name)}


def _accounts(figures: Figures, name: str) -> dict[str, dict[int, Row]]:
    """Its taxes and transfers: account -> skill rank -> row."""
    found: dict[str, dict[int, Row]] = {}
    for row in figures.rows("accounts", regime=name):
        if row["kind"] in ("tax", "transfer"):
            found.setdefault(row["account"], {})[row["skill_rank"]] = row
    return found


def specialist(figures: Figures, name: str, activity: str) -> tuple[int, float] | None:
    """The rank whose interval lies above all others', and its share, known if ranks are equally large."""
    rows = figures.by_rank("by_skill", name, activity)
    done = {rank: row["mean"] for rank, row in rows.items()}
    if sum(done.values()) <= 0 or figures.summary["n_workers"] % len(done):
        return None
    rank = max(done, key=done.__getitem__)
    least, others = rows.pop(rank)["low"], [row["high"] for row in rows.values()]
    if None in (least, *others) or any(most >= least for most in others):
        return None
    return rank, done[rank] / sum(done.values())


def shifters(figures: Figures) -> list[Row]:
    """Tax saved, where income clearly alternates more than untaxed and its unevenness clearly pays."""
    found = []
    for name in figures.regimes:
        swings = figures.by_rank("by_skill", name, "autocorrelation_less_untaxed")
        for rank, saved in figures.by_rank("by_skill", name, "tax_saved").items():
            if saves_tax(saved) and rank in swings and sign(swings[rank]) < 0:
                found.append(saved)
    return found


def saves_tax(saved: Row) -> bool:
    """A flat tax saves nothing, but for rounding."""
    return sign(saved) > 0 and saved["mean"] > 1e-6
