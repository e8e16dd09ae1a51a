from argparse import Namespace

from nightdesk.runtime import migrate
from nightdesk.settings import Settings


async def run(options: Namespace) -> None:
    await migrate(Settings.load())
    print("The database is up to date.")
