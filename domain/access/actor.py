"""Who is acting, and on whose word."""

from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from domain.access.permissions import PERMISSIONS
from domain.errors import Forbidden


@dataclass(frozen=True, slots=True)
class Actor:
    organization_id: str
    member_id: str | None
    """None when Nightdesk itself acts."""
    permissions: frozenset[str]
    agent_id: str | None = None
    credential_id: str | None = None
    """The API key or sign-in that the request came with."""

    @staticmethod
    def system(organization_id: str) -> "Actor":
        return Actor(organization_id, None, PERMISSIONS)

    def may(self, *any_of: str) -> bool:
        return not any_of or not self.permissions.isdisjoint(any_of)

    def require(self, *any_of: str) -> None:
        if not self.may(*any_of):
            raise Forbidden(f"This needs the permission {' or '.join(any_of)}.")

    def require_to_grant(self, permissions: Iterable[str]) -> None:
        """Nobody hands out more than they hold."""
        if lacking := sorted(set(permissions) - self.permissions):
            raise Forbidden(f"This would hand out permissions that you lack: {', '.join(lacking)}.")


A_GUEST = "A_GUEST"
"""The `source` that warns a model that some wording may be a stranger's."""


class Confinement(msgspec.Struct, frozen=True):
    """The stay and property that a guest's words may reach."""

    reservation_id: str | None
    property_id: str | None
