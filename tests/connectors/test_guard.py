"""Every name here resolves, through a stub, to this file's own server on loopback."""

import asyncio
import gzip
import socket
import ssl
import traceback
from datetime import UTC, datetime, timedelta

import aiohttp
import httpx
import httpx2
import pytest
from aiohttp import web
from aiohttp.abc import AbstractResolver
from aiohttp.test_utils import RawTestServer
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from domain.errors import InvalidInput, OutcomeUnknown, OutsideFailure
from workers.connectors.guard import AddressRefused, Guard
from workers.connectors.transports import Httpx2Transport, HttpxTransport


class StubResolver(AbstractResolver):
    def __init__(self):
        self.asked = []

    async def resolve(self, host, port=0, family=socket.AF_INET):
        self.asked.append(host)
        if host == "unknown.test":
            raise socket.gaierror(socket.EAI_NONAME, "Name not known")
        address = {"host": "127.0.0.1", "port": port, "family": socket.AF_INET}
        return [{"hostname": host, "proto": 0, "flags": 0, **address}]

    async def close(self):
        pass


class Site:
    def __init__(self):
        self.requests = []

    def url(self, path="/", host="feed.test"):
        return f"http://{host}:{self.port}{path}"

    async def handle(self, request):
        self.requests.append(request)
        match request.path:
            case "/redirect":
                raise web.HTTPTemporaryRedirect(request.query.get("to", "/redirect"))
            case "/gzip":
                packed = gzip.compress(b"0" * int(request.query["size"]))
                return web.Response(body=packed, headers={"Content-Encoding": "gzip"})
            case "/drip":
                response = web.StreamResponse()
                await response.prepare(request)
                while True:
                    await response.write(b"0" * 100)
                    await asyncio.sleep(0.01)
            case "/drop":
                request.transport.close()
            case "/socket":
                connection = web.WebSocketResponse()
                await connection.prepare(request)
                async for message in connection:
                    await connection.send_str(message.data)
                return connection
        return web.Response(body=b"hello" + await request.read(), headers={"Set-Cookie": "a=b"})


@pytest.fixture
async def site():
    site = Site()
    runner = web.ServerRunner(web.Server(site.handle, handler_cancellation=True))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    [(_, site.port)] = runner.addresses
    yield site
    await runner.cleanup()


@pytest.fixture
def resolver():
    return StubResolver()


@pytest.fixture
def guard(resolver):
    return Guard(["feed.test", "mirror.test"], resolver=resolver)


@pytest.mark.parametrize(
    "host",
    ["other.test", "127.0.0.1", "127.1", "2130706433", "0x7f000001", "[::ffff:127.0.0.1]"],
)
async def test_loopback_is_refused_however_it_is_written_or_reached(guard, site, host):
    url = site.url(host=host)
    with pytest.raises(AddressRefused, match="operator has not allowed it"):
        await guard.fetch(url, method="POST", body=b"!")
    with pytest.raises(AddressRefused):
        async with guard.websocket(url):
            pass
    with pytest.raises(InvalidInput, match="not a public address"):
        await guard.check(url)
    assert site.requests == []

    with pytest.raises(AddressRefused):
        await guard.fetch(site.url(f"/redirect?to={url}"))
    with pytest.raises(AddressRefused):
        async with guard.websocket(site.url(f"/redirect?to={url}")):
            pass
    assert [request.path for request in site.requests] == ["/redirect"] * 2


async def test_the_address_that_was_checked_is_the_one_dialled(guard, site, resolver):
    reply = await guard.fetch(site.url(), method="POST", body=b" there")
    assert (reply.status, reply.body) == (200, b"hello there")
    assert resolver.asked == ["feed.test"]


async def test_a_listed_network_admits_names_and_literals(site, resolver):
    guard = Guard(["127.0.0.0/8"], resolver=resolver)
    for host in ("other.test", "127.0.0.1"):
        await guard.check(site.url(host=host))
        assert (await guard.fetch(site.url(host=host))).body == b"hello"


@pytest.mark.parametrize("url", ["", "feed.test/a", "ftp://feed.test/", "http://", "http://[a"])
async def test_something_that_is_no_web_address_is_invalid(guard, url):
    with pytest.raises(InvalidInput, match="starts with http"):
        await guard.fetch(url)


async def test_credentials_and_cookies_do_not_travel(guard, site):
    await guard.fetch(site.url())
    mirror = site.url(host="mirror.test")
    await guard.fetch(site.url(f"/redirect?to={mirror}"), headers={"Authorization": "secret"})
    sent = [(r.headers.get("Authorization"), r.headers.get("Cookie")) for r in site.requests]
    assert sent == [(None, None), ("secret", None), (None, None)]


