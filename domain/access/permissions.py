"""What a member can be allowed to do."""

from typing import Annotated

from pydantic import AfterValidator

AREAS = (
    "agents",
    "codes",
    "connectors",
    "devices",
    "members",
    "memories",
    "organization",
    "properties",
    "reservations",
    "tasks",
)

PERMISSIONS = frozenset(
    [f"{verb}_{area}" for area in AREAS for verb in ("view", "modify")]
    + ["approve_actions", "publish_events", "use_mcp_tools"]
)


def _known(permission: str) -> str:
    if permission not in PERMISSIONS:
        raise ValueError("is not a permission")
    return permission


Permission = Annotated[str, AfterValidator(_known)]


def with_implied(permission: str) -> set[str]:
    """An agent that may change an area may also view it."""
    return {permission, permission.replace("modify_", "view_")}
