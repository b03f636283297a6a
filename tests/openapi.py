"""Checks requests against Notion's OpenAPI document.

A strict reading rejects real traffic, so closed objects are opened and `oneOf` is read as `anyOf`. The emulator
refuses unknown keys itself.
"""

import json
import re
from functools import cache

from jsonschema import Draft202012Validator


def _loosened(schema):
    if isinstance(schema, list):
        return [_loosened(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if (key, value) != ("additionalProperties", False)}
    return {"anyOf" if key == "oneOf" else key: _loosened(value) for key, value in kept.items()}


def _shape(value):
    if isinstance(value, dict):
        return tuple((key, held if key in ("type", "language", "color") and isinstance(held, str) else _shape(held))
                     for key, held in value.items())  # fmt: skip
    if isinstance(value, list):
        return frozenset(map(_shape, value)), min(len(value), 2), len(value) > 100
    return (len(value) > 0, len(value) > 100, len(value) > 2000) if isinstance(value, str) else type(value)


def _thinned(value):
    """Two items of each shape stand for the rest, which keeps the check quick."""
    if isinstance(value, dict):
        return {key: _thinned(held) for key, held in value.items()}
    if not isinstance(value, list) or len(value) > 100:
        return value
    return [_thinned(item) for item in [*value[:2], *{_shape(item): item for item in value[2:]}.values()]]


class Specification:
    def __init__(self, path):
        self._document = _loosened(json.loads(path.read_text("utf-8")))
        # The SDK's types, which are newer than the document, have this sort too.
        search = self._document["paths"]["/v1/search"]["post"]["requestBody"]["content"]["application/json"]["schema"]
        search["properties"]["sort"] = {"anyOf": [search["properties"]["sort"], {"const": {"property": "relevance"}}]}
        self._routes = {re.sub(r"\{\w+\}", "[^/]+", route): route for route in self._document["paths"]}
        self._passed = set()

    def problem(self, method, path, query, body):
        route = (
            path if path in self._routes else next((r for p, r in self._routes.items() if re.fullmatch(p, path)), None)
        )
        operation = self._document["paths"].get(route, {}).get(method.lower())
        if operation is None:
            return f"{method} {path} is not an endpoint"
        declared = {parameter.get("name") for parameter in operation.get("parameters", ())}
        if unknown := set(query or ()) - declared:
            return f"{method} {route} has no parameter {unknown}"
        schema = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema")
        key = (method, route, _shape(body))
        if schema is None or body is None or key in self._passed:
            return None
        validator = Draft202012Validator(schema | {"components": self._document["components"]})
        if not validator.is_valid(_thinned(body)):
            return f"{method} {route} does not take {json.dumps(body)[:2000]}"
        self._passed.add(key)
        return None


@cache
def specification(path):
    return Specification(path)
