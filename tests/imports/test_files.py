"""Files imported through the API and the command line."""

import asyncio
from datetime import date, timedelta

import pytest

from domain.imports.files import ImportReservationsInput, import_file
from domain.imports.ledger import STAYS_PER_TRANSACTION
from tests.imports.support import calendar, entry, sample
from tests.support.marks import one_database
from tests.support.processes import Install
from tests.support.rentals import rejects
from tests.support.scenes import create, nodes

REPORT = "created updated unchanged problems"
PREVIEW = """query($content: String!, $mapping: [ColumnChoice!], $order: DateOrder) {
  previewImport(content: $content, mapping: $mapping, dateOrder: $order) {
    rowCount headers questions listings { listing propertyId } stays { guestName checkInAt }
  }
}"""
PROPERTIES = """Our homes;;;;;
Property name;Sleeps;Baths;Check-in;Wi-Fi password;Pets;Owner
Larch 4B;4;１,５;４ pm;0042 secret;yes;Kim

Spruce 2;;2;;;No;
Aspen 7;many;1;;;;
larch 4b;2;;;;;
-----
Total;6;3,5;;;;
"""


def long_export(rows):
    days = (date(2027, 1, 1) + timedelta(days=2 * row) for row in range(rows))
    lines = (f"C{row},Guest {row},Larch 4B,{day},2" for row, day in enumerate(days))
    return "\n".join(["Code,Guest,Listing,Arrival,Nights", *lines])


async def test_an_import_survives_an_interruption_and_a_twin(app, api):
    await create(api, "Property", name="Larch 4B")
    rows = 3 * STAYS_PER_TRANSACTION
    content = long_export(rows)

    def die_midway(done, total):
        if done > STAYS_PER_TRANSACTION:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        await import_file(app.desk, api.actor, ImportReservationsInput(content=content), die_midway)
    progress = {"status": "RUNNING", "done": STAYS_PER_TRANSACTION, "total": rows}
    assert await nodes(api, "fileImports", "status done total") == [progress]

    app.clock.advance(minutes=2)
    twins = [api.mutate("importReservations", REPORT, content=content) for _ in range(2)]
    reports = await asyncio.gather(*twins)
    assert sum(report["created"] for report in reports) == rows - STAYS_PER_TRANSACTION
    assert [report["problems"] for report in reports] == [[], []]
    counts = (
        "{ reservations(filter: {statuses: [CONFIRMED]}) { totalCount } events { totalCount } }"
    )
    assert await api.query(counts) == {
        "reservations": {"totalCount": rows},
        "events": {"totalCount": 0},
    }
    statuses = [each["status"] for each in await nodes(api, "fileImports", "status")]
    assert statuses == ["FINISHED", "FINISHED", "INTERRUPTED"]


