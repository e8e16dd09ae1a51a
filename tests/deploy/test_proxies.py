"""The configurations in docs/deploy.md, run by nginx and PgBouncer on loopback."""

import asyncio
import io
import os
import pwd
import re
import ssl
import subprocess

import aiohttp
import psutil
import pytest

from nightdesk.scripted import call, play
from tests.support.app import running_app
from tests.support.client import Client
from tests.support.marks import one_database
from tests.support.pages import samples
from tests.support.processes import Install
from tests.support.scenes import create, create_agent, nodes, publish, run_session, settled
from tests.support.servers import ScratchServer, find_program

FRONTEND = "https://app.example.com"
INBOX = "subscription { pendingActions { kind action { id } } }"


class Documented(ScratchServer):
    """Runs a sample from the page, with its addresses and paths replaced."""

    def __init__(self, program, language):
        super().__init__()
        self.program = find_program(program, program, also_in=["/usr/sbin"])
        [(_, self._sample)] = samples("deploy.md", language)
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def _localized(self, changes):
        if self._account:
            os.chown(self.folder, self._account["user"], self._account["group"])
        assert all(each in self._sample for each in changes)
        return re.sub("|".join(map(re.escape, changes)), lambda m: changes[m[0]], self._sample)

    def _is_ready(self):
        sockets = psutil.Process(self.pid).net_connections("tcp") if self.running else []
        return any(each.laddr == ("127.0.0.1", self.port) for each in sockets)


class Nginx(Documented):
    def __init__(self, *apps):
        super().__init__("nginx", "nginx")
        self._apps = [each.url.removeprefix("http://") for each in apps]

    def _prepare(self):
        site = self._localized(
            {
                "127.0.0.1:8000": self._apps[0],
                "127.0.0.1:8001": self._apps[1],
                "listen 443": f"listen 127.0.0.1:{self.port}",
                "/etc/nightdesk": str(self.folder),
            }
        )
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{each}_temp_path {each};" for each in kinds)
        (self.folder / "nginx.conf").write_text(
            f"daemon off; pid nginx.pid; events {{}} http {{ access_log off; {paths} {site} }}"
        )
        certify = (
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout privkey.pem "
            "-out fullchain.pem -addext subjectAltName=IP:127.0.0.1"
        )
        subprocess.run(
            certify.split(), cwd=self.folder, check=True, capture_output=True, **self._account
        )

    def _command(self):
        return [self.program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]


class PgBouncer(Documented):
    def __init__(self, postgres):
        super().__init__("pgbouncer", "ini")
        self._target = f"port={postgres.port} dbname={postgres.create_database()}"
        self.url = f"postgresql://postgres:dummy@127.0.0.1:{self.port}/nightdesk"

    def _prepare(self):
        config = self._localized(
            {
                "port=5432 dbname=nightdesk": self._target,
                "6432": str(self.port),
                "/etc/pgbouncer": str(self.folder),
                "size = 20": "size = 3",  # So that every backend serves several clients.
            }
        )
        (self.folder / "pgbouncer.ini").write_text(f"{config}unix_socket_dir =\n")
        (self.folder / "userlist.txt").write_text('"postgres" "dummy"\n')

    def _command(self):
        return [self.program, "pgbouncer.ini"]


@one_database
@pytest.mark.parametrize("settings", [{"allowed_origins": [FRONTEND]}])
async def test_tls_sockets_and_cookies_behind_nginx(app, api, database_url, model, settings):
    async with running_app(database_url, model.url, **settings) as second:
        with Nginx(app, second) as nginx:
            origin = f"https://127.0.0.1:{nginx.port}"
            trust = ssl.create_default_context(cafile=nginx.folder / "fullchain.pem")
            async with Client(origin, api.key) as proxied:
                await proxied.http.close()
                proxied.http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=trust))
                await _follow_a_proposal(proxied, model)
                await _sign_in(proxied, origin, api.actor.member_id)
                await _call_from_a_frontend(proxied)
                await _send_a_large_body(proxied)


async def _follow_a_proposal(api, model):
    await create_agent(api, ask=["notifyTeam"])
    for transport in ("ws", "sse"):
        async with api.subscribe(INBOX, transport=transport) as stream:
            await stream.until("SYNCED")
            await run_session(api, model, play(call("notifyTeam", text=transport)))
            assert (await stream.next())["kind"] == "PROPOSED"


async def _sign_in(api, origin, member_id):
    link = await api.mutate("createSignInLink", "url", memberId=member_id)
    token, headers = {"token": link["url"].partition("#")[2]}, {"origin": origin}
    async with api.http.post(f"{origin}/auth/link", json=token, headers=headers) as response:
        cookie = response.cookies["__Host-nightdesk"]
    assert cookie["secure"]
    headers["cookie"] = f"{cookie.key}={cookie.value}"
    answer = await api.with_key(None).raw("{ viewer { id } }", headers=headers)
    assert answer == {"data": {"viewer": {"id": member_id}}}


async def _send_a_large_body(api):
    body = io.BytesIO(b'{"query": "{ viewer { id } }"}' + b" " * 2_000_000)
    headers = api.headers | {"content-type": "application/json"}
    async with api.http.post(api.url, data=body, headers=headers) as response:
        assert (await response.json()).keys() == {"data"}


async def _call_from_a_frontend(api):
    asking = {
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization",
    }
    for origin, allowed in [(FRONTEND, FRONTEND), ("https://other.example.com", None)]:
        async with api.http.options(api.url, headers={"origin": origin, **asking}) as response:
            assert response.headers.get("access-control-allow-origin") == allowed


async def test_several_processes_share_pgbouncer(tmp_path, postgres, redis, model):
    with PgBouncer(postgres) as pooler:
        where = {"database_url": pooler.url, "redis_url": redis.url, "model_url": model.url}
        async with Install(tmp_path, **where) as install:
            # All at once, so that they also race to migrate.
            owner, server, *workers = await asyncio.gather(
                install.init(), install.serve(), install.worker(), install.worker()
            )
            async with Client(server.url, owner["apiKey"]) as api:
                await _follow_a_proposal(api, model)
                await create_agent(
                    api, auto=["notifyTeam"], eventTypes=["custom.rush"], batchBy="PROPERTY"
                )
                model.script = lambda request: play(
                    call("notifyTeam", text=request.events[0]["id"])
                )(request)

                async def one(number):
                    home = await create(api, "Property", name=f"Home {number}")
                    return await settled(api, await publish(api, "custom.rush", propertyId=home))

                events = await asyncio.gather(*map(one, range(30)))
                assert {(each["status"], len(each["sessions"])) for each in events} == {
                    ("PROCESSED", 1)
                }
                assert len(await nodes(api, "teamNotices", "id")) == 30
            await install.run("doctor")
            assert all(each.running and "ERROR" not in each.log for each in (server, *workers))
