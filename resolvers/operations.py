"""Serves an operation as a GraphQL field."""

from typing import Any

from domain.operations.definition import Operation
from domain.operations.requests import request
from resolvers.context import Context
from resolvers.records import Resolver


def mutating(operation: Operation) -> Resolver:
    async def resolve(_: None, context: Context, input: object = None) -> Any:
        context.forget()
        return await request(
            context.work.desk, context.actor, operation, input or {}, context.keyed
        )

    return resolve


def querying(operation: Operation) -> Resolver:
    async def resolve(_: None, context: Context, **arguments: Any) -> Any:
        return await request(context.work.desk, context.actor, operation, arguments)

    return resolve