async def test_spreadsheets_of_properties_and_of_stays(api):
    report = await api.mutate("importProperties", REPORT, content=PROPERTIES)
    assert report["created"] == 2
    assert [each.partition(":")[0] for each in report["problems"]] == [
        'Column "Owner"',
        "Row 6",
        "Row 7",
    ]
    assert (await api.mutate("importProperties", REPORT, content=PROPERTIES))["unchanged"] == 2
    details = "id maxGuests bathrooms checkInTime wifiPassword petsAllowed"
    _, larch = await nodes(api, "properties", details)
    assert list(larch.values())[1:] == [4, 1.5, "16:00", "0042 secret", True]
    names = await api.mutate("importProperties", REPORT, content="Name\nLarch 4B\nAspen 7")
    assert (names["created"], names["unchanged"]) == (1, 1)

    content = "Wer;Wo;Ab;Bis\nInes;Am Bach;3/4/2027;5/4/2027"
    headers = {"GUEST_NAME": "Wer", "LISTING": "Wo", "CHECK_IN": "Ab", "CHECK_OUT": "Bis"}
    mapping = [{"column": column, "header": header} for column, header in headers.items()]
    seen = (await api.query(PREVIEW, content=content))["previewImport"]
    assert (seen["headers"], seen["stays"]) == ([*headers.values()], [])
    assert "check-in" in seen["questions"][0]
    answers = {"content": content, "mapping": mapping}
    seen = (await api.query(PREVIEW, **answers))["previewImport"]
    assert seen["listings"] == [{"listing": "Am Bach", "propertyId": None}]
    assert await rejects(api, "importReservations", **answers) == ("INVALID_INPUT", "dateOrder")
    listings = [{"listing": "Am Bach", "propertyId": larch["id"]}]
    await api.mutate("importReservations", dateOrder="DAY_FIRST", listings=listings, **answers)
    [stay] = await nodes(api, "reservations", "id guestName checkInAt")
    assert (stay["guestName"], stay["checkInAt"][:16]) == ("Ines", "2027-04-03T16:00")

    await api.mutate("forgetGuest", reservationId=stay["id"])
    again = await api.mutate(
        "importReservations", REPORT, dateOrder="DAY_FIRST", listings=listings, **answers
    )
    assert (again["unchanged"], await nodes(api, "reservations", "guestName")) == (
        1,
        [{"guestName": None}],
    )

    def upload(*entries):
        file = {"content": calendar(*entries), "propertyId": larch["id"]}
        return api.mutate("importReservations", REPORT, **file)

    assert await rejects(api, "importReservations", content=calendar()) == (
        "INVALID_INPUT",
        "propertyId",
    )
    await upload(entry("a", "20270301", "20270304"), entry("b", "20270304", "20270308"))
    swapped = await upload(entry("a", "20270304", "20270308"), entry("b", "20270301", "20270304"))
    assert (swapped["updated"], swapped["problems"]) == (2, [])
    extended = await upload(entry("b", "20270301", "20270306"))
    assert extended["updated"] == 0
    assert "keeps the dates that it had" in extended["problems"][0]


@one_database
async def test_a_spreadsheet_changes_no_detail_of_a_property(api):
    content = """Name,ID,Time zone,Check-in (24h),Currency,Wi-Fi password,Door code,Notes,Bedrooms
Larch 4B,4012.0,america/new york,16.00,€,two  spaces,="0142","Bins: Monday
Gate: left",Studio
Spruce 2,1.23457E+17,,,,,,
Aspen 7,,,,,,1.2E+11,
Elk Run,,MST,,,,,
,4013,,,,,,,2
Fox Hollow,,,,,,,,9999

Exported on 4 January,,,,,,,"""
    report = await api.mutate("importProperties", REPORT, content=content)
    causes = (
        *('rounded "1.23457E+17"', 'rounded "1.2E+11"'),
        '"MST" does not name one time zone; write it like America/Denver or America/Phoenix',
        *('because column "Name": ', 'because column "Bedrooms": ', "looks like a note"),
    )
    assert all(cause in each for cause, each in zip(causes, report["problems"], strict=True))
    details = "externalId timezone checkInTime currency wifiPassword doorCode notes bedrooms"
    [larch] = await nodes(api, "properties", details)
    assert list(larch.values()) == [
        *("4012", "America/New_York", "16:00", "EUR"),
        *("two  spaces", "0142", "Bins: Monday\nGate: left", 0),
    ]


async def test_the_command(tmp_path):
    (homes := tmp_path / "homes.csv").write_text("Name,Time zone\nLarch 4B,America/Denver")
    (export := tmp_path / "export.csv").write_text(sample(9), "utf-16")
    async with Install(tmp_path, model_url="http://127.0.0.1:9") as install:
        await install.init()
        await install.run("import", homes, "--properties")
        refused = await install.run("import", export, check=False)
        assert (refused.returncode, "--encoding" in refused.stderr) == (1, True)
        seen = (await install.run("import", export, "--encoding", "utf-16", "--preview")).stdout
        assert 'Column "Earnings": amount\nDates: month-first\n' in seen
        assert seen.endswith("needs --listing, or its rows are skipped\n5 rows, none stored\n")
        choices = ("--encoding", "utf-16", "--listing", "Unmapped cabin", "larch 4b")
        done = await install.run("import", export, *choices)
        assert (done.stderr, done.stdout) == (
            "5 of 5 stays\n",
            "5 created, 0 updated, 0 unchanged\n",
        )
