"""The encryption key: the one in the settings or else, with SQLite, a file beside the database."""

import os
import secrets
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sa

from domain.db import Database
from domain.db.cipher import Cipher, WrongKey
from domain.db.database import sqlite_path
from domain.encryption import KeyInUse
from nightdesk.errors import CannotStart
from nightdesk.settings import PREFIX, Settings


def key_file(database: Path) -> Path:
    return database.with_name(f"{database.name}.key")


def cipher_for(settings: Settings) -> Cipher:
    """Makes the key file if it is needed and not there."""
    former = [each.get_secret_value() for each in settings.former_encryption_keys]
    if settings.encryption_key:
        return Cipher(settings.encryption_key.get_secret_value(), former)
    if (database := sqlite_path(settings.database_url)) is None:
        raise CannotStart(f"{PREFIX}ENCRYPTION_KEY: is required with PostgreSQL")
    return Cipher(_key_beside(database), former)


def has_key(settings: Settings) -> bool:
    database = sqlite_path(settings.database_url)
    return bool(settings.encryption_key or (database and key_file(database).exists()))


async def key_opens_data(settings: Settings) -> bool:
    """Finds out without writing anything."""
    if not has_key(settings):
        return False
    with closing(Database(settings.database_url, cipher_for(settings))) as database:
        try:
            await database.unscoped().values(sa.select(KeyInUse.digest_key))
        except WrongKey:
            return False
    return True


def wrong_key(settings: Settings) -> CannotStart:
    path = None if settings.encryption_key else sqlite_path(settings.database_url)
    return CannotStart(
        f"{PREFIX}ENCRYPTION_KEY: {f'is unset, and {key_file(path)} ' if path else ''}"
        "is not the key that this database was written with. Until `nightdesk rotate-key` "
        f"has finished, {PREFIX}FORMER_ENCRYPTION_KEYS must hold the earlier ones."
    )


def _key_beside(database: Path) -> str:
    path = key_file(database)
    if not path.exists():
        # Written aside and then linked, so that two first starts agree on one whole key.
        draft = path.with_name(f"{path.name}.{os.getpid()}")
        draft.touch(0o600)
        with draft.open("w") as file:
            file.write(secrets.token_urlsafe(32))
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(draft)
        draft.unlink()
    return path.read_text().strip()
