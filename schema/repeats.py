"""Gives a repeat of a request with an Idempotency-Key the answer that the first one got."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from graphql import DocumentNode, GraphQLError
from strawberry.types import ExecutionResult

from domain.errors import DomainError, LimitExceeded, Unavailable
from domain.operations.receipts import Keyed

_PASSING = {Unavailable.code, LimitExceeded.code, DomainError.code}


async def answered_once(
    keyed: Keyed, document: DocumentNode, run: Callable[[], Awaitable[ExecutionResult]]
) -> ExecutionResult:
    answer: dict[str, Any] | None = keyed.request.answer
    if answer is None:
        result = await run()
        errors = result.errors or []
        # A failure that may pass is not kept. The receipts guard what has already been done.
        if any((each.extensions or {}).get("code") in _PASSING for each in errors):
            return result
        answer = {"data": result.data, "errors": [_stored(each) for each in errors]}
        with suppress(Unavailable):
            answer = await keyed.keep(answer)
    assert answer and document.loc
    errors = [GraphQLError(source=document.loc.source, **each) for each in answer["errors"]]
    return ExecutionResult(answer["data"], errors or None)


def _stored(error: GraphQLError) -> dict[str, Any]:
    return {name: getattr(error, name) for name in ("message", "positions", "path", "extensions")}
