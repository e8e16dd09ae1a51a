import pytest

from tests.support.websites import ALLOWING_LOOPBACK


@pytest.fixture
def settings():
    return ALLOWING_LOOPBACK
