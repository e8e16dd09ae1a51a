"""Reads a provider's error, and says whether the events are to blame for it."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from anthropic import APIStatusError

from domain.sessions.records import SessionFailure
from domain.sessions.steps import Failure

# A 404 is a model that is misspelt or retired. Every event would fail on it alike.
_NOT_THE_EVENTS_FAULT = {401, 402, 403, 404, 429, 502, 503, 529}
# The state of an account can also come as a 400, with a code or only in words.
_ACCOUNT_CODES = (
    "cmek_",
    "inference_geo_required",
    "organization_on_hold",
    "organization_type_not_supported",
    "parent_organization_required",
    "ServiceQuotaExceededException",
)
_ACCOUNT_WORDS = ("usage limits", "credit balance", "model identifier is invalid")
_LONGEST_MESSAGE = 500


def read_refusal(error: APIStatusError) -> Failure:
    status, headers = error.status_code, error.response.headers
    # Bedrock has its code in a header, and its words at the top of the body, in either spelling.
    body = error.body if isinstance(error.body, dict) else {}
    code = error.error_code or headers.get("x-amzn-errortype", "")
    said = str(error.api_message or body.get("message") or body.get("Message") or "")
    message = f"The provider answered {status}. {said[:_LONGEST_MESSAGE]}".strip()
    message = message.replace("\0", "").encode(errors="replace").decode()
    is_about_account = code.startswith(_ACCOUNT_CODES) or (
        status == 400 and any(words in said for words in _ACCOUNT_WORDS)
    )
    if status not in _NOT_THE_EVENTS_FAULT and not is_about_account:
        return Failure(SessionFailure.ERROR, message)
    wait = _wait(headers.get("retry-after", ""))
    return Failure(SessionFailure.PROVIDER_UNAVAILABLE, message, wait)


def _wait(retry_after: str) -> timedelta | None:
    """HTTP allows a number of seconds or a date."""
    with suppress(ValueError, OverflowError):
        return timedelta(seconds=float(retry_after))
    with suppress(ValueError, OverflowError, TypeError):  # TypeError: a date with no zone.
        return parsedate_to_datetime(retry_after) - datetime.now(UTC)
    return None
