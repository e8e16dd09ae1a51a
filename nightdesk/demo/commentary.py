"""Prints a line for each session, proposal and decision, as the change feed reports them."""

import asyncio

from domain import feed
from domain.actions.records import Action
from domain.agents.records import Agent
from domain.desk import Work
from domain.events.records import Event
from domain.rentals.records import Property
from domain.sessions.records import Briefing, Session
from nightdesk.demo.company import Company

_SECONDS_BETWEEN_LOOKS = 0.2


async def commentate(company: Company, cursor: feed.Cursor) -> None:
    while True:
        work = company.desk.read(company.owner)
        for position, entry in await feed.read(work.db, cursor):
            cursor = position
            if entry.agent_id and (line := await _line(work, entry)):
                agent = await work.db.get(Agent, entry.agent_id)
                print(f"{work.now.astimezone():%H:%M:%S}  {agent.name:<15} {line}", flush=True)
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)


async def _line(work: Work, entry: feed.Entry) -> str | None:
    if entry.kind is feed.Kind.SESSION_STARTED:
        session = await work.db.get(Session, entry.subject_id)
        briefing = await work.db.get(Briefing, session.id)
        types = {event.type for event in await work.db.get_all(Event, briefing.event_ids)}
        home = await work.db.find(Property, session.property_id)
        return f"session   {', '.join(sorted(types))}{f' at {home.name}' if home else ''}"
    if entry.kind in feed.ABOUT_ACTIONS and entry.kind is not feed.Kind.ACTION_EXECUTED:
        action = await work.db.get(Action, entry.subject_id)
        is_new = entry.kind is feed.Kind.ACTION_PROPOSED
        verb = (
            "proposes"
            if is_new
            else action.approval_status.lower().replace("auto_executed", "by rule")
        )
        return f"{verb:<9} {action.preview.summary}" if action.preview else None
    return None
