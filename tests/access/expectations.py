"""What the walks expect, stated apart from the product. A failure names the table to extend."""

from tests.support.rentals import days

AGENTS, CONNECTORS = {"view_agents"}, {"view_connectors"}
RESERVATIONS = "Guest,Check-in,Check-out\nAna,2031-05-01,2031-05-04"

VIEWED_WITH = {
    "AccessCode": {"view_codes"},
    "Action": AGENTS,
    "Agent": AGENTS,
    "AgentVersion": AGENTS,
    "ApiKey": {"view_members"},
    "AuditEntry": {"view_organization"},
    "CalendarFeed": CONNECTORS,
    "Department": {"view_tasks"},
    "Device": {"view_devices"},
    "DeviceConnector": CONNECTORS,
    "Event": AGENTS,
    "FileImport": {"view_reservations"},
    "GuestMessage": {"view_reservations"},
    "McpServer": CONNECTORS,
    "McpTool": CONNECTORS,
    "Member": {"view_members"},
    "Memory": {"view_memories", "view_agents"},
    "MemoryVersion": {"view_memories", "view_agents"},
    "Organization": set(),
    "Property": {"view_properties"},
    "PropertyGroup": {"view_properties"},
    "Replay": AGENTS,
    "Reservation": {"view_reservations"},
    "Role": {"view_members"},
    "Session": AGENTS,
    "Skill": AGENTS,
    "SkillVersion": AGENTS,
    "Task": {"view_tasks"},
    "TeamNotice": {"view_tasks"},
    "WebhookDelivery": CONNECTORS,
    "WebhookEndpoint": CONNECTORS,
    "WebhookSource": CONNECTORS,
}
"""A reader needs one of these to see a record of each type."""

OPEN_TO_MEMBERS = {
    *("viewer", "organization", "account", "tools", "search"),
    *("createApiKey", "revokeApiKey"),
}
"""Root fields that need no permission."""

SHOWN_WITH_PARENT = {
    "Action.decidedBy",
    "Agent.member",
    "AgentVersion.author",
    "ApiKey.member",
    "AuditEntry.member",
    "GuestMessage.sender",
    "Member.role",
    "Memory.current",
    "MemoryVersion.author",
    "Replay.author",
    "SkillVersion.author",
    "TeamNotice.sender",
}
"""Nested records that whoever sees the parent sees too, such as the name of who decided."""

ID_KINDS = {
    "assignee": "Member",
    "author": "Member",
    "code": "AccessCode",
    "connector": "DeviceConnector",
    "delivery": "WebhookDelivery",
    "endpoint": "WebhookEndpoint",
    "feed": "CalendarFeed",
    "group": "PropertyGroup",
    "node": "Property",
    "restoreAgentVersion.version": "AgentVersion",
    "restoreMemoryVersion.version": "MemoryVersion",
    "rule": "ApprovalRule",
    "scope": "Property",
    "server": "McpServer",
    "source": "WebhookSource",
    "subject": "Agent",
    "tool": "McpTool",
}
"""The type that an argument such as `assigneeId` refers to, where its name does not say."""

SAMPLES = {
    "body": "{}",
    "checkOutAt": days(32),
    "condition": "hour > 24",
    "email": "sample@example.com",
    "eventType": "custom.sample",
    "mapping": "{type: 'custom.sample'}",
    "permissions": "view_tasks",
    "temperature": 68,
    "toolName": "lockDevice",
    "type": "custom.sample",
    "approveAction.reason": "Good.",
    "approveAction.scope": "PROPERTY",
    "rejectAction.reason": "Not now.",
    "rejectAction.scope": "PROPERTY",
    "createDeviceConnector.provider": "HOME_ASSISTANT",
    "createMemory.scope": "PROPERTY",
    "importReservations.content": RESERVATIONS,
    "previewImport.content": RESERVATIONS,
    "save_memory.scope": "PROPERTY",
    "setToolModes.name": "listTasks",
}
"""Valid values where the type alone does not give one, by `argument` or by `field.argument`.

One that names its field is sent even if the argument is optional.
"""
