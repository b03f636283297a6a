"""Short ways to write requests and to read replies."""

HEADERS = {"Authorization": "Bearer test", "Notion-Version": "2026-03-11"}
ABSENT_ID = "7855b161-f63e-4683-b7c7-8ca6e97ee266"


def run(content, url=None):
    return {"text": {"content": content, "link": url and {"url": url}}}


def block(kind="paragraph", content="x", **fields):
    return {kind: {"rich_text": [run(content)] if isinstance(content, str) else content, **fields}}


def table(rows, width=1, cells=None):
    row = {"table_row": {"cells": [[]] * (cells or width)}}
    return {"table": {"table_width": width, "children": [row] * rows}}


def columns(count, *children):
    return {"column_list": {"children": [{"column": {"children": list(children)}}] * count}}


def text_of(item):
    return "".join(part["plain_text"] for part in item[item["type"]].get("rich_text", []))


def title_of(item):
    """The title of a page or data source."""
    holder = item if "title" in item else next(cell for cell in item["properties"].values() if cell["type"] == "title")
    return "".join(part["plain_text"] for part in holder["title"])


def names(rows):
    return [row["properties"]["Name"]["title"][0]["plain_text"] for row in rows]


def append(notion, parent, *children, **body):
    return notion.request("PATCH", f"blocks/{parent}/children", {"children": list(children), **body})["results"]


def query(notion, database, **body):
    return notion.request("POST", f"data_sources/{database.data_source_id}/query", body)


def change_schema(notion, database, **properties):
    return notion.request("PATCH", f"data_sources/{database.data_source_id}", {"properties": properties})["properties"]


def relation_to(database, kind="single_property"):
    return {"relation": {"data_source_id": database.data_source_id, kind: {}}}
