"""The findings of a study, which the templates put into words."""

from econ_baselines.report.figures import ReportData
from econ_baselines.report.tables import UNTAXED, Row
from econ_baselines.study.estimates import sign


def leaders(figures: ReportData) -> list[str]:
    return [name for name in figures.standings if figures.regimes[name]["rank"] == 1]


def rivals(figures: ReportData, name: str) -> dict[int, list[str]]:
    """The other ranked regimes that this one is clearly ahead of (1), clearly behind (-1), or neither (0)."""
    found: dict[int, list[str]] = {1: [], 0: [], -1: []}
    for other in figures.standings:
        if other != name and figures.regimes[other]["rank"]:
            found[sign(figures.summary["differences"][name][other][figures.objective])].append(other)
    return found


def change(figures: ReportData, name: str, measure: str) -> float | None:
    """Return a regime's difference from the free market, as a share of the free market's value."""
    gap = figures.summary["differences"][name][UNTAXED][measure]["mean"]
    base = figures.regimes[UNTAXED][measure]["mean"]
    return gap / abs(base) if base and gap is not None else None


def best_deviation(figures: ReportData, name: str) -> Row:
    """The rank and the kind of deviation that gain most under a regime that was checked."""
    keys = ["gain"] if figures.summary["exploitability_limit"] else ["trained", "idle"]
    rows = [row for key in keys for row in figures.by_rank("best_response", name, key).values()]
    return max(rows, key=lambda row: row["mean"])


def false_winners(figures: ReportData) -> list[str]:
    """Unranked regimes that are clearly ahead of every ranked one."""
    unranked = [name for name, regime in figures.regimes.items() if not regime["rank"]]
    sides = {name: rivals(figures, name) for name in unranked}
    return [name for name, found in sides.items() if found[1] and not found[0] and not found[-1]]


def searches_at_edge(figures: ReportData) -> list[Row]:
    """Chosen values at an end of the range tried, beyond which a better one may lie."""
    found = []
    for name in figures.regimes:
        trials = figures.rows("searches", regime=name)
        ends = trials[:1] + trials[1:][-1:]
        found += [trial for trial in ends if trial["chosen"] and trial["value"]]
    return found


def _taxed(figures: ReportData) -> list[str]:
    """The regimes with an income tax."""
    return list(dict.fromkeys(row["regime"] for row in figures.tables["tax_schedules"] if row["mean"]))


def rebated(figures: ReportData) -> bool:
    """Whether revenue goes straight back to the workers. A government's treasury takes it first."""
    env = figures.settings["env"]
    return bool(env["tax"]["rebate"]) and not env.get("government")


def net_transfers(figures: ReportData, name: str) -> dict[int, float]:
    return {row["skill_rank"]: row["mean"] for row in figures.rows("net_transfers", regime=name)}


def _accounts(figures: ReportData, name: str) -> dict[str, dict[int, Row]]:
    """Return a regime's taxes and transfers, as account -> skill rank -> row."""
    found: dict[str, dict[int, Row]] = {}
    for row in figures.rows("accounts", regime=name):
        if row["kind"] in ("tax", "transfer"):
            found.setdefault(row["account"], {})[row["skill_rank"]] = row
    return found


def specialist(figures: ReportData, name: str, activity: str) -> tuple[int, float] | None:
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


def shifters(figures: ReportData) -> list[Row]:
    """Tax saved, where income clearly alternates more than untaxed and its unevenness clearly pays."""
    found = []
    for name in figures.regimes:
        swings = figures.by_rank("by_skill", name, "autocorrelation_less_untaxed")
        for rank, saved in figures.by_rank("by_skill", name, "tax_saved").items():
            if saves_tax(saved) and rank in swings and sign(swings[rank]) < 0:
                found.append(saved)
    return found


def saves_tax(saved: Row) -> bool:
    """Whether uneven income clearly saves tax. Under a flat tax, any saving is a rounding error."""
    return sign(saved) > 0 and saved["mean"] > 1e-6
