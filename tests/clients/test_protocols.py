"""Other people's GraphQL clients against a live server."""

import json

from gql import Client, GraphQLRequest
from gql.transport.aiohttp import AIOHTTPTransport

from nightdesk.scripted import call, play, say
from tests.support.marks import one_database
from tests.support.scenes import create, create_agent, run_session

pytestmark = one_database


async def test_graphql_sse_follows_a_session_to_its_end(api, model, start):
    await create_agent(api, auto=["listProperties"])
    session = await run_session(api, model, play(call("listProperties"), say("Alles ruhig ☾")))
    client = await start("sse.ts", api, session["id"])
    assert await client.wait() == 0, client.log
    messages = [json.loads(line) for line in client.log.splitlines()]
    assert [each["kind"] for each in messages[:4]] == ["STARTED", "ACTION", "TEXT", "FINISHED"]
    assert messages[2]["text"] == "Alles ruhig ☾"


async def test_gql_builds_the_schema_by_introspection_and_pages(api):
    names = ["Alder", "Birch", "Cedar"]
    for name in names:
        await create(api, "Property", name=name)
    query = """query($after: String) {
      properties(first: 2, after: $after) { nodes { name } pageInfo { hasNextPage endCursor } } }"""
    transport = AIOHTTPTransport(api.url, headers=api.headers)
    async with Client(transport=transport, fetch_schema_from_transport=True) as session:
        found, place = [], {"hasNextPage": True, "endCursor": None}
        while place["hasNextPage"]:
            request = GraphQLRequest(query, variable_values={"after": place["endCursor"]})
            page = (await session.execute(request))["properties"]
            found, place = found + [each["name"] for each in page["nodes"]], page["pageInfo"]
    assert found == names[::-1]
