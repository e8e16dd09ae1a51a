"""GraphQL over HTTP: its statuses and media types, its errors, and other origins."""

import asyncio
import json
import os

import pytest

from tests.support.marks import one_database
from tests.support.servers import do_without
from tests.support.tools import SUPPORT, TOOLS

pytestmark = one_database

DASHBOARD = "https://dashboard.example.com"
JSON, STRICT = "application/json", "application/graphql-response+json"


@pytest.fixture
def settings():
    return {"allowed_origins": [DASHBOARD]}


async def test_the_graphql_http_audit_passes(api):
    folder = TOOLS / "seam"
    if not (folder / "node_modules" / "graphql-http").exists():
        do_without("graphql-http is not installed: run tests/support/install_connectors.sh")
    audit = await asyncio.create_subprocess_exec(
        *("node", SUPPORT / "audit_http.cjs", api.url, api.key),
        env={"PATH": os.environ["PATH"], "NODE_PATH": str(folder / "node_modules")},
        stdout=asyncio.subprocess.PIPE,
    )
    results = json.loads((await audit.communicate())[0])
    assert len(results) >= 60
    assert [each for each in results if each["status"] != "ok"] == []


async def test_every_refusal_has_its_code_field_and_status(api):
    async def refusal(data, client=api, method="POST", content_type=JSON, **options):
        headers = client.headers | {"content-type": content_type, "accept": STRICT}
        data = data if isinstance(data, bytes | None) else json.dumps(data)
        async with api.http.request(method, api.url, data=data, headers=headers, **options) as got:
            assert got.content_type == STRICT
            extensions = (await got.json(content_type=None))["errors"][0]["extensions"]
            return got.status, extensions["code"], extensions.get("field")

    def task(fields):
        return {"query": f"mutation {{ createTask(input: {{{fields}}}) {{ id }} }}"}

    def given(**input):
        query = "mutation($i: CreateTaskInput!) { createTask(input: $i) { id } }"
        return {"query": query, "variables": {"i": input}}

    ids, written = {"departmentId": "d", "propertyId": "p"}, 'departmentId: "d", propertyId: "p"'
    for field, data in [
        ("body", b'{"query":'),
        ("body", b"\xff\xfe\xfd"),
        ("body", [{"query": "{ __typename }"}]),
        ("body", b'{"variables": {"n": ' + b"9" * 5000 + b"}}"),
        ("query", {}),
        ("query", {"query": "{"}),
        ("query", {"query": "{ nothing }"}),
        ("query", {"query": "{ ...A } fragment A on Query { ...A }"}),
        ("query", {"query": "subscription { pendingActions { kind } }"}),
        ("variables", {"query": "{ __typename }", "variables": []}),
        ("operationName", {"query": "query A { __typename }", "operationName": "B\ud800"}),
        ("first", {"query": '{ tasks(first: "ten") { totalCount } }'}),
        ("statuses", {"query": "{ tasks(filter: {statuses: [PENDING, LOST]}) { totalCount } }"}),
        ("id", {"query": "{ task { id } }"}),
        ("id", {"query": "query($id: ID!) { task(id: $id) { id } }"}),
        ("name", task(written)),
        ("name", task(f"name: 5, {written}")),
        ("colour", task(f'name: "A", colour: 1, {written}')),
        ("dueAt", task(f'name: "A", dueAt: 5, {written}')),
        ("name", given(**ids)),
        ("name", given(name=None, **ids)),
        ("colour", given(name="A", colour=1, **ids)),
        ("priority", given(name="A", priority="unknown field 'x'", **ids)),
    ]:
        assert await refusal(data) == (400, "INVALID_INPUT", field), data

    for query, field in [
        ('query($id: ID = "t") { task(id: $id) { id } }', "id"),
        ("query($id: Boolean = true) { viewer { id @skip(if: $id) } }", "if"),
    ]:
        data = {"query": query, "variables": {"id": None}}
        assert (await refusal(data))[1:] == ("INVALID_INPUT", field)
    plain = {"query": "{ __typename }"}
    assert await refusal(plain, api.with_key(None)) == (401, "UNAUTHENTICATED", None)
    assert await refusal(plain, content_type="text/plain") == (415, "INVALID_INPUT", "Content-Type")
    assert await refusal(plain, method="PUT") == (405, "INVALID_INPUT", "method")
    by_get = await refusal(None, method="GET", params=task(f'name: "A", {written}'))
    assert by_get == (405, "INVALID_INPUT", "method")


async def test_only_allowed_origins_get_cors_headers(api):
    asking = {
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization, content-type, idempotency-key",
    }
    for origin, allowed in ((DASHBOARD, DASHBOARD), ("https://other.example.com", None)):
        async with api.http.options(api.url, headers=asking | {"origin": origin}) as preflight:
            assert preflight.ok == bool(allowed)
        headers = api.headers | {"origin": origin}
        async with api.http.post(api.url, json={"query": "{__typename}"}, headers=headers) as got:
            assert got.headers.get("access-control-allow-origin") == allowed
            assert "access-control-allow-credentials" not in got.headers
