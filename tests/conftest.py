"""Each test gets a real server on a database of its own, once on SQLite and once on PostgreSQL."""

import asyncio
import shutil

import pytest

import migrations
from nightdesk.scripted import ScriptedModel
from tests.support.app import running_app
from tests.support.home_assistant import HomeAssistant
from tests.support.servers import Postgres, Redis
from tests.support.websites import Website


@pytest.fixture(scope="session")
def postgres():
    with Postgres(fsync=False) as server:
        yield server


@pytest.fixture(scope="session")
def _redis_server():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def home_assistant():
    """In Fahrenheit. The tests share it, so each first sets the states that it relies on."""
    with HomeAssistant() as server:
        yield server


@pytest.fixture
def redis(_redis_server):
    _redis_server.flush()
    return _redis_server


@pytest.fixture(scope="session")
def _postgres_template(postgres):
    name = postgres.create_database()
    _migrate(postgres.url(name))
    return name


@pytest.fixture(scope="session")
def _sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "nightdesk.db"
    _migrate(f"sqlite:///{path}")
    return path


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        copy = shutil.copy(request.getfixturevalue("_sqlite_template"), tmp_path)
        yield f"sqlite:///{copy}"
    else:
        server = request.getfixturevalue("postgres")
        name = server.create_database(request.getfixturevalue("_postgres_template"))
        yield server.url(name)
        server.drop_database(name)


@pytest.fixture
async def model():
    async with ScriptedModel() as scripted:
        yield scripted
    assert scripted.rejections == [], "Nightdesk sent a request that the Messages API refuses"


@pytest.fixture
def settings():
    """Override this fixture, or parametrize it, to change the server's settings."""
    return {}


@pytest.fixture
async def app(database_url, model, settings):
    async with running_app(database_url, model.url, **settings) as running:
        yield running


@pytest.fixture
async def api(app):
    """A client with the key of a new organization's owner."""
    return await app.new_organization()


@pytest.fixture
async def site():
    async with Website().up() as running:
        yield running


def _migrate(url):
    loop = asyncio.new_event_loop()
    loop.run_until_complete(migrations.upgrade(url))
    loop.close()
