import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest

from domain import limits
from domain.webhooks.signing import new_secret
from tests.support.client import ApiError
from tests.support.rentals import book, events_of, rejects
from tests.support.scenes import create, fetch, key_with, nodes
from tests.support.websites import post_signed

MAPPING = """messages[?direction == 'in'].{
  type: 'reservation.guest_message',
  reservationExternalId: booking,
  idempotencyKey: id,
  payload: {message: text}
}"""
TRY = """query($mapping: String!, $body: String!) {
  tryWebhookMapping(mapping: $mapping, body: $body) { type reservationId payload }
}"""


def messages(*texts, **changes):
    each = {"direction": "in", "booking": 7001} | changes
    return {"messages": [each | {"text": text} for text in texts]}


async def test_signed_json_becomes_events_once(app, api):
    home = await create(api, "Property", name="Seaview")
    stay = await book(api, home, 1, 2, externalId="7001")
    made = await api.mutate(
        "createWebhookSource", "secret source { id url }", name="PMS", mapping=MAPPING
    )
    source, secret = made["source"]["id"], made["secret"]
    assert made["source"]["url"] == f"https://desk.example/webhooks/{source}"

    def post(body, secret=secret, source=source, **options):
        return post_signed(app, source, secret, body, **options)

    twins = await asyncio.gather(*(post(messages("Hello", "Anyone?")) for _ in range(3)))
    assert sorted(body["accepted"] for _, body in twins) == [0, 0, 2]
    for webhook, accepted in (("msg_2", 1), ("msg_3", 0)):
        receipt = {"accepted": accepted, "repeats": 1 - accepted}
        assert await post(messages("Keyed", id=5), id=webhook) == (200, receipt)
    ignored = await post(messages("Ours", direction="out"), id="msg_4")
    assert ignored == (200, {"accepted": 0, "repeats": 0})

    late, fresh = datetime.now(UTC) - timedelta(minutes=6), messages("Refused")
    partly = {"messages": fresh["messages"] + messages("Lost", booking="none")["messages"]}
    for status, cause, body, options in [
        (404, "no such webhook source", fresh, {"source": "source_" + "0" * 21}),
        (401, "no matching signature", fresh, {"secret": new_secret()}),
        (401, "too old", fresh, {"at": late}),
        (413, "256,000 bytes", " " * (limits.WEBHOOK_BYTES + 1), {}),
        (422, "not JSON", "<html>", {}),
        (422, "NUL", messages("\0"), {}),
        (422, "no reservation has 'none'", partly, {}),
    ]:
        got, answer = await post(body, id="msg_5", **options)
        assert (got, cause in answer["message"]) == (status, True), answer
    state = await fetch(api, "webhookSource", source, "lastSuccessAt lastError")
    assert state["lastSuccessAt"]
    assert state["lastError"] == answer["message"]
    texts = ["Hello", "Anyone?", "Keyed"]
    assert await events_of(api, "reservation.guest_message") == [{"message": t} for t in texts]
    assert [each["text"] for each in await nodes(api, "guestMessages", "text")] == texts[::-1]

    tried = await api.query(TRY, mapping=MAPPING, body=json.dumps(messages("Hi")))
    event = {"type": "reservation.guest_message", "reservationId": stay}
    assert tried["tryWebhookMapping"] == [event | {"payload": {"message": "Hi"}}]
    for mapping, cause in [
        ("{type: ", "not JMESPath"),
        ("{type: 'made.up'}", "built-in event type"),
        ("{type: 'custom.a', paylod: @}", "paylod"),
        ("length(missing)", r"length\(\) takes"),
        ("[@, @] | " * 40 + "@", "too many steps"),
    ]:
        with pytest.raises(ApiError, match=cause):
            await api.query(TRY, mapping=mapping, body="{}")

    input = {"name": "Mine", "mapping": "@"}
    clerk = await key_with(api, "modify_connectors")
    assert (await clerk.refused("createWebhookSource", **input)).code == "FORBIDDEN"
    weak = await rejects(api, "createWebhookSource", secret="whsec_YWJj", **input)
    assert weak == ("INVALID_INPUT", "secret")
    await api.mutate("updateWebhookSource", sourceId=source, secret=(rotated := new_secret()))
    assert [(await post({}, secret=each))[0] for each in (secret, rotated)] == [401, 200]
    await api.mutate("deleteWebhookSource", sourceId=source)
    assert (await post({}, secret=rotated))[0] == 404
