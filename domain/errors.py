"""The failures that a caller is told about. Each `code` is part of the public API."""


class DomainError(Exception):
    code = "INTERNAL"

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.field = field


class Unauthenticated(DomainError):
    code = "UNAUTHENTICATED"


class Forbidden(DomainError):
    code = "FORBIDDEN"


class NotFound(DomainError):
    code = "NOT_FOUND"


class InvalidInput(DomainError):
    code = "INVALID_INPUT"


class Conflict(DomainError):
    code = "CONFLICT"


class LimitExceeded(DomainError):
    code = "LIMIT_EXCEEDED"


class CursorExpired(DomainError):
    code = "CURSOR_EXPIRED"


class Unavailable(DomainError):
    code = "UNAVAILABLE"


class OutsideFailure(DomainError):
    """A call to another system was refused, or certainly took no effect."""

    code = "UNAVAILABLE"


class Throttled(OutsideFailure):
    """Another system refused a call only because it has had too many of late."""


class OutcomeUnknown(DomainError):
    """A call to another system was sent, and nothing confirmed it."""

    code = "UNAVAILABLE"
