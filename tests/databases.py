"""Setting databases up on the emulator, and looking at them afterwards."""

import pytest

from notion_tasks_mcp import NotionTasksError
from notion_tasks_mcp.footprint import count_tokens
from notion_tasks_mcp.properties.values import plain_value
from tests.pages import title_of


def relation(source_id, reverse=None):
    pairing = {"dual_property": {"synced_property_name": reverse}} if reverse else {"single_property": {}}
    return {"relation": {"data_source_id": source_id, **pairing}}


def add_properties(emulator, source_id, **properties):
    emulator.request("PATCH", f"data_sources/{source_id}", {"properties": properties})


def schema(emulator, source_id):
    return emulator.request("GET", f"data_sources/{source_id}")["properties"]


def types(emulator, source_id):
    return {name: prop["type"] for name, prop in schema(emulator, source_id).items()}


def settings(emulator, source_id, name):
    prop = schema(emulator, source_id)[name]
    return prop[prop["type"]]


def options(emulator, source_id, name):
    return [option["name"] for option in settings(emulator, source_id, name)["options"]]


def column(emulator, source_id, name):
    """Plain values, oldest row first, with related rows by title."""
    values = [row["properties"][name] for row in emulator.rows(source_id)]
    related = {link["id"] for value in values for link in value.get("relation", ())}
    titles = {key.replace("-", ""): title_of(emulator.request("GET", f"pages/{key}")) for key in related}
    return [plain_value(value, titles) for value in values]


def views(emulator, source_id):
    listed = emulator.request("GET", "views", query={"data_source_id": source_id})["results"]
    return {view["name"]: view for view in (emulator.request("GET", f"views/{entry['id']}") for entry in listed)}


def shown_in(emulator, view):
    rows = emulator.request("POST", f"views/{view['id']}/queries", {})["results"]
    return [title_of(emulator.request("GET", f"pages/{row['id']}")) for row in rows]


async def refusal(notion, emulator, action, params):
    """The error's text, once it is known to be short and to have come before any write."""
    start = len(emulator.log)
    with pytest.raises(NotionTasksError) as error:
        await notion.run(action, params)
    assert not any(entry.is_write for entry in emulator.log[start:])
    assert count_tokens(str(error.value)) <= 170
    return str(error.value)
