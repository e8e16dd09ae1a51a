import asyncio
import secrets
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from domain import feed
from domain.access.links import sign_in_link
from domain.clock import Clock
from nightdesk.demo import cast, history, stand_in
from nightdesk.demo.commentary import commentate
from nightdesk.demo.company import Company, found_company
from nightdesk.demo.life import Life
from nightdesk.errors import CannotStart
from nightdesk.process import until_told_to_stop
from nightdesk.providers import client_options
from nightdesk.runtime import open_runtime, open_worker
from nightdesk.scripted import ScriptedModel
from nightdesk.server import listen_on, serving
from nightdesk.settings import Settings
from nightdesk.telemetry.logs import start_logging

_SECONDS_BETWEEN_EVENTS = 6
_SECONDS_BETWEEN_PAID_EVENTS = 60


async def run(options: Namespace) -> None:
    with (
        listen_on(options.host, options.port) as listener,
        TemporaryDirectory(prefix="nightdesk-demo-") as folder,
    ):
        settings = _settings(Path(folder), *listener.getsockname()[:2])
        if options.live and not client_options(settings):
            raise CannotStart("ANTHROPIC_API_KEY: is required with --live")
        start_logging(settings)
        print(f"Setting up {cast.NAME}, a made-up company, and its last week…", flush=True)
        async with ScriptedModel(stand_in.answer, record=False) as model:
            scripted = settings.model_copy(
                update={
                    "model": stand_in.MODEL,
                    "model_provider": "anthropic",
                    "anthropic_base_url": model.url,
                    "anthropic_api_key": SecretStr("scripted"),
                }
            )
            company = await _company_with_a_past(scripted)
            async with (
                open_runtime(settings if options.live else scripted) as runtime,
                serving(runtime, listener),
            ):
                await _carry_on(replace(company, desk=runtime.desk), options.live)


def _settings(folder: Path, host: str, port: int) -> Settings:
    """The demo never touches a database or a Redis that the environment names."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return Settings.load(
        database_url=f"sqlite:///{folder / 'demo.db'}",
        redis_url=None,
        encryption_key=secrets.token_urlsafe(32),
        public_url=f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}",
        graphiql=True,
        log_level="warning",
        session_retention_days=30,
        shutdown_seconds=2,
    )


async def _company_with_a_past(settings: Settings) -> Company:
    clock = Clock()
    clock.set(clock.now() - history.LENGTH)
    async with open_runtime(settings, clock) as runtime, open_worker(runtime):
        company = await found_company(runtime.desk)
        await history.live_the_past_week(company)
    return company


async def _carry_on(company: Company, is_live: bool) -> None:
    desk, owner = company.desk, company.owner
    assert owner.member_id
    model = "Claude, at your expense" if is_live else "a scripted stand-in, not an AI"
    print(
        f"\nSign in:  {await sign_in_link(desk, owner.organization_id, owner.member_id)}\n"
        f"API key:  {company.api_key}\n"
        f"GraphQL:  {desk.policy.public_url}/graphql\n"
        f"Model:    {model}\n\n"
        "Ctrl-C stops the demo and deletes its data.\n",
        flush=True,
    )
    cursor = await feed.head(desk.read(owner).db)
    pace = _SECONDS_BETWEEN_PAID_EVENTS if is_live else _SECONDS_BETWEEN_EVENTS
    async with asyncio.TaskGroup() as group:
        tasks = [
            group.create_task(each)
            for each in (commentate(company, cursor), Life(company).flow(pace))
        ]
        await until_told_to_stop()
        for task in tasks:
            task.cancel()
