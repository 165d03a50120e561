from browser import chromium, visit  # noqa: F401
from runs.conftest import econ  # noqa: F401
