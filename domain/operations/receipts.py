"""Lets a client repeat a request under an Idempotency-Key without repeating its effects.

Each mutation commits a receipt with its effect, so a repeat finds what is done even after a crash.
"""

import asyncio
import hashlib
from datetime import datetime, timedelta
from typing import Any, get_args, get_origin

import msgspec

from domain import errors, limits
from domain.access.actor import Actor
from domain.actions.outcomes import OUTSIDE_CALL_TIME, TIME_TO_RECORD
from domain.db import Col, Record, sealed
from domain.db.ids import new_id
from domain.desk import Desk, Work
from domain.errors import (
    Conflict,
    DomainError,
    Forbidden,
    InvalidInput,
    LimitExceeded,
    OutcomeUnknown,
    Unavailable,
)
from domain.operations.definition import Outside
from domain.operations.inputs import Shape
from domain.operations.perform import Call, perform

HEADER = "Idempotency-Key"

_POLL_SECONDS = 0.05
_UNCONFIRMED = "The call was sent and nothing confirmed it, so it is not sent again."


class KeyedRequest(Record, table="keyed_requests", prefix="keyed"):
    """Its id is a digest of the credential and the key."""

    fingerprint: Col[str] = sealed()
    permissions: Col[list[str]]
    run_id: Col[str]
    """Names its receipts, which a later use of an expired key must not find."""
    answer: Col[Any | None] = sealed()
    expires_at: Col[datetime]

    previewed = False


class Failure(msgspec.Struct):
    kind: str
    message: str
    field: str | None


class Receipt(Record, table="receipts", prefix="receipt"):
    """What came of one mutation in a keyed request."""

    result: Col[Any | None] = sealed()
    failure: Col[Failure | None] = sealed()
    awaited_until: Col[datetime | None]
    """Set while its outside call is under way."""
    expires_at: Col[datetime]

    previewed = False


