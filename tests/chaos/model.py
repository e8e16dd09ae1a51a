"""A model that makes one task for each event, and has no memory of having done so."""

import asyncio
import time
from collections import defaultdict, deque

from nightdesk.scripted import call, reply, say
from tests.chaos.ledger import Answer

MOST_TURNS = 20


class Taskmaker:
    def __init__(self, ledger, random):
        self.department_id = None
        self.failures = deque()
        """Given in place of the next replies."""
        self._ledger, self._random = ledger, random
        self._traps = defaultdict(list)
        self._endings = {}

    async def catch(self, caller, strike):
        """Runs `strike` just as this process is sent tool calls.

        Gives an asyncio.Event, which is set when some session has finished the same batch.
        """
        caught = asyncio.get_running_loop().create_future()
        self._traps[caller].append((strike, caught))
        return await caught

    async def __call__(self, request):
        events, caller = request.events, request.headers["authorization"].removeprefix("Bearer ")
        for event in events:
            self._ledger.shown[event["id"]].add(event["payload"]["key"])
        if self.failures:
            return self.failures.popleft()
        await asyncio.sleep(self._random.uniform(0.02, 0.3))

        share, first_id = max(2, len(events) // MOST_TURNS + 1), events[0]["id"]
        calls = [self._task_for(each) for each in events[request.turn * share :][:share]]
        if calls:
            self._spring_traps(caller, first_id)
        elif first_id in self._endings:
            self._endings.pop(first_id).set()
        serial = len(self._ledger.answers) + 1
        self._ledger.answers.append(Answer(serial, caller, first_id, time.time()))
        return reply(*calls or [say("Done.")], usage={"input_tokens": serial})

    def _task_for(self, event):
        place = {"propertyId": event["propertyId"], "departmentId": self.department_id}
        return call("createTask", name=event["payload"]["key"], **place)

    def _spring_traps(self, caller, event_id):
        for strike, caught in self._traps.pop(caller, ()):
            if not caught.done():
                strike()
                caught.set_result(self._endings.setdefault(event_id, asyncio.Event()))
