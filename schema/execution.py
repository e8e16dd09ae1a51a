"""Runs a request: authenticates it, checks its document once, and shares subscription messages."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Iterable
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import lru_cache
from types import CoroutineType
from typing import Any, TypeGuard

import graphql
import msgspec
import strawberry
from graphql import DocumentNode, GraphQLError, GraphQLSchema
from graphql.execution import Executor
from strawberry.exceptions import MissingQueryError
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.types import ExecutionResult
from strawberry.types.execution import PreExecutionError
from strawberry.types.graphql import OperationType

from domain.access.actor import Actor
from domain.access.authentication import authenticate
from domain.desk import Work
from domain.errors import DomainError, LimitExceeded
from domain.operations.inputs import require_storable
from resolvers.context import Caller, Context
from resolvers.subscriptions import Message
from schema.errors import explained, rejected

_AWAITABLES = (CoroutineType, asyncio.Future)
_CACHED_DOCUMENTS = 512
_LONGEST_CACHED_QUERY = 20_000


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
        self._cached_document = lru_cache(_CACHED_DOCUMENTS)(self._document)

    async def execute(self, query: str | None, *_: Any, **options: Any) -> ExecutionResult:
        try:
            return await self._run(await self._admit(query, **options))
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
                yield await self._run(request)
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
        except (MissingQueryError, CannotGetOperationTypeError, InvalidOperationTypeError):
            problem = GraphQLError("The request names no operation that can run here.")
            yield PreExecutionError(data=None, errors=[rejected(problem)])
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
        if not query:
            raise MissingQueryError
        caller = context_value
        try:
            actor = await authenticate(caller.desk, caller.secret)
            require_storable(variable_values, "variables")
        except DomainError as error:
            raise Refused([explained(error)]) from None
        check = self._document if len(query) > _LONGEST_CACHED_QUERY else self._cached_document
        document = check(query)
        operation = graphql.get_operation_ast(document, operation_name)
        if operation is None:
            raise CannotGetOperationTypeError(operation_name)
        operation_type = OperationType(operation.operation.value)
        if operation_type not in allowed_operation_types:
            raise InvalidOperationTypeError(operation_type)
        context = Context(caller, caller.desk.read(actor))
        return Request(document, operation_type, operation_name, variable_values, context)

    def _document(self, query: str) -> DocumentNode:
        try:
            document = graphql.parse(query)
            errors = graphql.validate(self.core, document)
        except GraphQLError as error:
            errors = [error]
        except RecursionError:
            raise Refused([explained(LimitExceeded("The query is nested too deeply."))]) from None
        if errors:
            raise Refused(map(rejected, errors))
        return document

    async def _run(self, request: Request, root: object = None) -> ExecutionResult:
        if request.operation_type is OperationType.SUBSCRIPTION and root is None:
            problem = "A subscription needs a WebSocket, or `Accept: text/event-stream`."
            raise Refused([rejected(GraphQLError(problem))])
        outcome = self._executor(request, root).execute_operation()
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
