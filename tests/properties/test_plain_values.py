import json
import random

import pytest

from notion_tasks_mcp.markdown import split_table_row, table_row
from notion_tasks_mcp.properties.cells import cell_text, split_items
from notion_tasks_mcp.properties.options import near_miss
from notion_tasks_mcp.properties.values import plain_value, same_value, write_shape


def test_a_list_survives_its_cell():
    draws = random.Random(0)
    for _ in range(2000):
        items = ["".join(draws.choices('a ,"\n', k=draws.randint(1, 5))) for _ in range(draws.randrange(4))]
        assert split_items(cell_text(items)) == items


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("Dnoe", "Done"),
        ("Hig", "High"),
        ("Lwo", "Low"),
        ("Bugs", "Bug"),
        ("in-progress", "In progress"),
        ("Urgent", "🔥 Urgent"),
        ("Sprint12", "Sprint 12"),
        ("Infrastucure", "Infrastructure"),
        ("Todo", "To do"),
    ],
)
def test_slips(name, option):
    assert near_miss(name, ["Other", option]) == option


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("Sprint 12", "Sprint 11"),
        ("P3", "P2"),
        ("Team B", "Team A"),
        ("C#", "C"),
        ("A-", "A+"),
        ("XL", "XS"),
        ("Inactive", "Active"),
        ("July", "June"),
        ("Lime", "Time"),
        ("🔵 Team", "🔴 Team"),
        ("autumn-late", "autumn"),
        ("Phase III", "Phase II"),
        ("已完成", "未完成"),
        ("v1.2", "v12"),
        ("Car", "Cat"),
        ("XXXL", "XXL"),
    ],
)
def test_distinct_options(name, option):
    assert near_miss(name, [option]) is None


def text(*runs):
    return {"rich_text": [{"text": {"content": run}} for run in runs]}


def hosted(url):
    return {"files": [{"name": "a.png", "type": "file", "file": {"url": url}}]}


ID = "38c9ce7b-60a4-81a6-b314-f47eef8f5f8c"
LONDON = {"date": {"start": "2026-06-27T17:57:32", "time_zone": "Europe/London"}}


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (text("a", "b"), text("ab"), True),
        (text("a"), {"rich_text": [{"text": {"content": "a"}, "annotations": {"bold": True}}]}, False),
        (LONDON, {"type": "date", "date": {"start": "2026-06-27T17:57:00.000+01:00", "end": None}}, True),
        (LONDON, {"date": {"start": "2026-06-27T16:57:00Z"}}, True),
        ({"date": {"start": "2026-06-27"}}, {"date": {"start": "2026-06-27T00:00:00Z"}}, False),
        ({"select": {"name": "done"}}, {"type": "select", "select": {"id": "x", "name": "Done"}}, True),
        ({"select": {"id": "x"}}, {"select": {"id": "x", "name": "Done"}}, True),
        ({"select": None}, {"select": {"name": "Done"}}, False),
        ({"relation": [{"id": ID.replace("-", "")}]}, {"id": "p", "type": "relation", "relation": [{"id": ID}]}, True),
        (hosted("https://s3/x/a.png?sig=1"), hosted("https://s3/x/a.png?sig=2"), True),
        (hosted("https://s3/x/a.png?sig=1"), hosted("https://s3/y/a.png?sig=1"), False),
        ({"number": 0}, {"number": None}, False),
        ({"number": 2}, {"number": 2.0}, True),
    ],
)
def test_same_value(one, other, same):
    assert same_value(one, other) is same_value(other, one) is same


def test_every_recorded_row_renders_as_a_table_row(shared):
    rows = []
    for path in (shared / "notion" / "recordings").glob("*.jsonl"):
        for line in path.read_text().splitlines():
            reply = json.loads(line)["response"]
            found = reply.get("results", [reply]) if isinstance(reply, dict) else []
            rows += [item["properties"] for item in found if item.get("object") == "page" and "properties" in item]
    assert len(rows) > 500
    for row in rows:
        texts = [cell_text(plain_value(value, {})) for value in row.values()]
        assert split_table_row(table_row(texts)) == [each.strip() for each in texts]
        for value, shown in zip(row.values(), texts, strict=True):
            assert shown or not value[value["type"]] or value["type"] in ("formula", "rollup", "title", "rich_text")
            assert same_value(write_shape(value) or value, value)
