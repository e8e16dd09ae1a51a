"""The one source of time for every rule."""

from datetime import UTC, datetime, timedelta


class Clock:
    """The real time, until a test or the demo moves it. It keeps ticking after a move."""

    def __init__(self) -> None:
        self._offset = timedelta()

    def now(self) -> datetime:
        return datetime.now(UTC) + self._offset

    def set(self, moment: datetime) -> None:
        self._offset = moment - datetime.now(UTC)

    def advance(self, **duration: float) -> None:
        self._offset += timedelta(**duration)
