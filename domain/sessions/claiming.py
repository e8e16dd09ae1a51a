"""Starts a session for each of an agent's lanes that has a batch due."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from domain import feed
from domain.access.actor import Confinement
from domain.access.records import organization_of
from domain.agents.budget import Budget
from domain.agents.records import Agent
from domain.agents.versions import Configuration, configuration_of
from domain.db import ORG
from domain.desk import Work
from domain.events.records import FOLLOW_UP, REPLAY, Event, EventStatus, Lane
from domain.events.skipping import skip_waiting_events
from domain.memory.loading import Library, Scopes, scopes_for
from domain.rentals.records import Property
from domain.sessions import outages
from domain.sessions.batches import next_batches
from domain.sessions.briefing import recent_proposals, write_briefing
from domain.sessions.prompt import Composed, prompt_for
from domain.sessions.records import Briefing, Outage, Session
from domain.sessions.replaying import rerun_for
from domain.sessions.retries import Inheritance, inheritance_of
from domain.sessions.steps import Claimed, Run

_LANES_PER_CLAIM = 64

_IS_WAITING = sa.and_(
    Lane.agent_id == sa.bindparam("agent"),
    Lane.due_at.is_not(None),
    Lane.session_id.is_(None),
    Lane.sandbox | sa.bindparam("is_active", type_=sa.Boolean),
    # Not an indexable test, so the planner cannot prefer the primary key to the queue's own index.
    Lane.organization_id + "" == ORG,
)
_DUE_LANES = (
    sa.select(Lane.table)
    .where(_IS_WAITING, Lane.due_at <= sa.bindparam("now"))
    .order_by(Lane.due_at)
    .limit(sa.bindparam("limit", type_=sa.Integer))
    .with_for_update(skip_locked=True, key_share=True)
)
_NEXT_DUE = (
    sa.select(Lane.due_at)
    .where(_IS_WAITING, Lane.due_at > sa.bindparam("now"))
    .order_by(Lane.due_at)
    .limit(1)
)


@dataclass
class _Start:
    """A session that is about to begin."""

    lane: Lane
    events: list[Event]
    inheritance: Inheritance
    scopes: Scopes
    session: Session


async def claim(work: Work, agent: Agent, budget: Budget, capacity: int) -> Claimed:
    if agent.deleted_at:  # An event can be routed while its agent is being deleted.
        await skip_waiting_events(work, agent.id)
        return Claimed([], None)
    limit = min(capacity, _LANES_PER_CLAIM, agent.max_concurrent_sessions - budget.running)
    if limit <= 0 or not budget.has_room:
        return Claimed([], None)
    configuration = await configuration_of(work, agent.version_id)
    model = configuration.version.model or work.desk.policy.default_model
    outage = await work.db.find(Outage, model) and await work.db.find(Outage, model, lock=True)
    if outage:
        if outage.retry_at > work.now:
            return Claimed([], outage.retry_at)
        if await outages.is_being_probed(work, outage):
            return Claimed([], None)
        limit = 1
    waiting = {"agent": agent.id, "is_active": not agent.paused, "now": work.now}
    lanes = await work.db.all(Lane, _DUE_LANES, limit=limit, **waiting)
    batches = await next_batches(work, lanes)
    next_due_at: datetime | None = (
        work.now if len(lanes) == limit else await work.db.value(_NEXT_DUE, **waiting)
    )
    fresh = [(lane, events) for lane, events in batches if events[0].type != REPLAY]
    runs = await _start_all(work, agent, configuration, model, budget, fresh) if fresh else []
    for lane, events in batches:
        if events[0].type == REPLAY and budget.has_room:
            runs += await _start_replay(work, budget, lane, events)
    if outage and runs:
        work.db.update(outage, probe_session_id=runs[0].session.id)
        return Claimed([replace(runs[0], is_probe=True)], None)
    return Claimed(runs, next_due_at)


async def _start_all(
    work: Work,
    agent: Agent,
    configuration: Configuration,
    model: str,
    budget: Budget,
    batches: list[tuple[Lane, list[Event]]],
) -> list[Run]:
    prompt = await prompt_for(work, configuration)
    shared = await _shared_columns(work, configuration, prompt, model)
    await work.db.preload(
        Property, _present(each.property_id for _, events in batches for each in events)
    )
    starts = []
    for lane, events in batches:
        inheritance = await inheritance_of(work, events, model, prompt.prompt.id)
        property_ids, reservation_ids = (
            _present(each.property_id for each in events),
            _present(each.reservation_id for each in events),
        )
        scopes = await scopes_for(work, property_ids, reservation_ids, agent.id)
        starts.append(
            _Start(lane, events, inheritance, scopes, _session(events, inheritance, shared))
        )
    library = await Library.read(work, (start.scopes for start in starts))
    confines = configuration.version.guest_confinement
    for start in starts:
        start.session = start.session.but(guest=_confinement(start, library) if confines else None)
    proposals = await recent_proposals(work, {start.session.proposal_lane_id for start in starts})
    runs = []
    for start in starts:
        if budget.has_room:
            briefing = await _briefing(
                work, start, library, proposals[start.session.proposal_lane_id], confines
            )
            runs.append(_begin(work, start, prompt, briefing, budget))
    return runs


async def _start_replay(work: Work, budget: Budget, lane: Lane, events: list[Event]) -> list[Run]:
    """It gets the first message of the session that it replays, with the memories of that time."""
    rerun = await rerun_for(work, lane, events[0])
    if rerun is None:
        return []
    prompt = await prompt_for(work, rerun.draft)
    inheritance = await inheritance_of(work, events, rerun.model, prompt.prompt.id)
    shared = await _shared_columns(work, rerun.draft, prompt, rerun.model)
    session = _session(events, inheritance, shared).but(
        guest=rerun.original.guest, is_follow_up=rerun.original.is_follow_up
    )
    briefing = rerun.briefing.but(
        id=session.id, event_ids=[events[0].id], inherited=list(inheritance.exchanges)
    )
    run = _begin(work, _Start(lane, events, inheritance, (), session), prompt, briefing, budget)
    return [replace(run, is_probe=rerun.is_probe)]


async def _shared_columns(
    work: Work, configuration: Configuration, prompt: Composed, model: str
) -> dict[str, object]:
    version = configuration.version
    return {
        "organization_id": version.organization_id,
        "agent_id": version.agent_id,
        "version_id": version.id,
        "prompt_id": prompt.prompt.id,
        "model": model,
        "feed_position": (await feed.head(work.db)).position - 1,
        "lease_expires_at": work.now + work.desk.policy.lease,
        "created_at": work.now,
    }


def _session(events: list[Event], inheritance: Inheritance, shared: dict[str, object]) -> Session:
    head, previous = events[0], inheritance.previous
    return Session.new(
        lane_id=head.lane_id,
        chain_id=head.chain_id or head.id,
        depth=head.depth,
        property_id=_shared_by_all(each.property_id for each in events),
        reservation_id=_shared_by_all(each.reservation_id for each in events),
        sandbox=head.sandbox,
        dry_run=head.dry_run,
        is_follow_up=head.type == FOLLOW_UP,
        event_count=len(events),
        retry_of_id=previous and previous.id,
        secrets=previous and previous.secrets,
        hold=0,
        **shared,
    )


def _confinement(start: _Start, library: Library) -> Confinement | None:
    """A guest's words confine a session, be they in an event, a failed attempt or a memory."""
    session, previous = start.session, start.inheritance.previous
    if guest := start.events[0].guest:
        return guest
    if previous and (previous.guest or start.inheritance.briefing):
        return previous.guest
    if session.reservation_id and library.holds_guest_words(session.reservation_id):
        return Confinement(session.reservation_id, session.property_id)
    return None


