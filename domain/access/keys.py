"""API keys. A member manages their own, and `modify_members` can revoke anyone's."""

from typing import Annotated

from domain import audit
from domain.access.authentication import issue_key
from domain.access.permissions import Permission
from domain.access.records import ApiKey
from domain.desk import Work
from domain.operations.definition import ANY_MEMBER, mutation
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Id, Ids, Input, Name, Output, Refers, about
from domain.operations.listing import listing


class CreateApiKeyInput(Input):
    name: Name = about("What the key is for.")
    permissions: list[Permission] | None = about("Narrows the key to these permissions.", None)


class NewApiKey(Output):
    """A key with its secret."""

    api_key: ApiKey = about("The key.")
    secret: str = about("Shown this once.")


@mutation(ANY_MEMBER)
async def create_api_key(work: Work, input: CreateApiKeyInput) -> NewApiKey:
    """Makes a key that acts as the caller, narrowed to `permissions` if they are given."""
    actor, narrowed = work.actor, input.permissions
    assert actor.member_id
    if narrowed is None and await is_key_narrowed(work):  # It cannot mint a whole one.
        narrowed = sorted(actor.permissions)
    actor.require_to_grant(narrowed or ())
    key, secret = issue_key(work, actor.member_id, input.name, permissions=narrowed)
    audit.note(work, "api_key.created", key, {}, {"name": key.name, "permissions": narrowed})
    return NewApiKey(api_key=key, secret=secret)


class RevokeApiKeyInput(Input):
    api_key_id: Annotated[Id, Refers(ApiKey)] = about("The key to revoke.")


@mutation(ANY_MEMBER, locks="api_key_id")
async def revoke_api_key(work: Work, input: RevokeApiKeyInput) -> ApiKey:
    """Stops a key for good, and ends its subscriptions.

    Another member's key needs modify_members. So does any other key, if the caller's is narrowed.
    """
    actor = work.actor
    key = await work.db.get(ApiKey, input.api_key_id)
    is_narrowed = await is_key_narrowed(work)
    if key.member_id != actor.member_id or (is_narrowed and key.id != actor.credential_id):
        actor.require("modify_members")
    if key.revoked_at:
        return key
    audit.note(work, "api_key.revoked", key, {"revoked": False}, {"revoked": True})
    return work.db.update(key, revoked_at=work.now)


async def is_key_narrowed(work: Work) -> bool:
    key = await work.db.find(ApiKey, work.actor.credential_id)
    return key is not None and key.permissions is not None


class ApiKeyFilter(Input):
    member_ids: Ids | None = about("Keys of these members.", None)
    revoked: bool | None = about("Only revoked keys, or only good ones.", None)


@listing(ApiKey)
def api_keys(work: Work, filter: ApiKeyFilter) -> Conditions:
    """The organization's API keys, without their secrets."""
    yield ~ApiKey.is_sign_in
    yield from matching((ApiKey.member_id, filter.member_ids))
    if filter.revoked is not None:
        yield ApiKey.revoked_at.is_not(None) if filter.revoked else ApiKey.revoked_at.is_(None)
