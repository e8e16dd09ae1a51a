"""Runs a request: authenticates it, checks its document once, and shares subscription messages."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Iterable
from contextlib import aclosing
from dataclasses import dataclass, replace
from types import CoroutineType
from typing import Any, TypeGuard

import graphql
import msgspec
import strawberry
from graphql import DocumentNode, GraphQLError, GraphQLSchema
from graphql.execution import Executor
from strawberry.types import ExecutionResult
from strawberry.types.execution import PreExecutionError
from strawberry.types.graphql import OperationType

from domain.access.actor import Actor
from domain.access.authentication import authenticate
from domain.access.pace import Pace
from domain.desk import Work
from domain.errors import InvalidInput
from domain.operations.inputs import require_storable
from domain.tracing import SUBJECT
from resolvers.context import Caller, Context
from resolvers.subscriptions import Message
from schema import repeats
from schema.documents import Documents, Invalid
from schema.errors import explained, rejected

_AWAITABLES = (CoroutineType, asyncio.Future)


@dataclass(frozen=True)
class Request:
    document: DocumentNode
    operation_type: OperationType
    operation_name: str | None
    variables: dict[str, Any] | None
    context: Context


class Refused(Exception):
    """The request is not run at all."""

    def __init__(self, errors: Iterable[GraphQLError]) -> None:
        self.result = PreExecutionError(data=None, errors=list(errors))


class Schema(strawberry.Schema):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.core: GraphQLSchema = self._schema
        self._documents = Documents(self.core)

    async def execute(self, query: str | None, *_: Any, **options: Any) -> ExecutionResult:
        try:
            return await self._answer(await self._admit(query, **options))
        except Refused as refusal:
            return refusal.result

    async def stream(
        self, query: str | None, *_: Any, **options: Any
    ) -> AsyncGenerator[ExecutionResult]:
        return self._results(query, options)

    async def _results(
        self, query: str | None, options: dict[str, Any]
    ) -> AsyncGenerator[ExecutionResult]:
        started = False
        try:
            request = await self._admit(query, **options)
            if request.operation_type is not OperationType.SUBSCRIPTION:
                yield await self._answer(request)
                return
            variables = msgspec.json.encode(request.variables, order="sorted")
            # A message does not depend on who reads it, only on what they may see.
            reader = replace(request.context.actor, member_id=None, credential_id=None)
            audience = (reader.permissions, query, request.operation_name, variables)
            async with aclosing(await self._subscribe(request)) as messages:
                async for message in messages:
                    started = True
                    yield await self._shared(request, message, reader, audience)
        except Refused as refusal:
            yield refusal.result
        except Exception as error:
            yield (ExecutionResult if started else PreExecutionError)(None, [explained(error)])

    async def _admit(
        self,
        query: str | None,
        context_value: Caller,
        variable_values: dict[str, Any] | None = None,
        operation_name: str | None = None,
        allowed_operation_types: Iterable[OperationType] = tuple(OperationType),
        **_: Any,
    ) -> Request:
        caller, desk = context_value, context_value.desk
        try:
            actor = await authenticate(desk, caller.secret)
            desk.once(Pace).admit(actor)
            require_storable(variable_values, "variables")
            document, costs = await self._documents.checked(query or "")
            operation = graphql.get_operation_ast(document, operation_name)
            if operation is None:
                raise InvalidInput("Name one of the document's operations.", "operationName")
            operation_type = OperationType(operation.operation.value)
            if operation_type not in allowed_operation_types:
                raise InvalidInput("A mutation must be sent by POST.", "method")
            name = operation.name.value if operation.name else None
            costs[name].require_affordable(variable_values)
            context = Context(caller, desk.read(actor))
            if caller.idempotency_key is not None and operation_type is OperationType.MUTATION:
                sent = [query, operation_name, variable_values or None]
                context.keyed = await repeats.begin(desk, actor, caller.idempotency_key, sent)
        except Invalid as invalid:
            raise Refused(map(rejected, invalid.errors)) from None
        except Exception as error:
            raise Refused([explained(error)]) from None
        return Request(document, operation_type, name, variable_values, context)

    async def _answer(self, request: Request) -> ExecutionResult:
        caller, kind = request.context.caller, request.operation_type.value
        SUBJECT.set(request.context.actor)
        with caller.desk.tracer.request(kind, request.operation_name, caller.headers) as span:
            if keyed := request.context.keyed:
                result = await repeats.answer(keyed, request.document, lambda: self._run(request))
            else:
                result = await self._run(request)
            if result.errors:
                span.note((result.errors[0].extensions or {}).get("code"))
        return result

    async def _run(self, request: Request, root: object = None) -> ExecutionResult:
        if request.operation_type is OperationType.SUBSCRIPTION and root is None:
            problem = "A subscription needs a WebSocket, or `Accept: text/event-stream`."
            raise Refused([rejected(GraphQLError(problem))])
        outcome = self._executor(request, root).execute_operation()
        if root is not None and _is_awaitable(outcome):
            outcome = asyncio.shield(outcome)  # A subscriber who leaves strands no resolver.
        result: Any = await outcome if _is_awaitable(outcome) else outcome
        return ExecutionResult(
            result.data, [explained(each) for each in result.errors or ()] or None
        )

    def _executor(self, request: Request, root: object = None) -> Executor[Any]:
        executor = Executor.build(
            self.core,
            request.document,
            root,
            request.context,
            request.variables,
            request.operation_name,
            is_awaitable=_is_awaitable,
        )
        if isinstance(executor, list):
            raise Refused(map(rejected, executor))
        return executor

    async def _subscribe(self, request: Request) -> AsyncGenerator[Message]:
        opening = graphql.create_source_event_stream(self._executor(request))
        source: Any = await opening if _is_awaitable(opening) else opening
        if isinstance(source, graphql.ExecutionResult):
            raise Refused(map(explained, source.errors or ()))
        return source  # type: ignore[no-any-return]

    async def _shared(
        self, request: Request, message: Message, reader: Actor, audience: object
    ) -> ExecutionResult:
        """Subscribers who would get the same answer share one execution of a message."""
        results = message.page.results
        key = (message.update, audience)
        while key in results:
            if result := results[key].done() and results[key].result():
                return result  # type: ignore[no-any-return]
            await asyncio.shield(results[key])
        shared = results[key] = asyncio.get_running_loop().create_future()
        caller, page = request.context.caller, message.page
        context = Context(caller, Work(caller.desk, page.db, reader, page.read_at))
        try:
            result = await self._run(replace(request, context=context), message.update)
        except BaseException:
            del results[key]  # This subscriber left, so the next one runs it.
            shared.set_result(None)
            raise
        shared.set_result(result)
        return result


def _is_awaitable(value: Any) -> TypeGuard[Awaitable[Any]]:
    return isinstance(value, _AWAITABLES)
