"""Gives every error its `extensions.code`, and keeps the details of a fault out of the answer."""

import logging
import re

from graphql import GraphQLError

from domain.errors import DomainError, InvalidInput

logger = logging.getLogger(__name__)

_NAMED_FIELD = [
    re.compile(pattern)
    for pattern in (
        r"(?:required|unknown) field '(?:\w+\.)?(\w+)'",
        r"invalid value at [\w.\[\]]*\.(\w+)[\d\[\]]*:",
        r"[Aa]rgument '(?:[\w.]+\()?(\w+)",
        r"Variable '\$(\w+)'",
    )
]


def explained(error: Exception) -> GraphQLError:
    """For an error that arose while a request was run."""
    located = error if isinstance(error, GraphQLError) else GraphQLError("", original_error=error)
    cause = located.original_error
    if isinstance(cause, DomainError):
        return _coded(located, cause)
    if located.path is None and isinstance(error, GraphQLError):
        return rejected(error)
    logger.error("A request failed at %s", located.path, exc_info=cause or located)
    return _coded(located, DomainError("Something went wrong on the server. It has been logged."))


def rejected(error: GraphQLError) -> GraphQLError:
    """For a request that was refused before it ran."""
    if isinstance(error.original_error, DomainError):
        return _coded(error, error.original_error)
    found = next(filter(None, (pattern.search(error.message) for pattern in _NAMED_FIELD)), None)
    return _coded(error, InvalidInput(error.message[:500], found[1] if found else None))


def _coded(error: GraphQLError, cause: DomainError) -> GraphQLError:
    extensions = {"code": cause.code} | ({"field": cause.field} if cause.field else {})
    message = cause.message.encode(errors="replace").decode()
    return GraphQLError(
        message, error.nodes, error.source, error.positions, error.path, extensions=extensions
    )
