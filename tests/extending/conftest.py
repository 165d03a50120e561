import pytest

from extending.worlds import EXAMPLES, private_registry


@pytest.fixture(autouse=True)
def _private_registry():
    with private_registry():
        yield


@pytest.fixture
def examples(monkeypatch):
    """Lets the examples be imported, afresh, as a user's modules."""
    monkeypatch.syspath_prepend(EXAMPLES)
