from runs.conftest import _isolated, econ, stopped_clock  # noqa: F401
