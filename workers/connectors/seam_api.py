"""Seam's SDK behind the guard, with its failures sorted by whether they may have had an effect."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import httpx
from seam import AsyncSeam, SeamError, SeamHttpApiError
from seam.resources import Device

from domain.errors import InvalidInput, OutcomeUnknown, OutsideFailure, Throttled
from workers.connectors.guard import Guard, parse_url
from workers.connectors.transports import HttpxTransport

MAX_PAGES = 100

Failure = type[OutsideFailure | OutcomeUnknown]


class SeamApi:
    def __init__(self, guard: Guard, url: str, api_key: str, timeout: float) -> None:
        self._url = str(parse_url(url))
        self._api_key = api_key.strip()
        self._transport = HttpxTransport(guard, timeout)
        # Given an empty key, the SDK would take one from this server's environment.
        if not re.fullmatch(r"seam_(?!at|cst|pk)[!-~]+", self._api_key):
            raise InvalidInput("Give a Seam API key. It starts with seam_.", "secret")

    def reading(self) -> AbstractAsyncContextManager[AsyncSeam]:
        return self._client(OutsideFailure)

    def writing(self) -> AbstractAsyncContextManager[AsyncSeam]:
        return self._client(OutcomeUnknown)

    async def device(self, device_id: str) -> Device:
        async with self.reading() as seam:
            return await seam.devices.get(device_id=device_id)

    async def list_all(
        self, route: Callable[[AsyncSeam], Callable[..., Any]], **filters: str
    ) -> list[Any]:
        # The SDK's paginator has no bound, and fails on a list that says nothing of pages.
        records, cursor = [], None
        async with self.reading() as seam:
            for _ in range(MAX_PAGES):
                page = await route(seam)(page_cursor=cursor, **filters)
                records += page
                paging = page.pagination or {}
                if not paging.get("has_next_page"):
                    return records
                cursor = paging.get("next_page_cursor")
        raise OutsideFailure(f"Seam's list runs past {MAX_PAGES} pages.")

    @asynccontextmanager
    async def _client(self, unclear: Failure) -> AsyncIterator[AsyncSeam]:
        # The SDK's retries live in its own transport, so with ours nothing is sent twice.
        options = {"transport": self._transport, "trust_env": False}
        try:
            async with AsyncSeam(
                self._api_key,
                endpoint=self._url,
                wait_for_action_attempt=False,
                httpx_options=options,
            ) as seam:
                yield seam
        except SeamHttpApiError as error:
            if error.status_code == 401:
                raise OutsideFailure("Seam did not accept the API key.") from None
            kind = _refusal(error.status_code) or unclear
            raise kind(f"Seam answered: {without_pins(str(error))}") from None
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            kind = _refusal(status) or unclear
            raise kind(f"Seam answered with status {status}.") from None
        except (SeamError, AttributeError, TypeError, ValueError):
            # The SDK does not validate, so a reply of the wrong shape fails in any of these ways.
            raise unclear("The answer is not Seam's. Check the address.") from None


def _refusal(status: int) -> Failure | None:
    if status == 429:
        return Throttled
    return OutsideFailure if 400 <= status < 500 else None


def without_pins(message: str) -> str:
    """Seam's messages quote door codes, and ours are stored and shown unencrypted."""
    return re.sub(r"[0-9]{4,}", "****", message)
