from argparse import Namespace

from schema.roots import build_schema


async def run(options: Namespace) -> None:
    print(build_schema().as_str())
