"""A study as one self-contained page, with its results as CSV and JSON. Needs the extra `report`."""

from econ_baselines.report.writing import write_report

__all__ = ["write_report"]
