"""One run: load, faults, and the checker's verdict."""

import shutil
import time
from collections import Counter
from typing import NamedTuple

from tests.chaos.faults import SECONDS_APART, inflict
from tests.chaos.stage import ROOT, Stage

FENCE = "is_running = session.status is SessionStatus.RUNNING"
TRICKLE = 10


class Outcome(NamedTuple):
    figures: dict
    violations: list


async def run(folder, shape, seed, events, faults):
    """Publishing goes on until there have been `events` events and every fault is over."""
    began = time.monotonic()
    async with Stage(seed, shape).running(folder) as stage:
        striking = stage.tasks.create_task(inflict(stage, faults, seed))
        traffic, steps = stage.traffic, len(faults) + 1

        def per_second():
            """Keeps the load abreast of the faults, which take longer on a slow machine."""
            is_ahead = traffic.sent / events > (stage.ledger.faults.total() + 1) / steps
            return TRICKLE if is_ahead else max(events / (SECONDS_APART * steps), TRICKLE)

        await traffic.publish_until(lambda: striking.done() and traffic.sent >= events, per_second)
        stored, violations = await stage.verdict()
    ledger = stage.ledger
    turns = sum(len(each["turns"]) for each in stored.sessions)
    figures = {
        "seconds": round(time.monotonic() - began),
        "faults": ledger.faults,
        "events": Counter(each["status"] for each in stored.events),
        "sessions": Counter(each["failure"] or each["status"] for each in stored.sessions),
        "actions": Counter(each["approvalStatus"] for each in stored.actions),
        "tasks": len(stored.tasks),
        "replies": Counter({"charged": turns, "died unread": len(ledger.answers) - turns}),
        "messages": len(ledger.progress) + sum(map(len, ledger.inboxes.values())),
    }
    return Outcome(figures, violations)


def without_the_fence(folder):
    """A copy of the rules in which a worker that has lost its lease can still commit."""
    engine = shutil.copytree(ROOT / "domain", folder / "domain") / "sessions" / "engine.py"
    source = engine.read_text()
    assert source.count(FENCE) == 1, "The fence has moved, so FENCE must follow it."
    engine.write_text(source.replace(FENCE, "is_running = True"))
    return folder
