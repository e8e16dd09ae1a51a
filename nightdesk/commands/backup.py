import os
import shutil
import sqlite3
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from domain.db.backup import copy_database
from domain.db.database import sqlite_path
from nightdesk.encryption_key import key_file, key_opens_data, wrong_key
from nightdesk.errors import CannotStart
from nightdesk.settings import PREFIX, Settings


async def run(options: Namespace) -> None:
    settings, target = Settings.load(), Path(options.file)
    source = sqlite_path(settings.database_url)
    if source is None:
        raise CannotStart("backup copies a SQLite file. For PostgreSQL, use pg_dump.")
    with_key = settings.encryption_key is None
    _require_new(target)
    if not source.exists():
        raise CannotStart(f"{PREFIX}DATABASE_URL: there is no database at {source}")
    try:
        if not await key_opens_data(settings):
            raise wrong_key(settings)
        _copy(source, target, with_key)
    except sqlite3.Error as error:
        raise CannotStart(f"{source} is not a Nightdesk database: {error}") from None
    except OSError as error:
        raise CannotStart(f"{target} cannot be written: {error}") from None
    if with_key:
        print(f"Wrote {target}, and its encryption key to {key_file(target)}.")
    else:
        print(f"Wrote {target}. It opens only with the present {PREFIX}ENCRYPTION_KEY.")


def _require_new(target: Path) -> None:
    if target.is_dir():
        raise CannotStart(f"{target} is a folder. Name a new file, such as {target / 'monday.db'}.")
    if not target.parent.is_dir():
        raise CannotStart(f"There is no folder {target.parent}. Make it first.")
    for each in (target, key_file(target)):
        if each.exists():
            raise CannotStart(f"{each} exists already. Name a new file.")


def _copy(source: Path, target: Path, with_key: bool) -> None:
    """Works aside, so that a file with the target's name is always a whole backup."""
    with TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        copy_database(source, draft)
        drafts = [Path(shutil.copy(key_file(source), key_file(draft)))] if with_key else []
        for each in (*drafts, draft):
            each.chmod(0o600)
            with each.open("r+b") as file:
                os.fsync(file.fileno())
            each.rename(target.with_name(each.name))
