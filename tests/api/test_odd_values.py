"""Values that cannot be stored or are out of range, in each argument of each field and tool."""

import asyncio
import json

from nightdesk.scripted import call, play, say
from tests.access.walk import codes, contents
from tests.access.world import calls_made
from tests.support.marks import one_database
from tests.support.scenes import run_session

TIMES = [
    "0001-01-01T00:00:00+23:59",
    "1971-01-01T00:00:00+23:59",
    "2199-12-31T23:59:59.999999-23:59",
    "9999-12-31T23:59:59-23:59",
]
OF_THE_TYPE = {
    "String": ["a\0b"],
    "ID": ["a\0b"],
    "Int": [2**31 - 1, -(2**31)],
    "Long": [2**63 - 1, 1 - 2**63],
    "Float": [1e308, -1e308, 5e-324],
    "Decimal": ["NaN", "sNaN", "Infinity", "1e999999", "1e-999999", "9" * 400],
    "DateTime": TIMES,
    "Date": ["0001-01-01", "9999-12-31"],
    "JSON": [{"a": "\0"}, {"a": 10**30}, {"a": [1e308, 2**63 - 1]}],
}
"""GraphQL lets these by, so each reaches the field's own code."""
NOT_OF_THE_TYPE = {
    "String": ["\ud800"],
    "ID": ["\udfff"],
    "Int": [2**31, 10**400, float("nan")],
    "Long": [2**63, float("inf")],
    "Float": [float("nan"), float("-inf"), 10**400],
    "Decimal": [float("nan"), 10**400],
    "DateTime": [0, "\0"],
    "JSON": [{"\ud800": 1}, [float("nan")], {"\0": 1}],
}
UNREADABLE_LITERALS = ['"\\ud800"', '"\ud800"', "1e999", "-1e999", "9" * 5000, "NaN"]


class Written(str):
    """A value that is GraphQL text already."""


def literal(value, slots=()):
    if isinstance(value, Written):
        return value
    if isinstance(value, list):
        return f"[{', '.join(literal(each, slots) for each in value)}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{n}: {each}' for n, each in literals(value, slots).items())}}}"
    return json.dumps(value)


def literals(arguments, slots):
    by_name = {slot.name: slot for slot in slots}
    return {
        name: json.dumps(value).replace('"', "")
        if (slot := by_name.get(name)) and slot.options
        else literal(value, slot.inside if slot else ())
        for name, value in arguments.items()
    }


def tries(entry, ids, values):
    for path, slot in entry.paths():
        for value in values.get(slot.type, ()):
            yield path, entry.arguments(ids, path, value)


def require_explained(body, where):
    for error in body.get("errors", ()):
        code = error["extensions"]["code"]
        assert code != "INTERNAL", ascii((where, error))
        assert code != "INVALID_INPUT" or error["extensions"]["field"], ascii((where, error))


async def test_odd_values_that_reach_a_field_or_a_tool(api, model, served, ids):
    modes = [{"name": tool.name, "mode": "AUTO"} for tool in served.tools]
    await api.mutate("setToolModes", agentId=ids["Agent"], tools=modes)
    values = OF_THE_TYPE | {name: [*OF_THE_TYPE[name], 10**30] for name in ("Int", "Float")}
    calls = [
        call(tool.name, **each) for tool in served.tools for _, each in tries(tool, ids, values)
    ]
    for action in await calls_made(api, model, calls):
        assert "has been logged" not in (action["error"] or ""), action

    for field in served.queries + served.nested + served.mutations:
        written = [literals(each, field.slots) for _, each in tries(field, ids, OF_THE_TYPE)]
        if written:
            document = field.written_out(written)
            body = await api.raw(document, {"parent": ids.get(field.parent)})
            assert "data" in body, (field.name, body)
            require_explained(body, field.name)

    # Whatever was accepted can be read back, and holds up no other event.
    for field in served.queries:
        kind = field.gives.name.removesuffix("Connection")
        if kind != field.gives.name:
            plain = (each.name for each in served.fields(kind) if not contents(each.gives))
            await api.query(f"{{ {field.name} {{ nodes {{ {' '.join(plain)} }} }} }}")
    await api.mutate("assignStream", agentId=ids["Agent"], eventType="custom.after")
    session = await run_session(api, model, play(say("Seen.")), type="custom.after")
    assert session["status"] == "COMPLETED"


@one_database
async def test_odd_values_that_are_refused_at_the_door_name_their_field(api, served, ids):
    literal_types = set()
    for field in served.queries + served.nested + served.mutations:
        document = field.document()
        for path, arguments in tries(field, ids, NOT_OF_THE_TYPE | {"ID": ["\0"]}):
            body = await api.raw(document, arguments | {"parent": ids.get(field.parent)})
            assert codes(body) == {"INVALID_INPUT"}, (field.name, path, body)
            assert body["errors"][0]["extensions"]["field"] == path[-1], (field.name, body)

        # How a literal is read depends only on its type.
        for path, slot in field.paths():
            if (slot.type, slot.is_list, len(path)) not in literal_types and slot.name != "url":
                literal_types.add((slot.type, slot.is_list, len(path)))
                for text in UNREADABLE_LITERALS:
                    written = literals(field.arguments(ids, path, Written(text)), field.slots)
                    body = await api.raw(
                        field.written_out([written]), {"parent": ids.get(field.parent)}
                    )
                    require_explained(body, (field.name, path, text[:9]))

    for field in served.subscriptions:
        for _, arguments in tries(field, ids, OF_THE_TYPE):
            document = field.written_out([literals(arguments, field.slots)])
            async with api.subscribe(document) as stream:
                [refusal] = await asyncio.gather(stream.next(), return_exceptions=True)
            assert refusal.code in ("INVALID_INPUT", "NOT_FOUND")
