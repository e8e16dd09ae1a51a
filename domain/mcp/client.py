"""What Nightdesk needs from a client for MCP servers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from domain.errors import OutsideFailure


@dataclass(frozen=True, slots=True)
class OfferedTool:
    """`fingerprint` changes with any part of the definition. `read_only` is the server's claim."""

    name: str
    description: str
    input_schema: dict[str, Any]
    read_only: bool
    fingerprint: str


@dataclass(frozen=True, slots=True)
class McpResult:
    text: str
    structured: Any = None


class ToolChanged(OutsideFailure):
    """The tool is gone, or is not the one that was reviewed. It was not called."""


class ToolFailed(OutsideFailure):
    """The server works, and its tool answered with an error."""


class Client(Protocol):
    async def list_tools(self) -> list[OfferedTool]: ...

    async def call_tool(
        self, name: str, arguments: Mapping[str, Any], fingerprint: str
    ) -> McpResult: ...


class McpClients(Protocol):
    async def open(self, url: str, headers: Mapping[str, str]) -> Client:
        """Sends nothing. Raises `InvalidInput` for credentials that cannot be right."""
