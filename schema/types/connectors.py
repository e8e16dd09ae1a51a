from datetime import datetime
from typing import Any

from domain.connectors.driver import DeviceProvider
from domain.connectors.records import DeviceConnector
from domain.mcp.client import OfferedTool
from domain.mcp.records import McpServer, McpTool
from domain.operations.inputs import Long
from domain.rentals.records import Device
from resolvers.records import children
from schema.declare import field, reference, shows

_WORKING = "Whether the last contact succeeded."
_LAST_SUCCESS = "When it last answered."
_LAST_ERROR = "The last failure. It stays on show after a success."


@shows(DeviceConnector)
class DeviceConnectorType:
    """A link to a system that controls real devices. Its secret is never shown."""

    name: str = field("What the team calls it.")
    provider: DeviceProvider = field("The system.")
    url: str = field("Its address.")
    devices: list[Device] = field("Its assigned devices.", children(Device, Device.connector_id))
    working: bool | None = field(_WORKING)
    last_success_at: datetime | None = field(_LAST_SUCCESS)
    last_error: str | None = field(_LAST_ERROR)
    last_error_at: datetime | None = field("When that was.")
    min_change_celsius: float = field("A reading is an event once it is this far from the last.")
    offline_grace_seconds: int = field("An outage that heals in this time is no event.")
    repeat_alert_seconds: int = field("The same alert from a device is dropped for this long.")
    dropped_readings: Long = field("Changes of temperature that were too small to pass on.")
    dropped_outages: Long = field("Outages that healed in time.")
    dropped_alerts: Long = field("Repeats of an alert that had been passed on.")
    created_at: datetime = field("When it was added.")


@shows(McpServer)
class McpServerType:
    """An MCP server. Its address and its headers' values are never shown."""

    name: str = field("What the team calls it.")
    host: str = field("The host in its address.")
    header_names: list[str] = field("The headers that it is sent.")
    tools: list[McpTool] = field("What it offers.", children(McpTool, McpTool.server_id))
    working: bool | None = field(_WORKING)
    last_success_at: datetime | None = field(_LAST_SUCCESS)
    last_error: str | None = field(_LAST_ERROR)
    last_error_at: datetime | None = field("When that was.")
    created_at: datetime = field("When it was added.")


@shows(OfferedTool)
class OfferedToolType:
    """A tool's definition, in its server's words."""

    name: str = field("Its name on the server.")
    description: str = field("What a model is told about it.")
    input_schema: Any = field("The JSON Schema of its arguments.")
    read_only: bool = field("The server's claim that it changes nothing. No rule relies on it.")
    fingerprint: str = field("Changes with any part of the definition.")


@shows(McpTool)
class McpToolType:
    """A tool of an MCP server."""

    name: str = field("The name for `setToolModes`.")
    server: McpServer = reference("Who offers it.")
    offered: OfferedTool = field("Its definition now.")
    needs_review: bool = field("It has changed, and no agent can have it until `acceptMcpTool`.")
    reviewed: OfferedTool | None = field("While it needs review, what it was before.")
    problem: str | None = field("Why no agent can be given it.")
