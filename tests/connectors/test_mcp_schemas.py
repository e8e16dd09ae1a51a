"""Schemas in the dialects that servers declare. Those on the TypeScript SDK declare draft-07."""

import pytest

from domain.errors import InvalidInput
from domain.mcp.client import OfferedTool
from domain.mcp.schemas import for_the_model, problem_with, validate

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
NUMBER, TEXT = {"type": "number"}, {"type": "string"}


def schema_of(dialect, **properties):
    return {"$schema": dialect, "type": "object", "properties": properties}


def problem(schema, name="order"):
    return problem_with(OfferedTool(name, "", schema, read_only=False, fingerprint=""))


def test_a_draft_7_tuple_is_checked_as_declared_and_shown_to_the_model_in_2020_12():
    schema = schema_of(
        DRAFT_7,
        default={"items": [NUMBER, TEXT], "additionalItems": False},
        count={"$ref": "#/properties/default/items/0"},
        items={"default": {"items": [1]}},
    )
    assert problem(schema) is None
    validate(schema, {"default": [2, "towels"], "count": 1})
    for wrong in (["towels", 2], [2, "towels", 3]):
        with pytest.raises(InvalidInput, match=r"^default"):
            validate(schema, {"default": wrong})
    assert for_the_model(schema)["properties"] == {
        "default": {"prefixItems": [NUMBER, TEXT], "items": False},
        "count": {"$ref": "#/properties/default/prefixItems/0"},
        "items": {"default": {"items": [1]}},
    }


def test_a_keyword_counts_only_in_its_own_dialect():
    schema = {"type": "object", "dependencies": {"card": ["address"]}}
    validate(schema, {"card": "visa"})
    with pytest.raises(InvalidInput, match="address"):
        validate(schema | {"$schema": DRAFT_7}, {"card": "visa"})


def test_a_schema_that_cannot_be_checked_or_shown_is_unusable():
    assert "dialect" in problem(schema_of("urn:example:dialect"))
    assert "not valid" in problem(schema_of(DRAFT_7, item={"type": "text"}))
    assert "not valid" in problem({"type": "object", "properties": {"pair": {"items": [TEXT]}}})
    above_zero = {"minimum": 0, "exclusiveMinimum": True}
    assert "2020-12" in problem(schema_of("http://json-schema.org/draft-04/schema#", n=above_zero))


def test_a_name_is_part_of_the_definition():
    assert "longer than" in problem(schema_of(DRAFT_7), "x" * 20_000)
    assert "NUL" in problem(schema_of(DRAFT_7), "or\0der")


def test_a_price_is_a_multiple_of_a_cent():
    schema = schema_of(DRAFT_7, price={"multipleOf": 0.01})
    for price in (19.99, 0.07, 20, "free"):
        validate(schema, {"price": price})
    with pytest.raises(InvalidInput, match="multiple of"):
        validate(schema, {"price": 19.995})
