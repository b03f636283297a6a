import pytest

from notion_tasks_mcp.emulator import ApiError
from tests.emulator.builders import change_schema, query, run, title_of


@pytest.fixture
def wiki(notion, page):
    wiki = notion.add_wiki(page, "Handbook", ["Welcome"], properties={"Rank": "number"})
    tools = notion.add_page(wiki.id, "Tools", properties={"Rank": 1})
    notion.add_page(tools, "Spades", properties={"Rank": 2})
    notion.clock.advance(1)
    loans = notion.add_database(wiki.id, "Loans", {})
    notion.add_page(notion.add_page(loans.data_source_id, "Rake"), "Receipt")
    return wiki


def titles(notion, wiki, **body):
    return [title_of(item) for item in query(notion, wiki, **body)["results"]]


def verify(notion, page, **verification):
    body = {"properties": {"Verification": {"verification": verification}}}
    return notion.request("PATCH", f"pages/{page}", body)["properties"]["Verification"]


def test_a_query_gives_nested_pages_and_the_databases_inside(notion, wiki):
    assert [item["object"] for item in query(notion, wiki)["results"]] == ["data_source", "page", "page"]
    assert titles(notion, wiki, result_type="page") == ["Spades", "Tools"]
    assert titles(notion, wiki, result_type="data_source") == ["Loans"]
    assert titles(notion, wiki, filter={"property": "Page", "title": {"contains": "o"}}) == ["Loans", "Tools"]
    assert titles(notion, wiki, sorts=[{"property": "Rank", "direction": "ascending"}]) == ["Tools", "Spades", "Loans"]
    notion.request("DELETE", f"blocks/{notion.id_of('Tools')}")
    assert titles(notion, wiki) == ["Loans"]


def test_a_nested_page_has_a_page_as_parent_and_the_properties_of_the_wiki(notion, wiki):
    parent = {"type": "page_id", "page_id": notion.id_of("Spades")}
    body = {"parent": parent, "properties": {"title": [run("Handles")], "Rank": {"number": 3}}}
    made = notion.request("POST", "pages", body)
    assert (made["parent"], made["properties"]["Rank"]["number"]) == (parent, 3)
    assert made["properties"]["Owner"]["id"] == "verification_owner"
    assert list(notion.request("GET", f"pages/{notion.id_of('Receipt')}")["properties"]) == ["title"]


def test_nested_pages_follow_the_schema_and_keep_their_values_until_they_leave(notion, page, wiki):
    change_schema(notion, wiki, Rank={"rich_text": {}})
    path = f"pages/{notion.id_of('Spades')}/move"
    moved = notion.request("POST", path, {"parent": {"data_source_id": wiki.data_source_id}})
    assert moved["properties"]["Rank"]["rich_text"][0]["plain_text"] == "2"
    assert list(notion.request("POST", path, {"parent": {"page_id": page}})["properties"]) == ["title"]
    assert [title_of(row) for row in notion.rows(wiki.data_source_id)] == ["Tools"]


@pytest.mark.parametrize(("outcome", "pages"), [("blocks", []), ("blocks_and_pages", ["child_page"])])
def test_the_home_is_listed_as_a_block_but_is_no_page(notion, wiki, http, outcome, pages):
    notion.assume(wiki_home_lists=outcome)
    listed = http.get(f"blocks/{wiki.id}/children").json()["results"]
    assert [item["type"] for item in listed] == ["paragraph", "child_database", *pages]
    assert http.get(f"pages/{wiki.id}").status_code == 400


def test_a_verification_names_its_author_and_expires(notion, wiki):
    spades = notion.id_of("Spades")
    period = {"start": "2027-03-01T10:00:00+01:00", "end": "2027-03-02T09:00:00Z"}
    held = verify(notion, spades, state="verified", date=period)["verification"]
    assert (held["state"], held["verified_by"]["id"]) == ("verified", notion.bot_id)
    assert held["date"]["start"] == "2027-03-01T09:00:00.000Z"
    notion.clock.advance(86_400)
    assert titles(notion, wiki, filter={"property": "Verification", "verification": {"status": "expired"}}) == [
        "Spades"
    ]
    cleared = verify(notion, spades, state="unverified")["verification"]
    assert cleared == {"state": "unverified", "verified_by": None, "date": None}
    with pytest.raises(ApiError, match="must include a time"):
        verify(notion, spades, state="verified", date={"start": "2027-03-01"})
