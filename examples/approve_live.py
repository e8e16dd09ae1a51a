"""Approves the first proposal that the live subscription shows.

    pip install "gql[websockets]"
    python examples/approve_live.py http://127.0.0.1:8000/graphql API_KEY

`nightdesk demo` prints both arguments. Against a real company, this runs a real call.
"""

import asyncio
import sys

from gql import Client, GraphQLRequest
from gql.transport.websockets import WebsocketsTransport

PROPOSALS = "subscription { pendingActions { action { id approvalStatus preview { summary } } } }"
APPROVE = """mutation($id: ID!) {
  approveAction(input: {actionId: $id}) { approvalStatus executionStatus }
}"""


async def main(url: str, api_key: str) -> None:
    transport = WebsocketsTransport(
        url.replace("http", "ws", 1),
        headers={"Authorization": f"Bearer {api_key}"},
        subprotocols=[WebsocketsTransport.GRAPHQLWS_SUBPROTOCOL],
    )
    async with Client(transport=transport) as session:
        async for update in session.subscribe(GraphQLRequest(PROPOSALS)):
            action = update["pendingActions"]["action"]
            if action and action["approvalStatus"] == "PENDING":
                print("Approving:", action["preview"]["summary"])
                approval = GraphQLRequest(APPROVE, variable_values={"id": action["id"]})
                print(*(await session.execute(approval))["approveAction"].values())
                return


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
