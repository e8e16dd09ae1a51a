"""Log lines: JSON for a collector, or text for a terminal. Both carry ids and no secrets."""

import json
import logging
import sys
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime

from domain.access.actor import Actor
from domain.tracing import SUBJECT, TRACE_PARENT
from nightdesk.settings import Settings

_OWN_PACKAGES = ("nightdesk", "schema", "resolvers", "workers", "domain")


def start_logging(settings: Settings) -> None:
    as_json = settings.log_format == "json" if settings.log_format else not sys.stderr.isatty()
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if as_json else _Text())
    # Libraries stay at WARNING: their debug lines quote requests, which hold secrets.
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    for package in _OWN_PACKAGES:
        logging.getLogger(package).setLevel(settings.log_level.upper())


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record))


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        stack = fields.pop("exception", None)
        opening = [fields.pop(name) for name in ("time", "level", "logger", "message")]
        line = " ".join([*opening, *(f"{name}={value}" for name, value in fields.items())])
        return f"{line}\n{stack}" if stack else line


def _fields(record: logging.LogRecord) -> dict[str, str]:
    error = record.exc_info and record.exc_info[1]
    message = record.getMessage()
    fields = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        # Below its first line, asyncio quotes a failed task's exception.
        "message": message.partition("\n")[0] if error else message,
        **_ids(),
        "exception": "".join(_stack(error, set())).rstrip() if error else None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _ids() -> dict[str, str | None]:
    ids: dict[str, str | None] = {}
    if subject := SUBJECT.get():
        ids = {"organization_id": subject.organization_id, "agent_id": subject.agent_id}
        if isinstance(subject, Actor):
            ids["member_id"] = subject.member_id
        else:
            ids["session_id"] = subject.id
    if parent := TRACE_PARENT.get():
        _, ids["trace_id"], ids["span_id"], _ = parent.split("-")
    return ids


def _stack(error: BaseException, seen: set[int]) -> Iterator[str]:
    """A traceback without the exceptions' own words, which may quote a row, a URL or a code."""
    if id(error) in seen:
        return
    seen.add(id(error))
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    for earlier in (cause, *(error.exceptions if isinstance(error, BaseExceptionGroup) else ())):
        if earlier:
            yield from _stack(earlier, seen)
    yield "Traceback (most recent call last):\n"
    yield from traceback.format_tb(error.__traceback__)
    yield f"{type(error).__module__}.{type(error).__qualname__}\n".removeprefix("builtins.")
