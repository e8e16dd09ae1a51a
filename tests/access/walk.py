"""Builds requests from the served schema and tool catalog, so that what is added is tried too."""

import copy
from dataclasses import dataclass

import graphql
from graphql import get_named_type, get_nullable_type, is_leaf_type, is_list_type, is_non_null_type

from tests.access.expectations import ID_KINDS, SAMPLES
from tests.support.rentals import days

_SCALARS = {
    "String": "Sample",
    "Int": 1,
    "Long": 1,
    "Float": 1.0,
    "Decimal": "1.00",
    "Boolean": True,
    "DateTime": days(30),
    "Date": days(30)[:10],
    "JSON": {"note": "Sample"},
}
_JSON_TYPES = {"string": "String", "integer": "Int", "number": "Float", "boolean": "Boolean"}


@dataclass
class Slot:
    """An argument or an input field, of a GraphQL field or of a tool."""

    name: str
    type: str
    required: bool
    is_list: bool = False
    options: tuple = ()
    inside: tuple = ()


@dataclass
class Entry:
    """A field or a tool: something that takes arguments."""

    name: str
    slots: tuple

    def paths(self, slots=None, above=()):
        """Each argument that holds no others, with the names that lead to it."""
        for slot in self.slots if slots is None else slots:
            if slot.inside:
                yield from self.paths(slot.inside, (*above, slot.name))
            else:
                yield (*above, slot.name), slot

    def id_paths(self):
        """Each argument that takes an id, with the kind of record that it names."""
        return [(path, self.kind_in(slot)) for path, slot in self.paths() if slot.type == "ID"]

    def kind_in(self, slot):
        stem = self.name if slot.name == "id" else slot.name.removesuffix("s").removesuffix("Id")
        named = ID_KINDS.get(f"{self.name}.{stem}") or ID_KINDS.get(stem)
        return named or stem[0].upper() + stem[1:]

    def arguments(self, ids, path=(), value=None, slots=None):
        """Valid values for the required arguments, and `value` at the end of `path`."""
        given = {}
        for slot in self.slots if slots is None else slots:
            on_path = path[:1] == (slot.name,)
            if slot.inside and (on_path or slot.required):
                one = self.arguments(ids, path[1:] if on_path else (), value, slot.inside)
            elif on_path:
                one = value
            elif slot.required or slot.name == "url" or f"{self.name}.{slot.name}" in SAMPLES:
                one = self.sample(slot, ids)
            else:
                continue
            given[slot.name] = [one] if slot.is_list else one
        return given

    def sample(self, slot, ids):
        if slot.name == "url":  # Always given, since its default may be a real service.
            return ids.url
        if (key := f"{self.name}.{slot.name}") in SAMPLES:
            return copy.deepcopy(SAMPLES[key])
        if slot.options:
            return slot.options[0]
        if slot.type == "ID":
            kind = self.kind_in(slot)
            assert kind in ids, f"Say in ID_KINDS what {self.name}'s {slot.name} refers to."
            return ids[kind]
        return SAMPLES.get(slot.name, _SCALARS[slot.type])


@dataclass
class Field(Entry):
    parent: str
    definition: graphql.GraphQLField

    @property
    def gives(self):
        return get_named_type(self.definition.type)

    def document(self, selection=None):
        """A request for this field alone, with a variable for each argument."""
        types = {f"${name}": each.type for name, each in self.definition.args.items()}
        passed = _listed({name: f"${name}" for name in self.definition.args})
        return self._around(
            f"found: {self.name}{passed} {selection or identities(self.gives)}", types
        )

    def written_out(self, each_time, selection=None):
        """A request for this field once for each set of arguments, given as GraphQL text."""
        fields = (
            f"try{number}: {self.name}{_listed(arguments)} {selection or identities(self.gives)}"
            for number, arguments in enumerate(each_time)
        )
        return self._around("\n".join(fields), {})

    def _around(self, body, variables):
        """A nested field takes its parent's id as `$parent`."""
        kind = self.parent.lower()
        if kind not in ("query", "mutation", "subscription"):
            kind, variables = "query", variables | {"$parent": "ID!"}
            body = f"parent: node(id: $parent) {{ ... on {self.parent} {{ {body} }} }}"
        return f"{kind}{_listed(variables)} {{ {body} }}"


