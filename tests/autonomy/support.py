import sqlite3
from contextlib import closing

from domain.db import Record
from domain.db.database import sqlite_path
from nightdesk.scripted import play
from tests.support.scenes import ACTION, publish, settled

_SESSION = f"""id status confined dryRun actions {{
    {ACTION} stale rule {{ name }} preview {{ summary }}
}}"""


async def session_of(api, model, *calls, **event):
    """A session whose first reply makes these calls."""
    model.script = play(list(calls))
    return (await settled(api, await publish(api, **event), _SESSION))["sessions"][-1]


async def actions_of(api, model, *calls, **event):
    return (await session_of(api, model, *calls, **event))["actions"]


async def dry_run(api, model, agent, script, **event):
    model.script = script
    event = {"type": "custom.ping"} | event
    sent = await api.mutate("sendSandboxEvent", "id", agentId=agent, event=event, dryRun=True)
    return (await settled(api, sent["id"], _SESSION))["sessions"][-1]


def guest_message(stay, text):
    return {
        "type": "reservation.guest_message",
        "reservationId": stay,
        "payload": {"message": text},
    }


async def decrypted(app, api):
    """Every row of every table, by the table's name."""
    db = app.desk.read(api.actor).db
    return {
        kind.table.name: [vars(row) for row in await db.all(kind, kind.select().order_by(kind.id))]
        for kind in Record.kinds.values()
    }


def search_index(app):
    """All that SQLite's keyword tables hold. PostgreSQL indexes a column of each row."""
    if not (path := sqlite_path(app.desk.database.url)):
        return []
    with closing(sqlite3.connect(path)) as raw:
        names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE '%keywords%'"
        tables = [name for (name,) in raw.execute(names)]
        return [row for name in tables for row in raw.execute(f"SELECT * FROM {name}")]
