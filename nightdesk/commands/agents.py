"""Agents and skills as TOML files."""

import difflib
import sys
import tomllib
from argparse import Namespace
from pathlib import Path

import tomli_w

from domain.access.actor import Actor
from domain.access.authentication import authenticate
from domain.agents.applying import apply_blueprint
from domain.agents.blueprints import Blueprint, current_blueprint
from domain.desk import Desk, Work
from domain.errors import Conflict, DomainError, Unauthenticated
from nightdesk.errors import CannotStart
from nightdesk.runtime import open_runtime
from nightdesk.settings import PREFIX, Settings


class _Previewed(Exception):
    """Rolls the transaction back, and carries what it would have changed."""


async def run(options: Namespace) -> None:
    settings = Settings.load()
    if not settings.api_key:
        raise CannotStart(f"{PREFIX}API_KEY: is required. The command acts as that key's member")
    async with open_runtime(settings) as runtime:
        desk = runtime.desk
        try:
            actor = await authenticate(desk, settings.api_key.get_secret_value())
        except Unauthenticated as error:
            raise CannotStart(f"{PREFIX}API_KEY: {error}") from None
        if options.action == "export":
            sys.stdout.buffer.write(_text(await current_blueprint(desk.read(actor))).encode())
        else:
            await _apply(desk, actor, _read(options.files), options)


async def _apply(desk: Desk, actor: Actor, wanted: Blueprint, options: Namespace) -> None:
    async def preview(work: Work) -> None:
        raise _Previewed(_difference(*await apply_blueprint(work, wanted, options.prune)))

    async def commit(work: Work) -> None:
        if _difference(*await apply_blueprint(work, wanted, options.prune)) != shown:
            raise Conflict("The agents were changed meanwhile, so nothing was applied.")

    try:
        await desk.transact(actor, preview)
    except _Previewed as previewed:
        shown = str(previewed)
    print(shown or "No changes.")
    if not shown or options.preview:
        return
    if not (options.yes or (sys.stdin.isatty() and _agrees())):
        raise CannotStart("nothing was applied. Pass --yes to apply without being asked")
    await desk.transact(actor, commit)
    print("Applied.")


def _agrees() -> bool:
    return input("Apply these changes? [y/N] ").strip().lower() in ("y", "yes")


def _read(files: list[Path]) -> Blueprint:
    whole = Blueprint()
    for file in files:
        try:
            content = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
            part = Blueprint.parse(tomllib.loads(content.decode("utf-8-sig")))
        except (OSError, ValueError, DomainError) as error:
            raise CannotStart(f"{file}: {error}") from None
        if twice := (part.agents.keys() & whole.agents) | (part.skills.keys() & whole.skills):
            raise CannotStart(f"{file}: {min(twice)} is in an earlier file too")
        whole = Blueprint(skills=whole.skills | part.skills, agents=whole.agents | part.agents)
    if not (whole.agents or whole.skills):
        raise CannotStart("the files hold no agent and no skill")
    return whole


def _text(blueprint: Blueprint) -> str:
    return "\n".join(_sections(blueprint).values())


def _sections(blueprint: Blueprint) -> dict[str, str]:
    """The TOML of each skill and each agent."""
    return {
        # A string of several lines cannot keep a carriage return.
        f"{kind}.{name}": tomli_w.dumps(
            {kind: {name: fields}}, multiline_strings="\\r" not in repr(fields)
        )
        for kind, each in blueprint.model_dump(
            mode="json", by_alias=True, exclude_none=True
        ).items()
        for name, fields in each.items()
    }


def _difference(before: Blueprint, after: Blueprint) -> str:
    old, new = _sections(before), _sections(after)
    return "\n".join(
        line
        for name in old | new
        for line in difflib.unified_diff(
            old.get(name, "").splitlines(), new.get(name, "").splitlines(), name, name, lineterm=""
        )
    )
