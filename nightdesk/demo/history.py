"""Lives through the company's last week in a few seconds, by moving the clock."""

import asyncio
from datetime import UTC, datetime, timedelta

from domain.actions.records import Action, ApprovalStatus
from domain.events.records import Event, EventStatus
from nightdesk.demo.company import Company
from nightdesk.demo.life import Life

LENGTH = timedelta(days=7)
_ROUNDS = 11
_DRIFTS_PER_ROUND = 5
_ROUND_OF_THE_EXCEPTION = 7
_SECONDS_BETWEEN_LOOKS = 0.01


async def live_the_past_week(company: Company) -> None:
    """Needs a running worker. It ends an hour ago, with nothing left to decide."""
    life, clock = Life(company), company.desk.clock
    end = datetime.now(UTC) - timedelta(hours=1)
    for number in range(1, _ROUNDS + 1):
        clock.set(end - LENGTH * (1 - number / _ROUNDS))
        await life.routine()
        for happen in (*[life.thermostat_drifts] * _DRIFTS_PER_ROUND, life.mishap):
            await happen()
        await life.guest_writes()
        await _until_idle(company)
        clock.advance(minutes=company.chance.randint(2, 25))
        await _decide(company, makes_exception=number == _ROUND_OF_THE_EXCEPTION)
        await _until_idle(company)


async def _until_idle(company: Company) -> None:
    is_open = (Event.status == EventStatus.PENDING) | (Event.status == EventStatus.PROCESSING)
    reading, query = company.desk.read(company.owner), Event.select(Event.id).where(is_open)
    while await reading.db.value(query):  # noqa: ASYNC110 (the database is the only witness)
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)


async def _decide(company: Company, *, makes_exception: bool) -> None:
    decisions = []
    for action in await company.find(Action, Action.approval_status == ApprovalStatus.PENDING):
        reason = None
        if action.tool_name == "updateReservation":
            reason = "Housekeeping needs the afternoon. One extra hour at most."
        elif makes_exception and action.tool_name == "setDeviceTemperature":
            reason, makes_exception = "The painters need it as it is until tomorrow.", False
        decisions.append(
            company.do("rejectAction", actionId=action.id, reason=reason)
            if reason
            else company.do("approveAction", actionId=action.id, confirmStale=True)
        )
    await asyncio.gather(*decisions)
