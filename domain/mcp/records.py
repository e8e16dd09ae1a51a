"""An organization's MCP servers, and the tools that they offer."""

from datetime import datetime
from urllib.parse import urlsplit

from domain.actions.masking import masked
from domain.db import Col, Record, column, index, reference, sealed, unscoped_index
from domain.desk import Desk
from domain.errors import DomainError
from domain.mcp.client import Client, McpClients, OfferedTool
from domain.web import host_of

PREFIX = "mcp_"
"""Starts the name of every MCP tool, and of none of ours."""
PERMISSION = "use_mcp_tools"

_LONGEST_ERROR = 2000
_SHORTEST_SECRET = 8


class McpServer(Record, table="mcp_servers", prefix="mcp", viewed_with="view_connectors"):
    name: Col[str]
    slug: Col[str | None]
    """Its part of its tools' names. None once it is removed."""
    url: Col[str] = sealed()
    """Some services put the key in the address."""
    headers: Col[dict[str, str]] = sealed()
    working: Col[bool | None]
    last_success_at: Col[datetime | None]
    last_error: Col[str | None] = sealed()
    last_error_at: Col[datetime | None]
    refresh_at: Col[datetime | None]
    created_at: Col[datetime]
    deleted_at: Col[datetime | None]

    indexes = (
        index("slug", unique=True, where="slug IS NOT NULL"),
        unscoped_index("refresh_at"),
    )

    @property
    def host(self) -> str:
        return host_of(self.url)

    @property
    def header_names(self) -> list[str]:
        return list(self.headers)

    async def client(self, desk: Desk) -> Client:
        return await desk.service(McpClients).open(self.url, self.headers)

    def without_secrets(self, text: str) -> str:
        """A server may quote the request that it was sent."""
        address = urlsplit(self.url)
        words = [word for value in self.headers.values() for word in value.split()]
        words += [pair.partition("=")[2] for pair in address.query.split("&")]
        words += [part for part in address.path.split("/") if not part.isalpha()]
        words.append(address.password or "")
        secrets = {word: "" for word in words if len(word) >= _SHORTEST_SECRET}
        return str(masked(text, secrets, None))

    def account_of(self, error: DomainError) -> str:
        """Cut only after masking, since half a secret would not be recognized."""
        return self.without_secrets(error.message)[:_LONGEST_ERROR]


class McpTool(Record, table="mcp_tools", prefix="mcptool", viewed_with="view_connectors"):
    server_id: Col[str] = reference(McpServer)
    name: Col[str]
    """What agents call it."""
    offered: Col[OfferedTool]
    reviewed: Col[OfferedTool | None]
    """The definition that was last accepted, while the offered one differs from it."""
    problem: Col[str | None]
    """Why no agent can be given it."""
    needs_review: Col[bool] = column(default=False)

    indexes = (index("name", unique=True), index("server_id"))

    @property
    def is_usable(self) -> bool:
        return not (self.needs_review or self.problem)