class Served:
    """What a running server says that it offers."""

    _asked = None

    @classmethod
    async def by(cls, api):
        if cls._asked is None:
            schema = graphql.build_client_schema(await api.query(graphql.get_introspection_query()))
            tools = await api.query("{ tools { name kind permission inputSchema } }")
            cls._asked = cls(schema, tools["tools"])
        return cls._asked

    def __init__(self, schema, tools):
        self.schema = schema
        self.kinds = [each.name for each in schema.get_possible_types(schema.type_map["Node"])]
        self.queries, self.subscriptions = self.fields("Query"), self.fields("Subscription")
        # What removes a record comes last, so that the others still find it.
        endings = ("cancel", "delete", "reject", "remove", "revoke", "suspend", "unassign")
        self.mutations = sorted(self.fields("Mutation"), key=lambda f: f.name.startswith(endings))
        self.nested = [field for kind in self.kinds for field in self.fields(kind)]
        self.tools = [Entry(each["name"], _tool_slots(each["inputSchema"])) for each in tools]
        self.tool_permissions = {each["name"]: each["permission"] for each in tools}

    def fields(self, parent):
        return [
            Field(name, _slots(field.args), parent, field)
            for name, field in self.schema.type_map[parent].fields.items()
        ]


def is_record(named):
    return any(each.name == "Node" for each in getattr(named, "interfaces", ()))


def identities(named, seen=()):
    """Selects the type and id of each record that a value of this type is or holds."""
    if is_leaf_type(named):
        return ""
    if is_record(named) or named.name == "Node":
        return "{ __typename id }"
    inner = [
        f"{name} {identities(held, (*seen, named))}"
        for name, field in named.fields.items()
        if not is_leaf_type(held := get_named_type(field.type)) and held not in (*seen, named)
    ]
    return f"{{ __typename {' '.join(inner)} {'totalCount' * ('totalCount' in named.fields)} }}"


def contents(named, seen=()):
    """Selects all that a value of this type says, short of the other records that it refers to."""
    if is_leaf_type(named):
        return ""
    if is_record(named) or named in seen or named.name == "Node":
        return "{ __typename }"
    inner = (
        f"{name} {contents(get_named_type(field.type), (*seen, named))}"
        for name, field in named.fields.items()
    )
    return f"{{ {' '.join(inner)} }}"


def types_in(value):
    """Every `__typename` in an answer."""
    if isinstance(value, list):
        return {name for each in value for name in types_in(each)}
    if isinstance(value, dict):
        return types_in(list(value.values())) | {value.get("__typename")} - {None}
    return set()


def codes(body):
    return {error["extensions"]["code"] for error in body.get("errors", ())}


def _listed(pairs):
    return f"({', '.join(f'{name}: {value}' for name, value in pairs.items())})" if pairs else ""


def _slots(arguments, seen=()):
    slots = []
    for name, argument in arguments.items():
        if (named := get_named_type(argument.type)) not in seen:
            slots.append(
                Slot(
                    name,
                    named.name,
                    is_non_null_type(argument.type),
                    is_list_type(get_nullable_type(argument.type)),
                    tuple(getattr(named, "values", ())),
                    _slots(getattr(named, "fields", {}), (*seen, named)),
                )
            )
    return tuple(slots)


def _tool_slots(schema):
    slots = []
    for name, declared in schema.get("properties", {}).items():
        item = declared.get("items", declared)
        item = item.get("anyOf", [item])[0]
        kind = _JSON_TYPES.get(item.get("type"), "JSON")
        if name.endswith(("Id", "Ids")) and name not in ("externalId", "entityId"):
            kind = "ID"
        elif item.get("format") == "date-time":
            kind = "DateTime"
        required, options = name in schema.get("required", ()), tuple(item.get("enum", ()))
        slots.append(Slot(name, kind, required, "items" in declared, options, _tool_slots(item)))
    return tuple(slots)
