"""Each search recorded from the real API, asked again of a workspace that holds what the real one held."""

import json
from collections import defaultdict

import pytest

from notion_tasks_mcp.emulator import Emulator, VirtualClock
from tests.emulator.builders import title_of


@pytest.fixture(scope="module")
def searches_by_workspace(shared):
    """The recordings of one project, which share the start of their names, come from one workspace."""
    searches = defaultdict(list)
    for file in sorted((shared / "notion/recordings").glob("*.jsonl")):
        exchanges = (json.loads(line) for line in file.read_bytes().splitlines())
        found = [item for item in exchanges if item["path"] == "/v1/search" and item["status"] == 200]
        searches[file.name.partition("-")[0]] += found
    return searches


def always_there(searches):
    """What every search without a query gave, of its kind. A query that did not find these did not match them."""
    listings = defaultdict(list)
    for search in searches:
        if "query" not in search["request"]:
            hits = {hit["id"]: hit for hit in search["response"]["results"]}
            listings[json.dumps(search["request"].get("filter"))].append(hits)
    return [
        hit for first, *others in listings.values() for hit in first.values() if all(hit["id"] in one for one in others)
    ]


def workspace_with(items):
    """The items are made in order of title and edited in order of time, so that only edits can explain the order."""
    notion, paths = Emulator(VirtualClock(), assumptions={"trash_in_search": "whole"}), {}
    for item in sorted(items, key=title_of):
        if item["object"] == "page":
            paths[item["id"]] = f"pages/{notion.add_page(None, title_of(item))}"
        else:
            paths[item["id"]] = f"data_sources/{notion.add_database(None, title_of(item), {}).data_source_id}"
    # Recorded times have no seconds, so within one minute the recorded order is taken on trust.
    latest_first = sorted(items, key=lambda item: item["last_edited_time"], reverse=True)
    for item in reversed(latest_first):
        notion.clock.advance(1)
        notion.request("PATCH", paths[item["id"]], {"in_trash": item["in_trash"]})
    return notion


def summary(hits):
    return [(hit["object"], title_of(hit), hit["in_trash"]) for hit in hits]


def test_recorded_searches_give_the_same_hits_in_the_same_order(searches_by_workspace):
    compared = 0
    for searches in searches_by_workspace.values():
        bystanders = always_there(searches)
        for search in searches:
            hits = search["response"]["results"]
            hit_ids = {hit["id"] for hit in hits}
            notion = workspace_with([*hits, *(item for item in bystanders if item["id"] not in hit_ids)])
            found = notion.request("POST", "search", search["request"])["results"]
            assert summary(found) == summary(hits), search["request"]
            compared += 1
    assert compared == 92