async def test_redirects_end_and_a_write_follows_none(guard, site):
    assert (await guard.fetch(site.url("/redirect?to=/"), method="POST")).status == 307
    assert len(site.requests) == 1
    with pytest.raises(OutsideFailure, match="redirected more than 5 times"):
        await guard.fetch(site.url("/redirect"))
    with pytest.raises(OutsideFailure, match="not a web address"):
        await guard.fetch(site.url("/redirect?to=ftp://feed.test/"))


async def test_size_is_bounded_after_decompression(guard, site):
    assert len((await guard.fetch(site.url("/gzip?size=1000"), max_bytes=1000)).body) == 1000
    for path in ("/gzip?size=1001", "/gzip?size=20000000", "/drip"):
        with pytest.raises(OutsideFailure, match="more than 1,000 bytes"):
            await guard.fetch(site.url(path), max_bytes=1000)


@pytest.mark.parametrize(("method", "kind"), [("GET", OutsideFailure), ("POST", OutcomeUnknown)])
async def test_only_a_write_that_may_have_arrived_is_unknown(guard, site, method, kind):
    with pytest.raises(kind, match="did not answer in time"):
        await guard.fetch(site.url("/drip"), method=method, timeout=0.5)
    with pytest.raises(kind, match="broke off"):
        await guard.fetch(site.url("/drop"), method=method)
    with pytest.raises(OutsideFailure, match="could not be resolved"):
        await guard.fetch(site.url(host="unknown.test"), method=method)
    with pytest.raises(OutsideFailure, match="TLS handshake"):
        await guard.fetch(site.url().replace("http", "https"), method=method)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(OutsideFailure, match="could not be reached: Connection refused"):
            await guard.fetch(f"http://feed.test:{not_listening.getsockname()[1]}", method=method)


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
async def test_a_write_is_never_sent_again(guard, site, method):
    with pytest.raises(OutcomeUnknown):
        await guard.fetch(site.url("/drop"), method=method)
    assert len(site.requests) == 1


async def test_a_failure_does_not_repeat_the_secret_in_an_address(guard, site):
    url = site.url("/redirect?key=s3cret")
    with pytest.raises(OutsideFailure) as failure:
        await guard.fetch(url)
    assert "s3cret" not in "".join(traceback.format_exception(failure.value))


async def test_a_websocket_outlives_its_handshake_limit_and_bounds_messages(guard, site):
    async with guard.websocket(site.url("/socket"), timeout=0.5, max_bytes=100) as connection:
        with pytest.raises(TimeoutError):
            await connection.receive(timeout=0.6)
        await connection.send_str("hello")
        assert await connection.receive_str() == "hello"
        await connection.send_str("0" * 101)
        assert (await connection.receive()).type is aiohttp.WSMsgType.ERROR


@pytest.mark.parametrize(
    ("library", "transport"), [(httpx, HttpxTransport), (httpx2, Httpx2Transport)]
)
async def test_an_sdks_client_goes_through_the_guard(guard, site, library, transport):
    async with library.AsyncClient(transport=transport(guard), follow_redirects=True) as client:
        assert (await client.post(site.url(), content=b"!")).text == "hello!"
        assert (await client.get(site.url("/gzip?size=3"))).text == "000"
        with pytest.raises(AddressRefused):
            await client.get(site.url(f"/redirect?to={site.url(host='127.0.0.1')}"))
        with pytest.raises(OutsideFailure, match="more than 10,000,000 bytes"):
            await client.get(site.url("/gzip?size=10000001"))


def write_certificate(path, host):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN={host}")
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    return path


async def test_tls_is_verified_and_never_left(guard, site, tmp_path, monkeypatch):
    certificate = write_certificate(tmp_path / "feed.pem", "feed.test")
    serving = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    serving.load_cert_chain(certificate)
    server = RawTestServer(site.handle, host="127.0.0.1")
    await server.start_server(ssl=serving)
    async with server:
        url = f"https://feed.test:{server.port}"
        with pytest.raises(OutsideFailure, match="certificate"):
            await guard.fetch(url)

        trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        trusting.load_verify_locations(certificate)
        monkeypatch.setattr("aiohttp.connector._SSL_CONTEXT_VERIFIED", trusting)
        assert (await guard.fetch(url)).body == b"hello"
        with pytest.raises(OutsideFailure, match="certificate"):
            await guard.fetch(url.replace("feed", "mirror"))
        with pytest.raises(OutsideFailure, match="not encrypted"):
            await guard.fetch(f"{url}/redirect?to={site.url()}")
