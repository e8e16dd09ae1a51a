from argparse import Namespace

from domain.encryption import rotate
from nightdesk.runtime import open_runtime
from nightdesk.settings import PREFIX, Settings


async def run(options: Namespace) -> None:
    async with open_runtime(Settings.load()) as runtime:
        count = await rotate(runtime.desk)
    print(f"Sealed {count:,} values anew. {PREFIX}FORMER_ENCRYPTION_KEYS is no longer needed.")
