"""Copies reservations from another system, and publishes an event for each unpaid balance.

    pip install "gql[aiohttp]"
    KEY=nd_... python sync_reservations.py http://127.0.0.1:8000/graphql bookings.json

It is safe to run again: records are matched by their external ids, and events by their keys.
"""

import asyncio
import json
import os
import sys
from decimal import Decimal
from pathlib import Path

from gql import Client, GraphQLRequest
from gql.transport.aiohttp import AIOHTTPTransport

PROPERTY = "mutation($input: UpsertPropertyInput!) { done: upsertProperty(input: $input) { id } }"
STAY = "mutation($input: UpsertReservationInput!) { done: upsertReservation(input: $input) { id } }"
PUBLISH = "mutation($input: PublishEventsInput!) { done: publishEvents(input: $input) { id } }"


async def main(url: str, bookings: list[dict]) -> None:
    transport = AIOHTTPTransport(url, headers={"Authorization": f"Bearer {os.environ['KEY']}"})
    async with Client(transport=transport) as session:

        async def send(mutation: str, **input: object) -> dict:
            request = GraphQLRequest(mutation, variable_values={"input": input})
            return (await session.execute(request))["done"]

        for booking in bookings:
            home = await send(PROPERTY, externalId=booking["listing"], name=booking["listingName"])
            stay = await send(
                STAY,
                externalId=booking["id"],
                propertyId=home["id"],
                guestName=booking["guest"],
                checkInAt=booking["arrives"],
                checkOutAt=booking["leaves"],
                totalAmount=booking["total"],
                paidAmount=booking["paid"],
                currency=booking["currency"],
            )
            if (balance := Decimal(booking["total"]) - Decimal(booking["paid"])) > 0:
                event = {
                    "type": "custom.balance_due",
                    "reservationId": stay["id"],
                    "payload": {"balance": str(balance), "currency": booking["currency"]},
                    "idempotencyKey": f"balance/{booking['id']}/{balance}",
                }
                await send(PUBLISH, events=[event])
    print(f"Synced {len(bookings)} reservations.")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], json.loads(Path(sys.argv[2]).read_bytes())))
