"""Random walks over events, decisions, budgets, memory and the clock, against a plain model."""

import asyncio
import json
from collections import Counter
from contextlib import AsyncExitStack
from datetime import datetime
from itertools import count
from zoneinfo import ZoneInfo

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from nightdesk.scripted import ScriptedModel, call, reply, say
from tests.support.app import running_app
from tests.support.scenes import create, create_agent, publish
from tests.support.waiting import eventually

ZONE = ZoneInfo("Europe/Berlin")
# Whole hours from here keep clear of midnight, and soon meet a clock change and a month's end.
START = datetime.fromisoformat("2032-10-30T20:30+02:00")
COST = 100
STATE = """query($agent: ID!) {
  agent(id: $agent) { status dailyUsage { tokens } monthlyUsage { tokens } }
  events(first: 100) { nodes { status failedAttempts payload } }
  actions(first: 100) { nodes { id approvalStatus arguments } }
  tasks(first: 100) { nodes { name } }
}"""


def propose_each_event(request):
    calls = [call("createTask", **event["payload"]) for event in request.events]
    return reply(*[say("Done.")] if request.turn else calls, usage={"output_tokens": COST})


class Desk(RuleBasedStateMachine):
    """Every session costs two calls. The first proposes a task for each event of its batch."""

    def __init__(self, run, app, model, number):
        super().__init__()
        self.run, self.app, self.model, self.number = run, app, model, number
        self.paused, self.limits, self.spent = False, {"daily": 500, "monthly": 900}, Counter()
        self.waiting, self.half_done, self.done = [], [], []
        self.decisions, self.action_ids, self.memories = {}, {}, {}
        self.names = (f"Job {n}" for n in count())

    @initialize()
    def found(self):
        self.app.clock.set(START)
        email = f"{self.number}@example.com"
        api = self.api = self.run(self.app.new_organization(email=email, timezone=ZONE.key))
        self.place = {
            "propertyId": self.run(create(api, "Property", name="Larch 4B")),
            "departmentId": self.run(create(api, "Department", name="Maintenance")),
        }
        self.agent = self.run(create_agent(api, ask=["createTask"], **self._limits()))

    def teardown(self):
        if hasattr(self, "agent"):  # The next walk turns the clock back.
            self.run(self.api.mutate("deleteAgent", agentId=self.agent))

    @rule()
    def publish(self):
        self.waiting.append(next(self.names))
        self.run(publish(self.api, payload={"name": self.waiting[-1], **self.place}))

    @rule(paused=st.booleans())
    def pause(self, paused):
        self.paused, status = paused, "PAUSED" if paused else "ACTIVE"
        self.run(self.api.mutate("updateAgent", agentId=self.agent, status=status))

    @rule(period=st.sampled_from(["daily", "monthly"]), limit=st.sampled_from([0, 100, 250, 2000]))
    def limit(self, period, limit):
        self.limits[period] = limit
        self.run(self.api.mutate("updateAgentBudget", agentId=self.agent, **self._limits()))

    # A retry after such a wait starts afresh, with other costs. The engine's tests cover that.
    @precondition(lambda self: not self.half_done)
    @rule(hours=st.sampled_from([1, 4, 24]))
    def wait(self, hours):
        self.app.clock.advance(hours=hours)

    @precondition(lambda self: self.decisions)
    @rule(data=st.data(), approve=st.booleans())
    def decide(self, data, approve):
        name = data.draw(st.sampled_from(sorted(self.decisions)))
        mutation = "approveAction" if approve else "rejectAction"
        if self.decisions[name] == "PENDING":
            self.run(self.api.mutate(mutation, actionId=self.action_ids[name]))
            self.decisions[name] = "APPROVED" if approve else "REJECTED"
        else:
            refusal = self.run(self.api.refused(mutation, actionId=self.action_ids[name]))
            assert refusal.code == "CONFLICT"

    @rule(content=st.sampled_from(["Quiet after ten.", "No pets.", "Bins on Monday."]))
    def remember(self, content):
        saved = self.run(create(self.api, "Memory", scope="ORGANIZATION", content=content))
        assert self.memories.setdefault(content, saved) == saved

    @precondition(lambda self: self.memories)
    @rule(data=st.data(), delete=st.booleans())
    def revise(self, data, delete):
        memory_id = self.memories.pop(data.draw(st.sampled_from(sorted(self.memories))))
        if delete:
            self.run(self.api.mutate("deleteMemory", memoryId=memory_id))
        else:
            self.memories[content := f"Note on {next(self.names)}"] = memory_id
            self.run(self.api.mutate("updateMemory", memoryId=memory_id, content=content))

    @invariant()
    def the_server_comes_to_agree(self):
        self._work_off()
        self.run(eventually(self._agrees, 10))
        for request in self.model.requests:
            if request.turn == 0:
                known = request.briefing.partition("# Background knowledge\n")[2].splitlines()[0]
                assert {each["content"] for each in json.loads(known)} == set(self.memories)
        self.model.requests.clear()

    def _limits(self):
        return {f"{period}TokenLimit": limit for period, limit in self.limits.items()}

    def _periods(self):
        today = self.app.clock.now().astimezone(ZONE).date()
        return {"daily": today, "monthly": (today.year, today.month)}

    def _status(self):
        is_over = any(self.spent[key] >= self.limits[name] for name, key in self._periods().items())
        return "PAUSED" if self.paused else "BUDGET_EXCEEDED" if is_over else "ACTIVE"

    def _work_off(self):
        while self._status() == "ACTIVE" and (self.half_done or self.waiting):
            self.spent.update(dict.fromkeys(self._periods().values(), COST))
            if self.half_done:
                self.done, self.half_done = self.done + self.half_done, []
            else:
                self.half_done, self.waiting = self.waiting, []
                self.decisions |= dict.fromkeys(self.half_done, "PENDING")

    async def _agrees(self):
        state = await self.api.query(STATE, agent=self.agent)
        events, actions, tasks = (state[each]["nodes"] for each in ("events", "actions", "tasks"))
        usage = {f"{name}Usage": {"tokens": self.spent[k]} for name, k in self._periods().items()}
        assert state["agent"] == {"status": self._status(), **usage}
        statuses = dict.fromkeys(self.waiting + self.half_done, "PENDING")
        statuses |= dict.fromkeys(self.done, "PROCESSED")
        assert {each["payload"]["name"]: each["status"] for each in events} == statuses
        assert not any(each["failedAttempts"] for each in events)
        decided = sorted((each["arguments"]["name"], each["approvalStatus"]) for each in actions)
        assert decided == sorted(self.decisions.items())
        approved = [name for name, status in decided if status == "APPROVED"]
        assert sorted(each["name"] for each in tasks) == approved
        self.action_ids = {each["arguments"]["name"]: each["id"] for each in actions}
        return True


def test_the_rules_hold_in_any_order(database_url):
    walks = settings(
        max_examples=8,
        stateful_step_count=25,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    with asyncio.Runner() as runner:
        run, stack, numbers = runner.run, AsyncExitStack(), count()
        try:
            model = run(stack.enter_async_context(ScriptedModel(propose_each_event)))
            app = run(stack.enter_async_context(running_app(database_url, model.url)))
            run_state_machine_as_test(lambda: Desk(run, app, model, next(numbers)), settings=walks)
        finally:
            run(stack.aclose())
