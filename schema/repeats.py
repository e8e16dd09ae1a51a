"""Gives a repeat of a request with an Idempotency-Key the answer that the first one got."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec
from graphql import DocumentNode, GraphQLError
from strawberry.types import ExecutionResult

from domain.access.actor import Actor
from domain.desk import Desk
from domain.errors import DomainError, LimitExceeded, Unavailable
from domain.operations.inputs import require_storable
from domain.operations.receipts import HEADER, Keyed

_PASSING = {Unavailable.code, LimitExceeded.code, DomainError.code}


async def begin(desk: Desk, actor: Actor, key: str, sent: object) -> Keyed:
    require_storable(key, HEADER)
    return await Keyed.begin(desk, actor, key, msgspec.json.encode(sent, order="sorted"))


async def answer(
    keyed: Keyed, document: DocumentNode, run: Callable[[], Awaitable[ExecutionResult]]
) -> ExecutionResult:
    kept: dict[str, Any] | None = keyed.request.answer
    if kept is None:
        result = await run()
        errors = result.errors or []
        # A failure that may pass is not kept. The receipts guard what has already been done.
        if any((each.extensions or {}).get("code") in _PASSING for each in errors):
            return result
        kept = {"data": result.data, "errors": [_stored(each) for each in errors]}
        with suppress(Unavailable):
            kept = await keyed.keep(kept)
    assert kept and document.loc
    errors = [GraphQLError(source=document.loc.source, **each) for each in kept["errors"]]
    return ExecutionResult(kept["data"], errors or None)


def _stored(error: GraphQLError) -> dict[str, Any]:
    return {name: getattr(error, name) for name in ("message", "positions", "path", "extensions")}
