"""Standard Webhooks signatures, in both directions."""

import base64
import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator
from standardwebhooks import Webhook, WebhookVerificationError

from domain.errors import Unauthenticated
from domain.operations.inputs import Name

_PREFIX = "whsec_"
_SHORTEST_KEY_BYTES = 24


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def _strong_enough(secret: str) -> str:
    key = secret.removeprefix(_PREFIX).rstrip("=")
    try:
        if len(base64.b64decode(key + "=" * (-len(key) % 4), validate=True)) >= _SHORTEST_KEY_BYTES:
            return secret
    except ValueError:
        pass
    raise ValueError(f"must be {_PREFIX} and at least {_SHORTEST_KEY_BYTES} bytes in base64")


SigningSecret = Annotated[Name, AfterValidator(_strong_enough)]


def signed_headers(secret: str, message_id: str, body: str) -> dict[str, str]:
    now = datetime.now(UTC)  # The receiver compares it with its own clock, not with the desk's.
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, body),
    }


def verify(secret: str, headers: Mapping[str, str], body: bytes) -> None:
    """Also refuses a request that was signed more than five minutes from now."""
    try:
        Webhook(secret).verify(body, dict(headers), json_parse=False)
    except WebhookVerificationError as error:
        raise Unauthenticated(f"The signature was refused: {str(error).lower()}.") from None
