"""The dialects of JSON Schema that a tool may declare. The TypeScript SDK declares draft-07."""

import re
from typing import Any

import jsonschema
from jsonschema.protocols import Validator

_DIALECTS: dict[str, type[Validator]] = {
    "json-schema.org/draft/2020-12/schema": jsonschema.Draft202012Validator,
    "json-schema.org/draft/2019-09/schema": jsonschema.Draft201909Validator,
    "json-schema.org/draft-07/schema": jsonschema.Draft7Validator,
    "json-schema.org/draft-06/schema": jsonschema.Draft6Validator,
    "json-schema.org/draft-04/schema": jsonschema.Draft4Validator,
}
_HOLD_NAMED_SCHEMAS = {"properties", "definitions", "$defs", "dependencies", "dependentSchemas"}
_HOLD_VALUES = {"const", "default", "enum", "examples"}


def dialect_of(schema: dict[str, Any]) -> type[Validator] | None:
    if "$schema" not in schema:
        return jsonschema.Draft202012Validator
    return _DIALECTS.get(re.sub(r"^https?://|#$", "", str(schema["$schema"])))


def in_2020_12(node: Any) -> Any:
    """Rewrites tuples, whose older form 2020-12 forbids."""
    if isinstance(node, list):
        return [in_2020_12(each) for each in node]
    if not isinstance(node, dict):
        return node
    is_tuple = isinstance(node.get("items"), list)
    renamed = {"items": "prefixItems", "additionalItems": "items"} if is_tuple else {}
    return {renamed.get(key, key): _rewritten(key, value) for key, value in node.items()}


def _rewritten(keyword: str, value: Any) -> Any:
    if keyword in _HOLD_NAMED_SCHEMAS and isinstance(value, dict):
        return {name: in_2020_12(each) for name, each in value.items()}
    if keyword == "$ref" and isinstance(value, str):
        return re.sub(r"/items(?=/\d+(/|$))", "/prefixItems", value)
    return value if keyword in _HOLD_VALUES else in_2020_12(value)
