"""Door codes on one lock, through Seam.

Seam has no idempotency keys, so a code's name starts with a tag made from its key. Should two
attempts overlap, Seam itself refuses the second one's duplicate PIN.
"""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from seam.resources import AccessCode

from domain.connectors.driver import DoorCode
from domain.errors import OutcomeUnknown, OutsideFailure
from workers.connectors.driving import Pace, confirm
from workers.connectors.seam_api import SeamApi, without_pins
from workers.connectors.seam_records import code_constraints

# The lock will not take this code. Seam works on through any other error.
REJECTIONS = frozenset(
    {"code_constraints_violated", "duplicate_code_on_device", "no_space_for_access_code_on_device"}
)


class SeamCode:
    """The code that `key` stands for, whether or not it exists yet."""

    def __init__(
        self, api: SeamApi, pace: Pace, device_id: str, key: str, code_id: str | None = None
    ) -> None:
        self._api = api
        self._pace = pace
        self._device_id = device_id
        self._tag = f"nd{hashlib.sha256(key.encode()).hexdigest()[:12]}"
        self._code_id = code_id

    async def create(self, code: DoorCode) -> str:
        found = await self._find() or await self._add(code)
        try:
            reason = await self._change(found, code)
        except OutsideFailure as refusal:
            reason = refusal.message
        if reason:
            # Left in place, it could reach the lock long after it was reported as failed.
            try:
                await self.delete()
            except OutsideFailure:
                raise OutcomeUnknown(f"{reason} It could not be withdrawn from Seam.") from None
            raise OutsideFailure(reason)
        return found.access_code_id

    async def update(self, code: DoorCode) -> None:
        if reason := await self._change(await self._get(), code):
            # Seam now holds the new values, and the lock may hold the old ones or none.
            raise OutcomeUnknown(reason)

    async def delete(self) -> None:
        if found := await self._find():
            await self._post("delete", found, {})
            await confirm(self._find, lambda left: left is None, "the lock", self._pace)

    async def check(self, code: DoorCode, now: datetime) -> None:
        found = await self._get()
        if not _matches(found, code, now):
            raise OutsideFailure("This code's PIN or times have been changed in Seam.")
        if trouble := _errors_of(found):
            raise OutsideFailure(f"Seam reports: {without_pins(trouble[0])}")
        if _is_due(code, now) and not _in_place(found, code, now):
            raise OutsideFailure("Seam has not put this code on the lock.")

    async def _get(self) -> AccessCode:
        if found := await self._find():
            return found
        raise OutsideFailure("Seam no longer has this door code.")

    async def _find(self) -> AccessCode | None:
        codes: list[AccessCode] = await self._api.list_all(
            lambda seam: seam.access_codes.list, device_id=self._device_id
        )
        for code in codes:
            tagged = (code.name or "").startswith(self._tag)
            if code.device_id == self._device_id and (
                tagged or code.access_code_id == self._code_id
            ):
                return code
        return None

    async def _add(self, code: DoorCode) -> AccessCode:
        starts_at = await self._start_of(code)
        try:
            async with self._api.writing() as seam:
                return await seam.access_codes.create(
                    device_id=self._device_id,
                    name=self._name(code),
                    code=code.pin,
                    starts_at=starts_at,
                    ends_at=_timestamp(code.ends_at),
                )
        except OutsideFailure:
            # An earlier attempt's request may have landed since the search.
            if found := await self._find():
                return found
            raise

    async def _change(self, found: AccessCode, code: DoorCode) -> str | None:
        """Brings it in line with `code`, and gives the lock's reason if it refuses."""
        if found.name == self._name(code) and _matches(found, code, self._soon()):
            return await self._await_lock(code)
        fields = {
            "name": self._name(code),
            "code": code.pin,
            "type": "time_bound" if code.starts_at else "ongoing",
            "starts_at": await self._start_of(code),
            "ends_at": _timestamp(code.ends_at),
        }
        await self._post("update", found, {name: value for name, value in fields.items() if value})
        return await self._await_lock(code, old_errors=found.errors)

    async def _start_of(self, code: DoorCode) -> str | None:
        """Some locks take no start that has passed, so there a code for now starts in a moment."""
        if code.starts_at and code.starts_at < self._soon():
            lock = await self._api.device(self._device_id)
            if "start_date_in_future" in code_constraints(lock):
                return _timestamp(self._soon())
        return _timestamp(code.starts_at)

    def _soon(self) -> datetime:
        return datetime.now(UTC) + timedelta(seconds=self._pace.patience / 3)

    async def _post(self, action: str, found: AccessCode, fields: dict[str, str]) -> None:
        # Seam takes POST as well as the SDK's PATCH and DELETE. Its fake server takes only POST.
        body = {"access_code_id": found.access_code_id, "device_id": self._device_id, **fields}
        async with self._api.writing() as seam:
            await seam.client.post(f"/access_codes/{action}", json=body)

    async def _await_lock(self, code: DoorCode, old_errors: Sequence[object] = ()) -> str | None:
        """Wait until the code is in place. If the lock refuses it instead, return the reason."""

        def rejection(found: AccessCode) -> str | None:
            for error in found.errors:
                if error.error_code in REJECTIONS and error not in old_errors:
                    return f"The lock refused the code: {without_pins(error.message)}"
            return None

        def is_done(found: AccessCode) -> bool:
            now = datetime.now(UTC)
            is_settled = bool(rejection(found)) or _in_place(found, code, now)
            return is_settled and _matches(found, code, now)

        return rejection(await confirm(self._get, is_done, "the lock", self._pace))

    def _name(self, code: DoorCode) -> str:
        return f"{self._tag} {code.name}"


def _timestamp(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None


def _matches(found: AccessCode, code: DoorCode, now: datetime) -> bool:
    if found.code != code.pin:
        return False
    if code.starts_at is None or code.ends_at is None:
        return found.type == "ongoing"
    if found.type != "time_bound" or not found.starts_at or not found.ends_at:
        return False
    starts_at, ends_at = map(datetime.fromisoformat, (found.starts_at, found.ends_at))
    # Two starts that have both passed open the same door.
    both_started = max(starts_at, code.starts_at) <= now
    same_start = both_started or _timestamp(starts_at) == _timestamp(code.starts_at)
    return same_start and _timestamp(ends_at) == _timestamp(code.ends_at)


def _in_place(found: AccessCode, code: DoorCode, now: datetime) -> bool:
    """On the lock or, outside its dates, held by Seam with nothing left to do."""
    # Seam has deprecated `status` in favour of the pending mutations, so it may be missing.
    stages = {step.mutation_code for step in found.pending_mutations} | {found.status or "set"}
    settled = {"set"} if _is_due(code, now) else {"set", "unset", "deferring_creation"}
    return stages <= settled and not _errors_of(found)


def _is_due(code: DoorCode, now: datetime) -> bool:
    return not (code.starts_at and code.ends_at) or code.starts_at <= now < code.ends_at


def _errors_of(found: AccessCode) -> list[str]:
    """The code's own. Seam lists those of its lock and its account beside them."""
    return [each.message for each in found.errors if getattr(each, "is_access_code_error", False)]
