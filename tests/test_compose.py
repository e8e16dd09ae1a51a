"""Runs the commands of docker-compose.yml as plain processes, which needs no Docker engine."""

import asyncio
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from nightdesk.scripted import ScriptedModel
from tests.support.client import Client
from tests.support.processes import ENCRYPTION_KEY, PROGRAM, Install
from tests.support.servers import Postgres, Redis, free_port
from tests.support.waiting import eventually

COMPOSE_FILE = Path(__file__).parent.parent / "docker-compose.yml"
SERVICES = yaml.safe_load(COMPOSE_FILE.read_text())["services"]
SECRETS = {"POSTGRES_PASSWORD": "p@ss/word:#1", "NIGHTDESK_ENCRYPTION_KEY": ENCRYPTION_KEY}
REQUIRED_VARIABLE = re.compile(r"\$\{(\w+):\?[^}]+\}")


def test_only_the_api_is_published_and_only_on_loopback():
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert published == {"serve": ["127.0.0.1:8000:8000"]}


def test_no_secret_has_a_default():
    secrets = [
        value
        for service in SERVICES.values()
        for name, value in service.get("environment", {}).items()
        if name.endswith(("PASSWORD", "KEY")) and value is not None
    ]
    assert {REQUIRED_VARIABLE.fullmatch(value)[1] for value in secrets} == set(SECRETS)


def test_nothing_starts_before_what_it_needs():
    def needs(name):
        return {other: wait["condition"] for other, wait in SERVICES[name]["depends_on"].items()}

    assert needs("migrate") == {"postgres": "service_healthy"}
    ready = {"migrate": "service_completed_successfully", "redis": "service_healthy"}
    assert needs("serve") == needs("worker") == ready


class Stack:
    """The compose file's services, with each address moved to a free loopback port."""

    def __init__(self, postgres, redis):
        self.api_port = free_port()
        self._path = os.pathsep.join(
            [str(PROGRAM.parent), str(postgres.programs), os.environ["PATH"]]
        )
        self._addresses = {
            "postgres:5432": f"127.0.0.1:{postgres.port}",
            "redis:6379": f"127.0.0.1:{redis.port}",
            "0.0.0.0": "127.0.0.1",
            "5432": str(postgres.port),
            "6379": str(redis.port),
            "8000": str(self.api_port),
        }

    def arguments(self, service):
        program, *arguments = map(self._localize, SERVICES[service]["command"])
        assert program == "nightdesk"
        return arguments

    def environment(self, service):
        variables = SERVICES[service].get("environment", {})
        return {name: self._localize(value) for name, value in variables.items() if value}

    async def is_healthy(self, service, env):
        form, *command = map(self._localize, SERVICES[service]["healthcheck"]["test"])
        assert form == "CMD"
        env = {**env, **self.environment(service), "PATH": self._path}
        done = await asyncio.to_thread(subprocess.run, command, env=env, capture_output=True)
        return done.returncode == 0

    def _localize(self, text):
        text = REQUIRED_VARIABLE.sub(lambda found: SECRETS[found[1]], text)
        addresses = "|".join(map(re.escape, self._addresses))
        return re.sub(addresses, lambda found: self._addresses[found[0]], text)


@pytest.fixture
def stack():
    with Postgres() as postgres, Redis() as redis:
        stack = Stack(postgres, redis)
        # What the postgres image does with these variables on its first start.
        image = stack.environment("postgres")
        user, password = image["POSTGRES_USER"], image["POSTGRES_PASSWORD"]
        postgres.sql(f"CREATE ROLE {user} LOGIN SUPERUSER PASSWORD '{password}'")
        postgres.sql(f"CREATE DATABASE {image['POSTGRES_DB']} OWNER {user}")
        (postgres.data_folder / "pg_hba.conf").write_text("host all all 127.0.0.1/32 scram-sha-256")
        postgres.restart()
        yield stack


async def test_the_services_come_up_healthy_and_handle_an_event(stack, tmp_path):
    async with (
        ScriptedModel() as model,
        Install(tmp_path, model_url=model.url, env=stack.environment("serve")) as install,
    ):

        async def is_healthy(service):
            return await stack.is_healthy(service, install.env)

        assert await is_healthy("postgres")
        assert await is_healthy("redis")
        assert not await is_healthy("serve")

        await install.run(*stack.arguments("migrate"), env=stack.environment("migrate"))
        worker = await install.start(*stack.arguments("worker"), env=stack.environment("worker"))
        api = await install.start(*stack.arguments("serve"), port=stack.api_port)
        assert await is_healthy("serve")
        await eventually(lambda: is_healthy("worker"), timeout=30)

        async with Client(api.url, (await install.init())["apiKey"]) as client:
            await client.mutate(
                "createAgent",
                name="Porter",
                instructions="Take note.",
                eventTypes=["custom.ping"],
                batchWindowSeconds=0,
            )
            await client.mutate("publishEvents", events=[{"type": "custom.ping"}])
            [request] = await eventually(lambda: model.requests, timeout=30)
        assert [event["type"] for event in request.events] == ["custom.ping"]

        assert await worker.terminate() == 0
        assert await api.terminate() == 0
