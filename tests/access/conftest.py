import pytest

from tests.access.walk import Served
from tests.access.world import populate
from tests.support.mcp_server import McpServer


@pytest.fixture
async def served(api):
    return await Served.by(api)


@pytest.fixture
async def ids(api, model, mock):
    return await populate(api, model, mock)


@pytest.fixture
async def mock():
    async with McpServer() as server:
        server.tools = server.tools[:1]
        yield server


@pytest.fixture
def settings():
    """With no sweeps, nothing is written but what a test asks for."""
    return {"allowed_addresses": ["127.0.0.1"], "sweep_seconds": 60}
