"""The two subscriptions: each catches up, sends SYNCED, and stays live."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from enum import StrEnum
from typing import Any, NamedTuple

from domain import feed
from domain.actions.listing import IS_PENDING
from domain.actions.masking import masked
from domain.actions.records import Action
from domain.agents.records import Agent
from domain.db import Record
from domain.errors import NotFound
from domain.feed import Cursor, Entry, Kind
from domain.sessions.records import Session, SessionStatus, Turn
from resolvers.context import Context
from resolvers.feed import Page, Subscriber, Tail

_ACTIONS_PER_READ = 250


class ActionUpdateKind(StrEnum):
    """RESET tells a client to empty its list. EXECUTED follows an approval, with its outcome."""

    RESET = "RESET"
    CURRENT = "CURRENT"
    SYNCED = "SYNCED"
    PROPOSED = "PROPOSED"
    DECIDED = "DECIDED"
    EXECUTED = "EXECUTED"


class SessionUpdateKind(StrEnum):
    """ACTION comes for each tool call, and again when an Auto call to a device has its outcome."""

    SYNCED = "SYNCED"
    STARTED = "STARTED"
    TEXT = "TEXT"
    ACTION = "ACTION"
    FINISHED = "FINISHED"


class ActionUpdate(NamedTuple):
    kind: ActionUpdateKind
    cursor: str | None = None
    action_id: str | None = None


class SessionUpdate(NamedTuple):
    kind: SessionUpdateKind
    cursor: str | None = None
    session_id: str | None = None
    action_id: str | None = None
    turn_id: str | None = None


class Message(NamedTuple):
    update: ActionUpdate | SessionUpdate
    page: Page


Messages = AsyncGenerator[Message]
Translator = Callable[[Cursor, Entry], Any]

_ACTION_KINDS = {
    Kind.ACTION_PROPOSED: ActionUpdateKind.PROPOSED,
    Kind.ACTION_DECIDED: ActionUpdateKind.DECIDED,
    Kind.ACTION_EXECUTED: ActionUpdateKind.EXECUTED,
}
_SESSION_KINDS = {
    Kind.SESSION_STARTED: SessionUpdateKind.STARTED,
    Kind.SESSION_TEXT: SessionUpdateKind.TEXT,
    Kind.SESSION_ACTION: SessionUpdateKind.ACTION,
    Kind.ACTION_PROPOSED: SessionUpdateKind.ACTION,
    Kind.SESSION_FINISHED: SessionUpdateKind.FINISHED,
}


async def pending_actions(_: None, context: Context, **arguments: Any) -> Messages:
    subscriber = _subscriber(context)
    agent = await _named(context, Agent, arguments.get("agentId"), "agentId")
    cursor, wanted = await _cursor(context, arguments.get("after")), arguments.get("kinds")

    def translate(cursor: Cursor, entry: Entry) -> ActionUpdate | None:
        kind = _ACTION_KINDS.get(entry.kind)
        if kind is None or (agent and entry.agent_id != agent.id):
            return None
        return ActionUpdate(kind, str(cursor), entry.subject_id)

    with context.caller.hub.join(subscriber) as tail:
        if cursor is None:
            if wanted is None or ActionUpdateKind.CURRENT in wanted:
                action_ids, cursor = await _pending_now(context, agent)
            else:
                action_ids, cursor = [], await feed.head(context.work.db)
            async for message in _current(tail, cursor, action_ids):
                subscriber.require_access()
                if _is_wanted(message, wanted):
                    yield message
            head = cursor
        else:
            head = await feed.head(context.work.db)
        synced = ActionUpdate(ActionUpdateKind.SYNCED)
        async with aclosing(_follow(tail, subscriber, cursor, head, translate, synced)) as messages:
            async for message in messages:
                if _is_wanted(message, wanted):
                    yield message


async def session_progress(_: None, context: Context, **arguments: Any) -> Messages:
    subscriber = _subscriber(context)
    agent = await _named(context, Agent, arguments.get("agentId"), "agentId")
    session = await _named(context, Session, arguments.get("sessionId"), "sessionId")
    cursor, wanted = await _cursor(context, arguments.get("after")), arguments.get("kinds")
    head = await feed.head(context.work.db)
    if cursor is None:
        cursor = Cursor.after_commit(session.feed_position) if session else head

    def translate(cursor: Cursor, entry: Entry) -> SessionUpdate | None:
        kind = _SESSION_KINDS.get(entry.kind)
        if (
            kind is None
            or (agent and entry.agent_id != agent.id)
            or (session and entry.session_id != session.id)
        ):
            return None
        action_id = entry.subject_id if kind is SessionUpdateKind.ACTION else None
        turn_id = entry.subject_id if kind is SessionUpdateKind.TEXT else None
        return SessionUpdate(kind, str(cursor), entry.session_id, action_id, turn_id)

    with context.caller.hub.join(subscriber) as tail:
        synced, is_synced = SessionUpdate(SessionUpdateKind.SYNCED), False
        async with aclosing(_follow(tail, subscriber, cursor, head, translate, synced)) as messages:
            async for message in messages:
                if _is_wanted(message, wanted):
                    yield message
                kind = message.update.kind
                is_synced |= kind is SessionUpdateKind.SYNCED
                if session and (
                    kind is SessionUpdateKind.FINISHED
                    or (is_synced and session.status is not SessionStatus.RUNNING)
                ):
                    break
        last = Message(synced._replace(cursor=message.update.cursor), message.page)
        if not is_synced and _is_wanted(last, wanted):
            yield last


async def text(update: SessionUpdate, context: Context) -> Any:
    if update.turn_id is None or update.session_id is None:
        return None
    session, turn = (
        await context.work.db.find(Session, update.session_id),
        await context.fetch(Turn, update.turn_id),
    )
    return masked(turn.text, session.secrets, context.actor) if session and turn else None


async def _follow(
    tail: Tail,
    subscriber: Subscriber,
    cursor: Cursor,
    head: Cursor,
    translate: Translator,
    synced: Any,
) -> Messages:
    def messages_of(page: Page) -> list[Message]:
        return [Message(update, page) for each in page.entries if (update := translate(*each))]

    while cursor < head:
        page = await tail.read_missed(cursor)
        for message in messages_of(page):
            subscriber.require_access()
            yield message
        cursor = page.end
    yield Message(synced._replace(cursor=str(cursor)), tail.blank_page(cursor))
    async for page in tail.pages(subscriber, cursor):
        for message in messages_of(page):
            subscriber.require_access()
            yield message


async def _pending_now(context: Context, agent: Record | None) -> tuple[list[str], Cursor]:
    """The actions that were pending at exactly one place in the feed, oldest first."""
    db = context.work.db
    cursor = await feed.head(db)
    query = Action.select(Action.id).where(IS_PENDING)
    pending = set(await db.values(query.where(Action.agent_id == agent.id) if agent else query))
    # The list was read somewhere between two heads, and the entries between them settle it.
    head = await feed.head(db)
    while cursor < head:
        entries = await feed.read(db, cursor)
        cursor = entries[-1][0]
        for _, entry in entries:
            if entry.kind is Kind.ACTION_DECIDED:
                pending.discard(entry.subject_id)
            elif entry.kind is Kind.ACTION_PROPOSED and (not agent or entry.agent_id == agent.id):
                pending.add(entry.subject_id)
    return sorted(pending), cursor


async def _current(tail: Tail, cursor: Cursor, action_ids: list[str]) -> Messages:
    yield Message(ActionUpdate(ActionUpdateKind.RESET), tail.blank_page(cursor))
    for start in range(0, len(action_ids), _ACTIONS_PER_READ):
        page = tail.blank_page(cursor)
        actions = await page.db.get_all(Action, action_ids[start : start + _ACTIONS_PER_READ])
        await page.db.preload(Session, (action.session_id for action in actions))
        for action in actions:
            yield Message(ActionUpdate(ActionUpdateKind.CURRENT, None, action.id), page)


def _subscriber(context: Context) -> Subscriber:
    context.actor.require("view_agents")
    assert context.caller.secret
    return Subscriber(context.actor, context.caller.secret)


async def _named(context: Context, kind: type[Any], record_id: str | None, field: str) -> Any:
    if record_id is None:
        return None
    if Record.kind_of(record_id) is kind and (
        record := await context.work.db.find(kind, record_id)
    ):
        return record
    raise NotFound(f"{field}: there is no such {kind.noun}.", field)


async def _cursor(context: Context, after: str | None) -> Cursor | None:
    if after is None:
        return None
    cursor = Cursor.parse(after)
    await feed.require_readable(context.work.db, cursor)
    return cursor


def _is_wanted(message: Message, kinds: Sequence[StrEnum] | None) -> bool:
    return kinds is None or message.update.kind in kinds
