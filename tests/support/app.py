"""Nightdesk served on a loopback socket inside the test's process, so that its clock can be set."""

from contextlib import asynccontextmanager

from domain.access.founding import Founding, found_organization
from domain.clock import Clock
from nightdesk.runtime import open_runtime
from nightdesk.server import listen_on, serving
from nightdesk.settings import Settings
from tests.support.client import Client

ENCRYPTION_KEY = "a key for tests, thirty-two characters or more"


class App:
    def __init__(self, runtime, client, url):
        self.runtime, self.desk, self.clock = runtime, runtime.desk, runtime.desk.clock
        self.url = url
        self.anonymous = client

    async def new_organization(self, name="Harbor Stays", email="owner@example.com", **options):
        """A client with the owner's key. Its `actor` is for reading the database directly."""
        owner, key = await found_organization(
            self.desk, Founding(name=name, email=email, departments=(), **options)
        )
        client = self.anonymous.with_key(key)
        client.actor = owner
        return client


def settings_for(database_url, model_url, **changes):
    defaults = {
        "database_url": database_url,
        "redis_url": None,
        "encryption_key": ENCRYPTION_KEY,
        "anthropic_api_key": "scripted",
        "anthropic_base_url": model_url,
        "retry_seconds": 0,
        "shutdown_seconds": 0,
        "sweep_seconds": 0.05,
    }
    return Settings.load(**defaults | changes)


@asynccontextmanager
async def running_app(database_url, model_url, *, clock=None, port=0, **changes):
    settings = settings_for(database_url, model_url, **changes)
    async with open_runtime(settings, clock or Clock()) as runtime:
        with listen_on("127.0.0.1", port) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            async with serving(runtime, listener), Client(url) as client:
                yield App(runtime, client, url)