async def _briefing(
    work: Work, start: _Start, library: Library, proposals: list[dict[str, object]], confines: bool
) -> Briefing:
    session, inheritance = start.session, start.inheritance
    if inheritance.briefing:
        return inheritance.briefing.but(
            id=session.id,
            inherited=list(inheritance.exchanges),
            unrepeatable_session_ids=list(inheritance.unrepeatable_session_ids),
        )
    scopes = start.scopes
    if guest := session.guest:  # An agent's private notes may speak of other stays.
        scopes = await scopes_for(
            work, _present([guest.property_id]), _present([guest.reservation_id]), None
        )
    knowledge = library.knowledge(scopes, with_guest_words=bool(guest) or not confines)
    organization = await organization_of(work)
    where = await work.db.find(Property, session.property_id) or organization
    text = write_briefing(
        organization,
        work.now,
        ZoneInfo(where.timezone),
        knowledge,
        proposals,
        inheritance.already_ran,
        start.events,
        is_confined=guest is not None,
    )
    return Briefing.new(
        id=session.id,
        organization_id=session.organization_id,
        event_ids=[event.id for event in start.events],
        memory_version_ids=[each.version_id for each in knowledge.memories],
        memories_omitted=knowledge.omitted,
        text=text,
        unrepeatable_session_ids=list(inheritance.unrepeatable_session_ids),
    )


def _begin(work: Work, start: _Start, prompt: Composed, briefing: Briefing, budget: Budget) -> Run:
    db, session, head = work.db, start.session, start.events[0]
    events = [
        db.update(
            event,
            status=EventStatus.PROCESSING,
            batch_id=head.batch_id or session.id,
            session_ids=[*event.session_ids, session.id],
        )
        for event in start.events
    ]
    run = Run(session, prompt, db.add(briefing), events, list(start.inheritance.exchanges))
    session = db.add(session.but(hold=budget.hold(run.greatest_cost)))
    db.update(start.lane, session_id=session.id, due_at=None)
    budget.running += 1
    budget.count(session.model, sessions=1, events=0 if head.session_ids else len(events))
    work.announce(
        feed.Kind.SESSION_STARTED,
        subject_id=session.id,
        agent_id=session.agent_id,
        session_id=session.id,
    )
    return replace(run, session=session)


def _present(ids: Iterable[str | None]) -> list[str]:
    return [each for each in ids if each]


def _shared_by_all(ids: Iterable[str | None]) -> str | None:
    first, *others = set(ids)
    return None if others else first
