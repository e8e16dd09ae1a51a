"""Runs a job's errands together, so that one slow address delays no other."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from domain.access.actor import Actor
from domain.db.statements import Statement
from domain.desk import Desk
from domain.errors import Unavailable

logger = logging.getLogger(__name__)

Errand = Callable[[Desk, Actor, str], Awaitable[object]]

_LOOK_AGAIN_SECONDS = 0.25


async def run_side_by_side(desk: Desk, due: Statement, errand: Errand, at_once: int) -> None:
    """Runs the errand for each (organization id, record id) that `due` finds, given `now`.

    While any is under way, it keeps starting those that fall due.
    """
    running: dict[str, asyncio.Task[None]] = {}
    try:
        while True:
            found = await desk.database.unscoped().rows(due, now=desk.clock.now())
            for organization_id, record_id in found:
                if record_id not in running and len(running) < at_once:
                    attempt = _attempt(errand, desk, Actor.system(organization_id), record_id)
                    running[record_id] = asyncio.create_task(attempt)
            if running:
                await asyncio.wait(running.values(), timeout=_LOOK_AGAIN_SECONDS)
            running = {key: task for key, task in running.items() if not task.done()}
            if not running:
                return
    finally:
        for task in running.values():
            task.cancel()
        await asyncio.gather(*running.values(), return_exceptions=True)


async def _attempt(errand: Errand, desk: Desk, actor: Actor, record_id: str) -> None:
    try:
        await errand(desk, actor, record_id)
    except Unavailable:
        pass  # Its lease lapses, and it falls due again.
    except Exception:
        logger.exception("The errand for %s failed", record_id)
