"""Another organization's id is an unknown id, in every argument of every field and tool."""

import json

import pytest

from nightdesk.scripted import call
from tests.access.walk import codes
from tests.access.world import calls_made, populate, rows_of
from tests.support.client import ApiError


def unknown(record_id):
    return record_id[:-8] + "0" * 8


async def test_no_id_reaches_into_another_organization(app, api, model, mock, served, ids):
    neighbour = await app.new_organization("Cliffside", "other@example.com")
    theirs = await populate(neighbour, model, mock, "Cliffside")
    before = await rows_of(app, neighbour)

    async def answer(field, path, record_id):
        variables = field.arguments(ids, path, record_id) | {"parent": ids.get(field.parent)}
        body = await api.raw(field.document(), variables)
        return json.loads(json.dumps(body).replace(record_id, "THE_ID"))

    for field in served.queries + served.nested + served.mutations:
        for path, kind in field.id_paths():
            where = f"{field.name} {'.'.join(path)}"
            assert kind in theirs, f"Say in ID_KINDS what {where} refers to."
            body = await answer(field, path, theirs[kind])
            assert body == await answer(field, path, unknown(theirs[kind])), where
            assert codes(body) <= {"NOT_FOUND"}, f"{where} may need a value in SAMPLES: {body}"
            assert field.parent != "Mutation" or codes(body), f"{where} takes any id."

    for record_id in theirs.values():
        found = await api.query("query($id: ID!) { node(id: $id) { id } }", id=record_id)
        assert found == {"node": None}
    for field in served.queries:
        shown = json.dumps(await api.raw(field.document(), field.arguments(ids)))
        assert not [each for each in theirs.values() if each in shown], field.name
    assert await api.query('{ search(query: "Cliffside") { hits { id } } }') == {
        "search": {"hits": []}
    }

    for field in served.subscriptions:
        for path, kind in field.id_paths():
            arguments = field.arguments(ids, path, theirs[kind])
            async with api.subscribe(field.document(), **arguments) as stream:
                with pytest.raises(ApiError, match="NOT_FOUND"):
                    await stream.next()

    modes = [{"name": tool.name, "mode": "AUTO"} for tool in served.tools]
    await api.mutate("setToolModes", agentId=ids["Agent"], tools=modes)
    calls = [
        call(tool.name, **tool.arguments(ids, path, record_id))
        for tool in served.tools
        for path, kind in tool.id_paths()
        for record_id in (theirs[kind], unknown(theirs[kind]))
    ]
    actions = await calls_made(api, model, calls)
    for foreign, missing in zip(actions[::2], actions[1::2], strict=True):
        assert foreign["approvalStatus"] == "AUTO_EXECUTED", f"Add to SAMPLES: {foreign}"
        assert (foreign["result"], foreign["error"]) == (missing["result"], missing["error"])
        assert "no such" in (foreign["error"] or "") or foreign["result"]["items"] == [], foreign

    assert await rows_of(app, neighbour) == before
