import pytest

from domain.connectors.driver import Drivers
from tests.connectors.watching import QUICK
from tests.support.seam import FakeSeam
from workers.connectors.clients import GuardedDrivers
from workers.connectors.guard import Guard


@pytest.fixture
def guard():
    """Lets a driver reach the tests' own servers."""
    return Guard(["127.0.0.1"])


@pytest.fixture
def settings():
    return {"allowed_addresses": ["127.0.0.1"]}


@pytest.fixture
async def app(app):
    app.desk.provide(Drivers, GuardedDrivers(app.desk.service(Guard), QUICK))
    return app


@pytest.fixture
def home(home_assistant):
    return home_assistant


@pytest.fixture(scope="package")
def running_seam():
    with FakeSeam() as server:
        yield server


@pytest.fixture
async def seam(running_seam):
    await running_seam.reset()
    return running_seam
