"""A ledger that stores plans as the database would, and builders of small files."""

from datetime import UTC, datetime, time
from pathlib import Path
from zoneinfo import ZoneInfo

from domain.imports.csv_export import CsvChoices, CsvExport
from domain.imports.hindsight import Hindsight
from domain.imports.ical import read_calendar
from domain.imports.matching import KnownStay
from domain.imports.reconcile import reconcile_calendar_file, reconcile_csv, reconcile_poll
from domain.imports.stays import Problem, Rental, Stay

DENVER = ZoneInfo("America/Denver")
LARCH = Rental("larch", "Larch 4B", DENVER, time(16), time(11), "USD")
SPRUCE = Rental("spruce", "Spruce 2", DENVER, time(16), time(11), "USD")


def sample(number):
    (path,) = (Path(__file__).parent / "samples").glob(f"{number:02}_*")
    return path.read_bytes().decode()


def utc(month, day, hour=16, minute=0):
    return datetime(2027, month, day, hour, minute, tzinfo=UTC)


def entry(uid, start="20270301", end="20270304", title="Reserved", *more):
    lines = [f"UID:{uid}"] * bool(uid) + [f"DTSTART:{start}"] * bool(start)
    lines += [f"DTEND:{end}"] * bool(end)
    return "\r\n".join(["BEGIN:VEVENT", *lines, f"SUMMARY:{title}", *more, "END:VEVENT"])


def calendar(*entries, producer="-//Some PMS//EN"):
    return "\r\n".join(["BEGIN:VCALENDAR", f"PRODID:{producer}", *entries, "END:VCALENDAR", ""])


def open_csv(content, default=LARCH, **choices):
    return CsvExport(content, [LARCH, SPRUCE], default, CsvChoices(**choices))


def read_csv(content, default=LARCH, **choices):
    results = list(open_csv(content, default, **choices).read())
    stays = [result for result in results if isinstance(result, Stay)]
    return stays, [str(result) for result in results if isinstance(result, Problem)]


class Ledger:
    def __init__(self):
        self.records = {}
        self.entries = {}
        self.polled_at = {}

    def poll(self, content, now=None, feed="feed", **options):
        fresh, now = read_calendar(content, LARCH), now or utc(2, 10)
        hindsight = Hindsight(self.entries, polled_at=self.polled_at)
        plan = reconcile_poll(self.records.values(), fresh, feed, now, hindsight, **options)
        self.entries[feed], self.polled_at[feed] = plan.entries, now
        return self.store(plan, now)

    def upload(self, content):
        fresh = read_calendar(content, LARCH)
        return self.store(reconcile_calendar_file(self.records.values(), fresh))

    def import_csv(self, content, default=LARCH):
        rows = open_csv(content, default).read()
        return self.store(reconcile_csv(self.records.values(), rows))

    def store(self, plan, now=None):
        for change in writes(plan):
            key = change.before.id if change.before else len(self.records)
            since = change.before.stored_at if change.before else now or utc(2, 1)
            self.records[key] = KnownStay(
                key, change.stay, change.source, since, change.missing_since
            )
        return plan

    @property
    def stays(self):
        return [record.stay for record in self.records.values()]

    @property
    def statuses(self):
        return [stay.status for stay in self.stays]

    def __getitem__(self, letter):
        code = f"HMTEST000{letter}"
        (record,) = (r for r in self.records.values() if r.stay.confirmation_code == code)
        return record


def writes(plan):
    return [change for change in plan.changes if change.needs_write]


def outcomes(plan):
    return [change.outcome for change in plan.changes]
