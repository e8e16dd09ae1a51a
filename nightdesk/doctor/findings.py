from typing import NamedTuple


class Finding(NamedTuple):
    subject: str
    state: str
    fix: str | None = None
    """What to do about it. None if all is well."""

    def __str__(self) -> str:
        line = f"{'FAIL' if self.fix else 'ok':<5} {self.subject:<13} {self.state}"
        return f"{line}\n{'':<19} Fix: {self.fix}" if self.fix else line
