"""Compares what the clients were told, what the model was sent and what is stored.

It imports nothing of the product. What is stored, it reads page by page through the API.
"""

from collections import Counter, defaultdict
from datetime import datetime
from itertools import pairwise
from types import SimpleNamespace

SELECTIONS = {
    "events": "id type status payload skipReason failedAttempts sessions { id status }",
    "sessions": """id status failure createdAt durationMs totalTokens turns { promptTokens }
        agent { id } property { id }""",
    "actions": "id arguments approvalStatus executionStatus decisionReason",
    "tasks": "name",
    "agents": "id",
}
# The longest that a live worker may hold a reply back, while it is frozen or has no database.
UNSTORED_SECONDS = 20


async def read_stored(api):
    stored = {name: await _all(api, name, selection) for name, selection in SELECTIONS.items()}
    usage = "query($id: ID!) { usageByDay(agentId: $id, days: 2) { tokens } }"
    days = [(await api.query(usage, id=each["id"]))["usageByDay"] for each in stored["agents"]]
    return SimpleNamespace(**stored, tokens=sum(day["tokens"] for each in days for day in each))


async def _all(api, connection, selection):
    text = f"""query($after: String) {{ page: {connection}(first: 100, after: $after) {{
      nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }}
    }} }}"""
    rows, info = [], {"hasNextPage": True, "endCursor": None}
    while info["hasNextPage"]:
        page = (await api.query(text, after=info["endCursor"]))["page"]
        rows += page["nodes"]
        info = page["pageInfo"]
    return rows


def violations(ledger, stored):
    """Each starts with its kind: lost, doubled, stuck or wrong."""
    checks = (_events, _effects, _decisions, _lanes, _tokens, _subscribers)
    found = [each for check in checks for each in check(ledger, stored)]
    return found + [f"wrong: {each}" for each in ledger.surprises]


def _exactly(expected, actual, what):
    expected, actual = Counter(expected), Counter(actual)
    yield from (f"lost: {what} {each}" for each in expected - actual)
    yield from (f"doubled: {what} {each}" for each in actual - expected)


def _events(ledger, stored):
    kept = ((event["payload"]["key"], event["id"]) for event in stored.events)
    yield from _exactly(ledger.acknowledged.items(), kept, "the event")
    for event in stored.events:
        name, status = event["id"], event["status"]
        if status not in ("PROCESSED", "SKIPPED"):
            yield f"stuck: {name} is {status}"
            continue
        completed = [name for each in event["sessions"] if each["status"] == "COMPLETED"]
        yield from _exactly([name] * (status == "PROCESSED"), completed, "the handling of")
        if status == "PROCESSED" and ledger.shown[name] != {event["payload"]["key"]}:
            yield f"lost: the model was never shown {name} as it was published"
        if status == "SKIPPED" and not (event["skipReason"] and event["failedAttempts"] == 3):
            yield f"wrong: {name} was skipped without three attempts and a reason"


def _effects(ledger, stored):
    accepted = [each for each in stored.actions if each["approvalStatus"] != "REFUSED"]
    called = [each["arguments"]["name"] for each in accepted]
    handled = {each["payload"]["key"] for each in stored.events if each["status"] == "PROCESSED"}
    # A skipped event may have had its call before it failed, but not twice.
    yield from _exactly(handled | set(called), called, "the call for")
    allowed = {
        each["arguments"]["name"]
        for each in accepted
        if each["approvalStatus"] in ("AUTO_EXECUTED", "APPROVED")
    }
    yield from _exactly(allowed, (task["name"] for task in stored.tasks), "the task")


def _decisions(ledger, stored):
    for action in stored.actions:
        name, status = action["id"], action["approvalStatus"]
        if status == "PENDING":
            yield f"stuck: {name} was never decided"
        elif status not in ("AUTO_EXECUTED", "REFUSED"):
            outcome, asked = (status, action["decisionReason"]), ledger.decisions[name]
            if outcome not in [each[:2] for each in asked]:
                yield f"wrong: nobody asked for {name} to be {outcome}"
            for *decision, was_confirmed in asked:
                if was_confirmed and tuple(decision) != outcome:
                    yield f"lost: the confirmed decision {decision} on {name}"
            if action["executionStatus"] != ("SUCCEEDED" if status == "APPROVED" else "NOT_RUN"):
                yield f"wrong: {name} is {status} and {action['executionStatus']}"


def _span(session):
    start = datetime.fromisoformat(session["createdAt"]).timestamp()
    return start, start + (session["durationMs"] or 0) / 1000


def _lanes(ledger, stored):
    lanes = defaultdict(list)
    for session in stored.sessions:
        if session["status"] == "RUNNING":
            yield f"stuck: {session['id']} is still running"
        lanes[session["agent"]["id"], session["property"]["id"]].append(_span(session))
    for lane, spans in lanes.items():
        for (_, end), (start, _) in pairwise(sorted(spans)):
            if start < end - 0.002:  # Durations are rounded to milliseconds.
                yield f"doubled: two sessions ran at once in {lane}"


def _tokens(ledger, stored):
    serials = [turn["promptTokens"] for session in stored.sessions for turn in session["turns"]]
    charged = set(serials)
    owed = {each.serial for each in ledger.answers if each.serial in charged}
    sessions = {each["id"]: each for each in stored.sessions}
    attempts = {each["id"]: each["sessions"] for each in stored.events}
    for answer in ledger.answers:
        if answer.serial not in charged:
            tries = [sessions[each["id"]] for each in attempts.get(answer.event_id, ())]
            if not _never_arrived(ledger, answer, tries):
                owed.add(answer.serial)
    yield from _exactly(owed, serials, "the charge for reply")
    totals = {sum(serials), sum(each["totalTokens"] for each in stored.sessions), stored.tokens}
    if len(totals) > 1:
        yield f"wrong: turns, sessions and usage give different totals: {totals}"


def _never_arrived(ledger, answer, sessions):
    """The one excuse for an uncharged reply: its worker died with it, or had stopped waiting."""
    if ledger.killed_at.get(answer.caller, float("inf")) < answer.at + UNSTORED_SECONDS:
        return any(each["failure"] == "WORKER_LOST" for each in sessions)
    return any(
        each["failure"] == "TIMEOUT" and _span(each)[0] < answer.at < _span(each)[1]
        for each in sessions
    )


def _subscribers(ledger, stored):
    stories = {
        "PENDING": ["PROPOSED"],
        "REJECTED": ["PROPOSED", "DECIDED"],
        "APPROVED": ["PROPOSED", "DECIDED", "EXECUTED"],
    }
    inbox = [
        (kind, a["id"]) for a in stored.actions for kind in stories.get(a["approvalStatus"], ())
    ]
    for approver in ("first", "second"):
        yield from _in_order(inbox, ledger.inboxes[approver], f"the {approver} approver's message")
    progress = [(kind, each["id"]) for each in stored.sessions for kind in ("STARTED", "FINISHED")]
    progress += [("ACTION", each["id"]) for each in stored.actions]
    yield from _in_order(progress, ledger.progress, "the watcher's message")


def _in_order(expected, received, what):
    yield from _exactly(expected, received, what)
    place = {message: number for number, message in enumerate(received)}
    for one, other in pairwise(expected):
        if one[1] == other[1] and place.get(one, 0) > place.get(other, len(received)):
            yield f"wrong: {what} {other} came before {one}"
