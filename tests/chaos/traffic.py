"""Publishers, approvers and subscribers that behave as careful clients do: they try again."""

import asyncio
from contextlib import suppress
from itertools import count

import aiohttp

from tests.support.client import ApiError

INBOX = """subscription($after: String) {
  pendingActions(after: $after) { kind cursor action { id } }
}"""
PROGRESS = """subscription($after: String) {
  sessionProgress(after: $after, kinds: [SYNCED, STARTED, ACTION, FINISHED]) {
    kind cursor session { id } action { id }
  }
}"""
DECISIONS = {"approveAction": "APPROVED", "rejectAction": "REJECTED"}
EVENT_TYPES = {"AUTO": "custom.do", "ASK": "custom.propose"}
LOST_CONNECTION = (aiohttp.ClientError, OSError)
PAUSE_SECONDS = 0.3


class Traffic:
    def __init__(self, clients, property_ids, ledger, random, tasks):
        self.sent = 0
        self._clients, self._property_ids = clients, property_ids
        self._ledger, self._random, self._tasks = ledger, random, tasks
        self._keys = count()
        self._running = set()

    async def listen(self):
        """Two approvers race for every proposal, and a third subscriber watches the sessions."""
        for text, transport, on_message in [
            (INBOX, "ws", lambda message: self._on_inbox("first", message)),
            (INBOX, "sse", lambda message: self._on_inbox("second", message)),
            (PROGRESS, "ws", self._on_progress),
        ]:
            synced = asyncio.Event()
            self._spawn(self._follow(text, transport, on_message, synced))
            await synced.wait()

    def stop(self):
        for task in self._running:
            task.cancel()

    async def publish_until(self, is_enough, per_second):
        while not is_enough():
            size = self._random.randint(1, 9)
            self.sent += size
            self._spawn(self._publish([self._event() for _ in range(size)]))
            await asyncio.sleep(size / per_second())

    def _spawn(self, job):
        task = self._tasks.create_task(job)
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    def _event(self):
        key = f"job {next(self._keys)}"
        return {
            "type": self._random.choice(list(EVENT_TYPES.values())),
            "propertyId": self._random.choice(self._property_ids),
            "payload": {"key": key},
            "idempotencyKey": key,
        }

    async def _publish(self, events):
        stored = await self._insist("publishEvents", events=events)
        for event, answer in zip(events, stored, strict=True):
            self._ledger.acknowledged[event["idempotencyKey"]] = answer["id"]

    async def _decide(self, approver, action_id):
        mutation = self._random.choice(list(DECISIONS))
        answer = await self._insist(mutation, actionId=action_id, reason=approver)
        self._ledger.decisions[action_id].append((DECISIONS[mutation], approver, bool(answer)))

    async def _insist(self, mutation, **input):
        """Gives None if the answer is CONFLICT."""
        while True:
            try:
                return await self._random.choice(self._clients).mutate(mutation, "id", **input)
            except ApiError as error:
                if error.code == "CONFLICT" and mutation in DECISIONS:
                    return None
                self._note(error)
            except LOST_CONNECTION:
                pass
            await asyncio.sleep(PAUSE_SECONDS)

    async def _follow(self, text, transport, on_message, synced):
        cursor = None
        while True:
            client = self._random.choice(self._clients)
            try:
                with suppress(*LOST_CONNECTION):
                    async with client.subscribe(text, transport=transport, after=cursor) as stream:
                        async for message in stream:
                            cursor = message["cursor"] or cursor
                            if message["kind"] == "SYNCED":
                                synced.set()
                            elif cursor:
                                on_message(message)
            except ApiError as error:
                self._note(error)
            await asyncio.sleep(PAUSE_SECONDS)

    def _on_inbox(self, approver, message):
        kind, action_id = message["kind"], message["action"]["id"]
        self._ledger.inboxes[approver].append((kind, action_id))
        if kind == "PROPOSED":
            self._spawn(self._decide(approver, action_id))

    def _on_progress(self, message):
        subject = message["action"] or message["session"]
        self._ledger.progress.append((message["kind"], subject["id"]))

    def _note(self, error):
        if error.code != "UNAVAILABLE":
            self._ledger.surprises.append(f"A client was told {error}")
