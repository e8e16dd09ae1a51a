"""Decides proposals by a fixed policy, and tops up an agent that is running out of tokens.

    pip install "gql[websockets]"
    KEY=nd_... python approval_bot.py http://127.0.0.1:8000/graphql

What it approves runs for real. Proposals that the policy does not name are left for a person.
"""

import asyncio
import os
import sys

from gql import Client, GraphQLRequest
from gql.transport.exceptions import TransportQueryError
from gql.transport.websockets import WebsocketsTransport

POLICY = {"lockDevice": "approveAction", "cancelReservation": "rejectAction"}
TOP_UP, CEILING = 1_000_000, 10_000_000

PROPOSALS = """subscription {
  pendingActions(kinds: [CURRENT, PROPOSED]) {
    action { id toolName heldReason agent { id dailyUsage { tokens tokenLimit } } }
  }
}"""
DECIDE = """mutation($id: ID!) {
  %s(input: {actionId: $id, reason: "Decided by the bot's policy."}) { approvalStatus }
}"""
SET_BUDGET = """mutation($id: ID!, $limit: Long) {
  updateAgentBudget(input: {agentId: $id, dailyTokenLimit: $limit}) { id }
}"""


async def main(url: str) -> None:
    transport = WebsocketsTransport(
        url.replace("http", "ws", 1),
        init_payload={"authorization": f"Bearer {os.environ['KEY']}"},
        subprotocols=[WebsocketsTransport.GRAPHQLWS_SUBPROTOCOL],
    )
    async with Client(transport=transport) as session:

        async def send(mutation: str, **variables: object) -> None:
            try:
                print(await session.execute(GraphQLRequest(mutation, variable_values=variables)))
            except TransportQueryError as error:  # CONFLICT, for one, if a person decided first.
                print(error.errors[0]["extensions"]["code"], error.errors[0]["message"])

        async for update in session.subscribe(GraphQLRequest(PROPOSALS)):
            action = update["pendingActions"]["action"]
            # A held call was prompted by a guest and goes beyond their stay.
            if action["toolName"] in POLICY and not action["heldReason"]:
                await send(DECIDE % POLICY[action["toolName"]], id=action["id"])
            agent, usage = action["agent"]["id"], action["agent"]["dailyUsage"]
            if usage["tokens"] > 0.8 * usage["tokenLimit"] and usage["tokenLimit"] < CEILING:
                await send(SET_BUDGET, id=agent, limit=min(usage["tokenLimit"] + TOP_UP, CEILING))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
