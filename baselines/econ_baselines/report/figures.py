"""The data that a report shows, with ways to look a value up."""

from typing import Any

from econ_baselines.report.tables import Row, tidy_tables
from econ_baselines.study.summary import Record, summarize
from econ_baselines.study.wording import columns, printable, standings


class ReportData:
    def __init__(self, results: Record) -> None:
        self.settings = results["study"]
        self.summary = summarize(results)
        self.tables = tidy_tables(results, self.summary)
        self.regimes: dict[str, Row] = self.summary["regimes"]
        self.objective: str = self.summary["objective"]
        self.columns, self.standings = columns(self.summary), standings(self.summary)
        self.titles: dict[str, str] = {}
        for name, regime in self.regimes.items():
            title = " ".join(printable(regime["title"]).split())
            while title in self.titles.values():  # such as a user's "Free market" beside ours
                title += "*"
            self.titles[name] = title
        ranked = self.tables["by_skill"] + self.tables["best_response"]
        self.ranks = range(1, 1 + max((row["skill_rank"] for row in ranked), default=0))

    def rows(self, table: str, **where: Any) -> list[Row]:
        return [row for row in self.tables[table] if where.items() <= row.items()]

    def by_rank(self, table: str, regime: str, measure: str) -> dict[int, Row]:
        """Return a measure's row for each skill rank that has a value."""
        rows = self.rows(table, regime=regime, measure=measure)
        return {row["skill_rank"]: row for row in rows if row["mean"] is not None}

    def shown(self, *measures: str) -> list[str]:
        """Return those of the measures by skill that are not zero throughout."""
        return [key for key in measures if any(row["mean"] for row in self.rows("by_skill", measure=key))]


Figures = ReportData  # an alias
