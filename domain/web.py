"""How the rules reach an address that a user gave. The address guard stands behind it."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Protocol, TypeVar
from urllib.parse import urlsplit

from domain import limits
from domain.desk import Work
from domain.operations.definition import Outside
from domain.operations.inputs import text_of

T = TypeVar("T")

Address = Annotated[str, text_of(limits.ADDRESS_CHARACTERS)]


class Reply(Protocol):
    @property
    def status(self) -> int: ...

    @property
    def body(self) -> bytes: ...


class Web(Protocol):
    """Its errors name only the host, since an address often holds a secret."""

    async def check(self, url: str, field: str = ...) -> None:
        """Raises InvalidInput if the address is malformed or refused."""

    async def fetch(
        self,
        url: str,
        *,
        method: str = ...,
        headers: Mapping[str, str] | None = ...,
        body: bytes | None = ...,
        timeout: float = ...,
        max_bytes: int = ...,
    ) -> Reply:
        """Raises OutsideFailure or OutcomeUnknown if no whole reply comes."""


def host_of(checked_url: str) -> str:
    return urlsplit(checked_url).hostname or ""


def after_checking(work: Work, url: str, job: Callable[[Work], Awaitable[T]]) -> Outside[T]:
    """Runs the job in a transaction of its own, since checking an address asks the network."""

    async def send(_: str) -> T:
        await work.desk.service(Web).check(url)
        return await work.desk.transact(work.actor, job)

    return Outside.unforeseen(send)
