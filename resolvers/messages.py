"""The text of messages, as each reader may see it."""

from domain.messages.records import GuestMessage, TeamNotice
from domain.messages.secrets import as_read_by, secrets_at
from resolvers.context import Context


async def readable_text(message: GuestMessage | TeamNotice, context: Context) -> str:
    secrets = await context.load(secrets_at, message.property_id) if message.property_id else {}
    if isinstance(message, GuestMessage):
        secrets = secrets | (message.secrets or {})
    return as_read_by(context.actor, message.text, secrets)
