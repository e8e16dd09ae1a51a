"""Short ways to link the tests' own device systems and MCP servers, through the API."""

from tests.support.scenes import create, fetch
from tests.support.waiting import eventually


async def connect(api, provider, url, secret, **input):
    fields = {"name": provider.title(), "provider": provider, "url": url, "secret": secret}
    return await create(api, "DeviceConnector", **fields | input)


async def assign(api, connector, remote_id, home):
    where = {"connectorId": connector, "remoteId": remote_id, "propertyId": home}
    return (await api.mutate("assignDevice", "id", **where))["id"]


async def add_mcp_server(api, server, name="Supplies", selection="id"):
    headers = [{"name": header, "value": value} for header, value in server.headers.items()]
    return await api.mutate("addMcpServer", selection, name=name, url=server.url, headers=headers)


async def until(api, field, record_id, **wanted):
    """Waits until the record's fields have these values."""

    async def check():
        assert await fetch(api, field, record_id, " ".join(wanted)) == wanted
        return True

    await eventually(check)
