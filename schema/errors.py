"""Gives every error its `extensions.code`, and keeps the details of a fault out of the answer."""

import logging
import re

from graphql import GraphQLError, TokenKind, ValueNode

from domain.errors import DomainError, InvalidInput

logger = logging.getLogger(__name__)

_LONGEST_MESSAGE = 500
# GraphQL's own errors name their field only in words. The most exact wording comes first.
_NAMED_FIELD = [
    re.compile(pattern)
    for pattern in (
        r"^[^:]*(?:: )?Expected value of type '\w+' (?:not )?to include \w+ field '(\w+)'",
        r"^[^:]*invalid value at [\w.\[\]]*\.(\w+)[\d\[\]]*:",
        r"^[^\"]*?[Aa]rgument '(?:[\w.@]+\()?(\w+)",
        r"^Variable '\$(\w+)'",
    )
]
_NESTING = {TokenKind.BRACE_R: 1, TokenKind.BRACE_L: -1}


def explained(error: Exception) -> GraphQLError:
    """For an error that arose while a request was run."""
    located = error if isinstance(error, GraphQLError) else GraphQLError("", original_error=error)
    cause = located.original_error
    if isinstance(cause, DomainError):
        return _coded(located, cause)
    if located is error and (located.path is None or located.message.startswith("Argument '")):
        return rejected(located)
    logger.error("A request failed at %s", located.path, exc_info=cause or located)
    return _coded(located, DomainError("Something went wrong on the server. It has been logged."))


def rejected(error: GraphQLError) -> GraphQLError:
    """For a request that GraphQL itself refuses."""
    if isinstance(error.original_error, DomainError):
        return _coded(error, error.original_error)
    message = error.message[:_LONGEST_MESSAGE]
    named = next((found[1] for each in _NAMED_FIELD if (found := each.search(message))), None)
    return _coded(error, InvalidInput(message, named or _holder(error) or "query"))


def _holder(error: GraphQLError) -> str | None:
    """The argument or input field in which a faulty value is written."""
    node = error.nodes[0] if error.nodes else None
    token = node.loc.start_token.prev if isinstance(node, ValueNode) and node.loc else None
    depth = 0
    while token and token.prev:
        if token.kind is TokenKind.COLON and depth == 0:
            return token.prev.value
        depth += _NESTING.get(token.kind, 0)
        token = token.prev
    return None


def _coded(error: GraphQLError, cause: DomainError) -> GraphQLError:
    field = cause.field or ("input" if isinstance(cause, InvalidInput) else None)
    extensions = {"code": cause.code} | ({"field": field} if field else {})
    message = cause.message.encode(errors="replace").decode()
    return GraphQLError(
        message, error.nodes, error.source, error.positions, error.path, extensions=extensions
    )
