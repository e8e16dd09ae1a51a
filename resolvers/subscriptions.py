"""The two subscriptions: each catches up, sends SYNCED, and stays live."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from domain import feed
from domain.actions.inbox import pending_now
from domain.actions.masking import masked
from domain.actions.records import Action
from domain.agents.records import Agent
from domain.db import Record
from domain.errors import NotFound
from domain.feed import Cursor, Entry, Kind
from domain.sessions.records import Session, SessionStatus, Turn
from resolvers.context import Context
from resolvers.feed import Page, Subscriber, Tail
from resolvers.records import Resolver

R = TypeVar("R", bound=Record)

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


Update = ActionUpdate | SessionUpdate


class Message(NamedTuple):
    update: Update
    page: Page


Messages = AsyncGenerator[Message]
Translator = Callable[[Cursor, Entry], Update | None]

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


class _Subscription(NamedTuple):
    """One subscriber's place at its organization's feed, and the arguments that it gave."""

    context: Context
    subscriber: Subscriber
    tail: Tail
    arguments: dict[str, Any]

    def wants(self, kind: StrEnum) -> bool:
        kinds = self.arguments.get("kinds")
        return kinds is None or kind in kinds

    async def named(self, kind: type[R], field: str) -> R | None:
        if (record_id := self.arguments.get(field)) is None:
            return None
        db = self.context.work.db
        if Record.kind_of(record_id) is kind and (record := await db.find(kind, record_id)):
            return record
        raise NotFound(f"{field}: there is no such {kind.noun}.", field)

    async def after(self) -> Cursor | None:
        if (text := self.arguments.get("after")) is None:
            return None
        cursor = Cursor.parse(text)
        await feed.require_readable(self.context.work.db, cursor)
        return cursor

    async def follow(
        self, cursor: Cursor, head: Cursor, translate: Translator, synced: Update
    ) -> Messages:
        """What follows the cursor: up to `head`, then `synced`, and then all that comes."""

        def messages_of(page: Page) -> list[Message]:
            return [Message(update, page) for each in page.entries if (update := translate(*each))]

        while cursor < head:
            page = await self.tail.read_missed(cursor)
            for message in messages_of(page):
                yield message
            cursor = page.end
        yield Message(synced._replace(cursor=str(cursor)), self.tail.blank_page(cursor))
        async for page in self.tail.pages(self.subscriber, cursor):
            for message in messages_of(page):
                yield message


def _source(messages_for: Callable[[_Subscription], Messages]) -> Resolver:
    """Sends the kinds of message that a subscriber asked for, while it may still see them."""

    async def subscribe(_: None, context: Context, **arguments: Any) -> Messages:
        context.actor.require("view_agents")
        assert context.caller.secret
        subscriber = Subscriber(context.actor, context.caller.secret)
        with context.caller.hub.join(subscriber) as tail:
            subscription = _Subscription(context, subscriber, tail, arguments)
            async with aclosing(messages_for(subscription)) as messages:
                async for message in messages:
                    subscriber.require_access()
                    if subscription.wants(message.update.kind):
                        yield message

    return subscribe


@_source
async def pending_actions(subscription: _Subscription) -> Messages:
    db = subscription.context.work.db
    agent = await subscription.named(Agent, "agentId")

    def translate(cursor: Cursor, entry: Entry) -> ActionUpdate | None:
        kind = _ACTION_KINDS.get(entry.kind)
        if kind is None or (agent and entry.agent_id != agent.id):
            return None
        return ActionUpdate(kind, str(cursor), entry.subject_id)

    if cursor := await subscription.after():
        head = await feed.head(db)
    else:
        if subscription.wants(ActionUpdateKind.CURRENT):
            action_ids, head = await pending_now(db, agent.id if agent else None)
        else:
            action_ids, head = [], await feed.head(db)
        async for message in _current(subscription.tail, head, action_ids):
            yield message
    synced = ActionUpdate(ActionUpdateKind.SYNCED)
    async for message in subscription.follow(cursor or head, head, translate, synced):
        yield message


@_source
async def session_progress(subscription: _Subscription) -> Messages:
    agent = await subscription.named(Agent, "agentId")
    session = await subscription.named(Session, "sessionId")
    cursor = await subscription.after()
    head = await feed.head(subscription.context.work.db)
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

    synced, is_synced = SessionUpdate(SessionUpdateKind.SYNCED), False
    async for message in subscription.follow(cursor, head, translate, synced):
        yield message
        kind = message.update.kind
        is_synced |= kind is SessionUpdateKind.SYNCED
        if session and (
            kind is SessionUpdateKind.FINISHED
            or (is_synced and session.status is not SessionStatus.RUNNING)
        ):
            break
    if not is_synced:  # The session finished while the subscriber was catching up.
        yield Message(synced._replace(cursor=message.update.cursor), message.page)


async def text(update: SessionUpdate, context: Context) -> Any:
    if update.turn_id is None or update.session_id is None:
        return None
    session = await context.work.db.find(Session, update.session_id)
    turn = await context.fetch(Turn, update.turn_id)
    return masked(turn.text, session.secrets, context.actor) if session and turn else None


async def _current(tail: Tail, cursor: Cursor, action_ids: list[str]) -> Messages:
    yield Message(ActionUpdate(ActionUpdateKind.RESET), tail.blank_page(cursor))
    for start in range(0, len(action_ids), _ACTIONS_PER_READ):
        page = tail.blank_page(cursor)
        actions = await page.db.get_all(Action, action_ids[start : start + _ACTIONS_PER_READ])
        await page.db.preload(Session, (action.session_id for action in actions))
        for action in actions:
            yield Message(ActionUpdate(ActionUpdateKind.CURRENT, None, action.id), page)
