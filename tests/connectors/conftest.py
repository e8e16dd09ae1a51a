import pytest

from workers.connectors.guard import Guard


@pytest.fixture
def guard():
    """Lets a driver reach the tests' own servers."""
    return Guard(["127.0.0.1"])
