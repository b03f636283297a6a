"""An action's arguments as a flat JSON Schema: some clients reject unions, `$ref` and lists of types."""

from typing import Any

from notion_tasks_mcp.calls.declaration import Action


def flat_schema(action: Action) -> dict[str, Any]:
    schema = action.arguments.model_json_schema(by_alias=True)
    flat = _flattened(schema, schema.get("$defs", {}))
    flat.pop("description", None)
    return flat


def _flattened(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    about = {"description": schema["description"]} if schema.get("description") else {}
    if "$ref" in schema:
        return _flattened(definitions[schema["$ref"].rpartition("/")[2]], definitions) | about
    if "anyOf" in schema:  # the other alternatives are still accepted
        return _flattened(schema["anyOf"][0], definitions) | about
    flat: dict[str, Any] = {"type": schema.get("type", "string")}
    flat |= {key: schema[key] for key in ("enum", "required") if key in schema}
    if "items" in schema:
        flat["items"] = _flattened(schema["items"], definitions)
    if "properties" in schema:
        flat["properties"] = {name: _flattened(inner, definitions) for name, inner in schema["properties"].items()}
    elif flat["type"] == "object":
        flat["additionalProperties"] = True
    return flat | about
