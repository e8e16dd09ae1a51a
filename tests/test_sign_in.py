"""The cookie, passwords and one-time links, over HTTP as a browser sends it."""

import asyncio
from collections import Counter

import aiohttp
import pytest

from domain.access.links import sign_in_link
from tests.support.app import running_app
from tests.support.processes import Install
from tests.support.scenes import create, fetch, key_with, nodes

PASSWORD = "correct horse battery"
OWNER = {"email": "owner@example.com", "password": PASSWORD}


class Visitor:
    """Keeps one cookie, and says which page its requests come from."""

    def __init__(self, app):
        self.url, self.cookie = app.url, ""

    async def post(self, path, origin=None, **body):
        headers = {"origin": origin or self.url, "cookie": self.cookie}
        async with aiohttp.request("POST", self.url + path, json=body, headers=headers) as response:
            if header := response.headers.get("set-cookie"):
                self.cookie, _, self.cookie_rules = header.partition(";")
            self.answer = await response.json()
            return response.status

    async def open(self, link):
        return await self.post("/auth/link", token=link.partition("#")[2])

    async def name(self, origin=None):
        await self.post("/graphql", origin, query="{ viewer { name } }")
        return self.answer.get("data") and self.answer["data"]["viewer"]["name"]


async def owner_with_password(app, api, password=PASSWORD):
    visitor = Visitor(app)
    await visitor.open(await sign_in_link(app.desk, api.actor.organization_id, api.actor.member_id))
    assert await visitor.post("/auth/password", newPassword=password) == 200
    return visitor


async def link_for(api, member_id):
    return (await api.mutate("createSignInLink", "url", memberId=member_id))["url"]


async def test_the_cookie_counts_only_from_the_consoles_own_pages(app, api):
    visitor = await owner_with_password(app, api)
    assert {"HttpOnly", "SameSite=strict"} <= set(visitor.cookie_rules.replace(";", "").split())
    assert await visitor.name() == "owner"
    for origin in ("http://127.0.0.1:1", "https://example.com", "null"):
        assert await visitor.name(origin) is None
        assert await visitor.post("/auth/sign-out", origin) == 403
        assert await Visitor(app).post("/auth/sign-in", origin, **OWNER) == 403
        with pytest.raises(aiohttp.WSServerHandshakeError):
            await api.http.ws_connect(
                api.url,
                origin=origin,
                headers={"cookie": visitor.cookie},
                protocols=["graphql-transport-ws"],
            )
    assert [each["name"] for each in await nodes(api, "apiKeys", "name")] == ["First key"]

    stolen = visitor.cookie
    await visitor.post("/auth/sign-out")
    visitor.cookie = stolen
    assert await visitor.name() is None

    await visitor.post("/auth/sign-in", app.url.replace("http:", "https:"), **OWNER)
    assert visitor.cookie.startswith("__Host-") and "Secure" in visitor.cookie_rules


async def test_changing_a_password_takes_the_old_one_and_ends_other_sign_ins(app, api):
    first, second = await owner_with_password(app, api), Visitor(app)
    await second.post("/auth/sign-in", **OWNER)
    change = {"newPassword": "another long one"}
    assert await second.post("/auth/password", password=PASSWORD, newPassword="short") == 400
    assert await second.post("/auth/password", **change) == 400
    app.clock.advance(hours=2)
    assert await first.post("/auth/password", **change) == 400
    assert await second.post("/auth/password", password=PASSWORD, **change) == 200
    assert (await first.name(), await second.name()) == (None, "owner")
    assert await first.post("/auth/sign-in", **OWNER) == 401
    app.clock.advance(days=30)
    assert await second.name() is None


async def test_guesses_are_limited_across_servers_for_any_address(app, api, database_url, model):
    await owner_with_password(app, api)
    async with running_app(database_url, model.url) as other:
        for email in ("owner@example.com", "nobody@example.com"):
            guesses = [
                Visitor(server).post("/auth/sign-in", email=spelling, password="wrong")
                for server, spelling in [(app, email), (other, email.upper())] * 6
            ]
            assert Counter(await asyncio.gather(*guesses)) == {401: 10, 429: 2}
    assert await Visitor(app).post("/auth/sign-in", **OWNER) == 429
    app.clock.advance(minutes=15)
    assert await Visitor(app).post("/auth/sign-in", **OWNER) == 200


async def test_one_address_in_two_organizations_chooses_one(app, api):
    other = await app.new_organization("Other Stays")
    for each in (api, other):
        await owner_with_password(app, each)
    visitor = Visitor(app)
    await visitor.post("/auth/sign-in", **OWNER)
    assert list(visitor.answer["organizations"].values()) == ["Harbor Stays", "Other Stays"]
    assert visitor.cookie == ""
    await visitor.post("/auth/sign-in", organizationId=other.actor.organization_id, **OWNER)
    await visitor.post("/graphql", query="{ organization { name } }")
    assert visitor.answer["data"]["organization"]["name"] == "Other Stays"


async def test_a_link_works_once_and_never_gives_more_than_its_maker_holds(app, api):
    roles = {each["name"]: each["id"] for each in await nodes(api, "roles", "id name")}

    async def invite(name, role):
        invitation = {"name": name, "email": f"{name}@example.com", "roleId": roles[role]}
        return (await api.mutate("inviteMember", "id", **invitation))["id"]

    dana, sam, visitor = await invite("dana", "Manager"), await invite("sam", "Staff"), Visitor(app)
    replaced, link = await link_for(api, dana), await link_for(api, dana)
    assert await visitor.open(replaced) == 401
    assert sorted(await asyncio.gather(visitor.open(link), visitor.open(link))) == [200, 401]
    assert await fetch(api, "member", dana, "status") == {"status": "ACTIVE"}

    await visitor.post("/graphql", query='mutation { createApiKey(input: {name: "k"}) { secret } }')
    manager = api.with_key(visitor.answer["data"]["createApiKey"]["secret"])
    everything = (await api.query("{ viewer { permissions } }"))["viewer"]["permissions"]
    for caller, member in [(manager, api.actor.member_id), (await key_with(api, *everything), sam)]:
        assert (await caller.refused("createSignInLink", memberId=member)).code == "FORBIDDEN"
    agent = await fetch(
        api, "agent", await create(api, "Agent", name="A", instructions="B"), "member { id }"
    )
    assert (
        await api.refused("createSignInLink", memberId=agent["member"]["id"])
    ).code == "CONFLICT"

    before_promotion = await link_for(manager, sam)
    await api.mutate("updateMemberRole", memberId=sam, roleId=roles["Owner"])
    assert await visitor.open(before_promotion) == 401
    expired = await link_for(api, sam)
    app.clock.advance(days=3)
    assert await visitor.open(expired) == 401
    before_suspension = await link_for(api, sam)
    await api.mutate("suspendMember", memberId=sam)
    assert await visitor.open(before_suspension) == 401


async def test_the_commands_print_links(tmp_path, model):
    async with Install(tmp_path, model_url=model.url) as install:
        first = (await install.init())["signInLink"]
        visitor = Visitor(await install.serve())
        assert await visitor.open(first) == 200
        printed = await install.run("sign-in-link", "--email", "Owner@example.com")
        assert await visitor.open(printed.stdout.strip()) == 200
        assert await visitor.name() == "owner"