class Keyed:
    """One try at a keyed request. Its mutations run in order, and each takes the next receipt."""

    def __init__(self, desk: Desk, actor: Actor, request: KeyedRequest) -> None:
        self.request = request
        self._desk = desk
        self._actor = actor
        self._mutations = 0

    @classmethod
    async def begin(cls, desk: Desk, actor: Actor, key: str, content: bytes) -> "Keyed":
        if not key:
            raise InvalidInput(f"{HEADER} is empty.", HEADER)
        if len(key) > limits.IDEMPOTENCY_KEY_CHARACTERS:
            longest = limits.IDEMPOTENCY_KEY_CHARACTERS
            raise LimitExceeded(f"An {HEADER} holds {longest} characters at most.", HEADER)
        request_id = hashlib.sha256(f"{actor.credential_id} {key}".encode()).hexdigest()
        fingerprint = hashlib.sha256(content).hexdigest()

        async def claim(work: Work) -> KeyedRequest:
            first = await work.db.find(KeyedRequest, request_id, lock=True)
            if first and first.expires_at > work.now:
                return first
            values = {
                "fingerprint": fingerprint,
                "permissions": sorted(actor.permissions),
                "run_id": new_id(Receipt.prefix),
                "answer": None,
                "expires_at": work.now + timedelta(hours=limits.IDEMPOTENCY_KEY_HOURS),
            }
            if first:
                return work.db.update(first, **values)
            return work.db.insert(KeyedRequest, id=request_id, **values)

        request = await desk.transact(actor, claim)
        if request.fingerprint != fingerprint:
            raise Conflict(f"This {HEADER} was used for a different request.", HEADER)
        if not actor.permissions.issuperset(request.permissions):
            raise Forbidden("You have lost a permission since you first sent this request.")
        return cls(desk, actor, request)

    async def keep(self, answer: Any) -> Any:
        """Stores the answer and gives it back, unless another try has stored one first."""

        async def store(work: Work) -> Any:
            request = await work.db.get(KeyedRequest, self.request.id, lock=True)
            return request.answer or work.db.update(request, answer=answer).answer

        return await self._desk.transact(self._actor, store)

    async def perform(self, call: Call) -> Any:
        self._mutations += 1
        receipt_id = f"{self.request.run_id}/{self._mutations}"
        try:
            receipt, result = await self._once(receipt_id, call)
        except (Unavailable, LimitExceeded):
            raise  # Nothing is settled, so a repeat tries again.
        except DomainError as error:
            receipt, result = await self._once(receipt_id, error)
        if isinstance(result, Outside):
            receipt = await self._desk.see_through(self._send(receipt, result))
        while receipt.awaited_until:
            if receipt.awaited_until <= self._desk.clock.now():
                raise OutcomeUnknown(_UNCONFIRMED)
            await asyncio.sleep(_POLL_SECONDS)
            receipt = await self._desk.read(self._actor).db.get(Receipt, receipt_id)
        if failure := receipt.failure:
            raise getattr(errors, failure.kind)(failure.message, failure.field)
        return msgspec.convert(
            receipt.result, _confirmed(call.operation.returns), dec_hook=_revived
        )

    async def _once(self, receipt_id: str, step: Call | DomainError) -> tuple[Receipt, Any]:
        """Performs a call, or records its error, unless another try has left a receipt."""

        async def settle(work: Work) -> tuple[Receipt, Any]:
            await work.db.get(KeyedRequest, self.request.id, lock=True)  # Tries take turns.
            if receipt := await work.db.find(Receipt, receipt_id):
                return receipt, None
            outcome = await perform(work, step) if isinstance(step, Call) else step
            columns = _columns(work, outcome) | {"expires_at": self.request.expires_at}
            return work.db.insert(Receipt, id=receipt_id, **columns), outcome

        return await self._desk.transact(self._actor, settle)

    async def _send(self, receipt: Receipt, call: Outside[Any]) -> Receipt:
        async def record(work: Work) -> Receipt:
            return work.db.update(receipt, **_columns(work, outcome))

        outcome: Any = OutcomeUnknown(_UNCONFIRMED)
        try:
            outcome = await call.send(receipt.id)
        except Unavailable:
            pass  # The database failed, perhaps after the call took effect.
        except DomainError as error:
            outcome = error
        finally:
            recorded = await self._desk.persist(self._actor, record, TIME_TO_RECORD)
        return recorded


async def drop_answer(work: Work, receipt: Receipt) -> None:
    """Makes a repeat of the receipt's request put its answer together again from the receipts."""
    of_run = KeyedRequest.select().where(KeyedRequest.run_id == receipt.id.partition("/")[0])
    for request in await work.db.all(KeyedRequest, of_run):
        work.db.update(request, answer=None)


def _columns(work: Work, outcome: Any) -> dict[str, Any]:
    result = failure = awaited_until = None
    if isinstance(outcome, Outside):
        awaited_until = work.now + OUTSIDE_CALL_TIME
    elif isinstance(outcome, DomainError):
        public = next(each for each in type(outcome).__mro__ if each.__module__ == errors.__name__)
        failure = Failure(public.__name__, outcome.message, outcome.field)
    else:
        result = msgspec.to_builtins(outcome, enc_hook=vars)
    return {"result": result, "failure": failure, "awaited_until": awaited_until}


def _confirmed(returns: Any) -> Any:
    """The type of an operation's result once any outside call has been made."""
    for each in (returns, *get_args(returns)):
        if get_origin(each) is Outside:
            return get_args(each)[0]
    return returns


def _revived(kind: type[Record | Shape], values: dict[str, Any]) -> Record | Shape:
    def converted(shapes: dict[str, Any]) -> dict[str, Any]:
        return {
            name: msgspec.convert(value, shapes.get(name, Any), dec_hook=_revived)
            for name, value in values.items()
        }

    if issubclass(kind, Record):
        columns = {name: get_args(each)[0] for name, each in kind.__annotations__.items()}
        return kind.new(**converted(columns))
    fields = {name: each.annotation for name, each in kind.model_fields.items()}
    return kind.model_construct(**converted(fields))
