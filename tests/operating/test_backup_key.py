"""A backup is made only with the key that opens it."""

import pytest

from domain.db.database import sqlite_path
from nightdesk.commands import backup
from nightdesk.encryption_key import key_file
from nightdesk.errors import CannotStart
from tests.support.marks import one_database


@one_database
async def test_a_backup_that_its_key_would_not_open_is_refused(
    app, command, database_url, tmp_path
):
    copy, beside = tmp_path / "monday.db", key_file(sqlite_path(database_url))

    async def refusal(key):
        with pytest.raises(CannotStart, match="NIGHTDESK_ENCRYPTION_KEY: "):
            await command(backup, copy, NIGHTDESK_ENCRYPTION_KEY=key)
        assert not copy.exists()

    beside.write_text("a key that was left over from before a rotation")
    await refusal("")
    beside.unlink()
    await refusal("")
    assert not beside.exists()
    await refusal("another key, of thirty-two characters or more")
    (other := tmp_path / "other.db").touch()
    for database, cause in [(copy, "there is no database"), (other, "not a Nightdesk database")]:
        with pytest.raises(CannotStart, match=cause):
            await command(backup, copy, NIGHTDESK_DATABASE_URL=f"sqlite:///{database}")
    for target, cause in [(".", "is a folder"), (copy / "x.db", "There is no folder")]:
        with pytest.raises(CannotStart, match=cause):
            await command(backup, target)
    assert "Wrote" in await command(backup, copy)
