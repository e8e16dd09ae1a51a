"""The `nightdesk` command. A subcommand is a module in `nightdesk.commands`, loaded when run."""

import argparse
import importlib
import sys
from pathlib import Path

from nightdesk.errors import CannotStart


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nightdesk",
        description="AI agents that run short-term-rental operations under human control.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    def listening(subparser: argparse.ArgumentParser) -> argparse.ArgumentParser:
        subparser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        subparser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        return subparser

    demo = listening(command("demo", "Run a sample rental company with simulated devices."))
    demo.add_argument(
        "--live", action="store_true", help="use Claude in place of the scripted model"
    )

    init = command("init", "Migrate, then add an organization and its owner.")
    init.add_argument("--name", required=True, help="the organization's name")
    init.add_argument("--email", required=True, help="the owner's email address")
    init.add_argument("--timezone", default="UTC", help="default: %(default)s")
    init.add_argument("--temperature-unit", choices=["fahrenheit", "celsius"], default="fahrenheit")
    init.add_argument("--json", action="store_true", help="print the ids and key as JSON")

    listening(
        command("serve", "Serve the API and the console. With no Redis, run the workers too.")
    )

    worker = command("worker", "Run one worker process.")
    worker.add_argument(
        "--check", action="store_true", help="only say whether a worker on this host is alive"
    )

    link = command("sign-in-link", "Print a one-time link for a member who is locked out.")
    link.add_argument("--email", required=True, help="the member's email address")

    export = command("export", "Print an organization's history and records as JSON Lines.")
    export.add_argument("--organization", help="its id or name, if there are several")

    backup = command("backup", "Copy a SQLite install, running or not, with its key file.")
    backup.add_argument("file", help="the new database file")

    command("rotate-key", "Seal all stored secrets with the current encryption key.")
    load = command("import", "Import a CSV or iCal file of reservations, or a CSV of properties.")
    load.add_argument("file", type=Path)
    load.add_argument("--organization", help="its id or name, if there are several")
    load.add_argument("--property", help="its id or name, unless the rows name theirs")
    load.add_argument("--encoding", default="utf-8", help="default: %(default)s")
    load.add_argument("--date-order", choices=["month-first", "day-first"])
    for flag, names, example in [
        ("--column", ("WHAT", "HEADER"), "check-in Anreisetag"),
        ("--listing", ("NAME", "PROPERTY"), "'Cozy loft' 'Larch 4B'"),
        ("--status", ("WORD", "STATUS"), "Fix confirmed"),
    ]:
        explained = f"repeatable, as in {flag} {example}"
        load.add_argument(flag, nargs=2, metavar=names, action="append", default=[], help=explained)
    mode = load.add_mutually_exclusive_group()
    mode.add_argument("--preview", action="store_true", help="show how it is read; store nothing")
    mode.add_argument("--properties", action="store_true", help="the file lists properties")

    agents = command("agents", "Keep agents and skills in files. Acts as NIGHTDESK_API_KEY.")
    actions = agents.add_subparsers(dest="action", required=True, metavar="ACTION")
    actions.add_parser("export", help="print every agent and skill as TOML")
    apply = actions.add_parser("apply", help="show how the files differ, ask, and apply them")
    apply.add_argument("files", nargs="+", type=Path, metavar="FILE", help="- is standard input")
    apply.add_argument("--prune", action="store_true", help="delete what the files leave out")
    asking = apply.add_mutually_exclusive_group()
    asking.add_argument("--preview", action="store_true", help="only show the difference")
    asking.add_argument("--yes", action="store_true", help="apply without asking")

    doctor = command("doctor", "Check the installation, and say how to fix each fault.")
    doctor.add_argument(
        "--live",
        action="store_true",
        help="also run one small session with Claude, at your expense",
    )

    command("migrate", "Bring the database up to the current schema.")
    command("schema", "Print the GraphQL schema.")
    return parser


def main() -> None:
    options = build_parser().parse_args()
    import uvloop

    from domain.errors import DomainError

    module = importlib.import_module(f"nightdesk.commands.{options.command.replace('-', '_')}")
    try:
        uvloop.run(module.run(options))
    except (CannotStart, DomainError) as error:
        sys.exit(f"nightdesk: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
