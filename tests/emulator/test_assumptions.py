"""Each outcome of what is not known about Notion. Those of search and wikis are tested with their subjects."""

import pytest

from notion_tasks_mcp.emulator import ApiError
from tests.emulator.builders import block, change_schema, names, query, relation_to


@pytest.fixture
def archived(notion, plants):
    _, old = notion.add_rows(plants.data_source_id, [{"Name": "Mint"}, {"Name": "Elm"}])
    notion.archive(old)


def test_archived_rows_come_only_when_asked_for(notion, plants, archived):
    assert names(query(notion, plants)["results"]) == ["Mint"]
    assert names(query(notion, plants, archive_status="archived")["results"]) == ["Elm"]
    assert [row["is_archived"] for row in query(notion, plants, archive_status="all")["results"]] == [True, False]
    [view] = notion.request("GET", f"views?database_id={plants.id}")["results"]
    assert notion.request("POST", f"views/{view['id']}/queries")["total_count"] == 1
    with pytest.raises(ApiError, match="is_archived should be not present"):
        query(notion, plants, is_archived=True)


def test_the_archive_switch_may_have_another_name(notion, plants, archived):
    notion.assume(archive_switch="is_archived")
    assert names(query(notion, plants, is_archived=False)["results"]) == ["Mint"]
    assert names(query(notion, plants, is_archived=True)["results"]) == ["Elm"]
    with pytest.raises(ApiError, match="archive_status should be not present"):
        query(notion, plants, archive_status="all")


@pytest.mark.parametrize(
    ("outcome", "status", "sources"), [("refused", 400, None), ("not_found", 404, None), ("no_sources", 200, [])]
)
def test_retrieving_a_linked_database_never_gives_its_source(notion, page, plants, http, outcome, status, sources):
    notion.assume(linked_database_retrieval=outcome)
    reply = http.get(f"databases/{notion.add_linked_database(page, plants.data_source_id)}")
    assert (reply.status_code, reply.json().get("data_sources")) == (status, sources)
    assert len(http.get(f"databases/{plants.id}").json()["data_sources"]) == 1


@pytest.mark.parametrize(("outcome", "status", "count"), [("listed", 200, 1), ("empty", 200, 0), ("not_found", 404, 0)])
def test_the_views_of_a_linked_database_may_be_hidden(notion, page, plants, http, outcome, status, count):
    notion.assume(linked_database_views=outcome)
    reply = http.get(f"views?database_id={notion.add_linked_database(page, plants.data_source_id)}")
    assert (reply.status_code, len(reply.json().get("results", []))) == (status, count)
    assert len(http.get(f"views?database_id={plants.id}").json()["results"]) == 1


@pytest.mark.parametrize(("outcome", "kinds"), [("two_way", ["dual_property"] * 2), ("one_way", ["single_property"])])
def test_a_two_way_relation_to_itself_may_come_out_one_way(notion, plants, outcome, kinds):
    notion.assume(two_way_self_relation=outcome)
    schema = change_schema(notion, plants, Parent=relation_to(plants, "dual_property"))
    assert [prop["relation"]["type"] for prop in schema.values() if prop["type"] == "relation"] == kinds


def test_a_two_way_relation_to_itself_may_fail_and_change_nothing(notion, plants):
    notion.assume(two_way_self_relation="server_error")
    before = notion.snapshot()
    with pytest.raises(ApiError, match="500"):
        change_schema(notion, plants, Parent=relation_to(plants, "dual_property"))
    assert notion.snapshot() == before


@pytest.mark.parametrize(("outcome", "time"), [("bumps_page", "09:01"), ("leaves_page", "09:00")])
def test_editing_a_nested_block_may_leave_the_time_of_its_page(notion, page, outcome, time):
    def time_after_editing(block_id):
        notion.clock.advance(60)
        notion.request("PATCH", f"blocks/{block_id}", block(content="new"))
        return notion.request("GET", f"pages/{page}")["last_edited_time"][11:16]

    notion.assume(nested_block_edit=outcome)
    [top] = notion.add_blocks(page, ["top"])
    [nested] = notion.add_blocks(top, ["nested"])
    assert (time_after_editing(nested), time_after_editing(top)) == (time, "09:02")


@pytest.mark.parametrize(
    ("outcome", "statuses"), [("refused_if_made_by_api", [200, 400]), ("accepted", [200, 200]), ("refused", [400, 400])]
)
def test_a_filter_on_a_formula_may_be_refused(notion, page, http, outcome, statuses):
    notion.assume(formula_filters=outcome)
    sums = notion.add_database(page, "Sums", {"Seeded": {"formula": {"expression": "1"}}})
    change_schema(notion, sums, Sent={"formula": {"expression": "1"}})
    filters = [{"or": [{"property": name, "formula": {"number": {"equals": 1}}}]} for name in ("Seeded", "Sent")]
    replies = [http.post(f"data_sources/{sums.data_source_id}/query", json={"filter": wanted}) for wanted in filters]
    assert [reply.status_code for reply in replies] == statuses
    assert all("formula of unknown type" in reply.text for reply in replies if reply.is_error)


@pytest.mark.parametrize(("outcome", "count"), [("all_rows", 30), ("first_25", 25)])
def test_a_rollup_in_a_page_may_see_only_25_rows(notion, add_bed, outcome, count):
    notion.assume(rollups_in_pages=outcome)
    bed = add_bed("count")
    assert notion.request("GET", f"pages/{bed}")["properties"]["Rolled"]["rollup"]["number"] == count
    assert notion.request("GET", f"pages/{bed}/properties/Rolled")["property_item"]["rollup"]["number"] == 30


@pytest.mark.parametrize(
    ("outcome", "status", "kept"), [("refused", 400, 0), ("first_kept", 200, 1), ("all_kept", 200, 2)]
)
def test_two_pages_in_a_relation_limited_to_one(notion, page, plants, http, outcome, status, kept):
    notion.assume(over_relation_limit=outcome)
    pots = notion.add_database(page, "Pots", {"Plant": relation_to(plants)})
    notion.limit_relation(pots.data_source_id, "Plant")
    links = [{"id": row} for row in notion.add_rows(plants.data_source_id, [{}, {}])]
    path = f"pages/{notion.add_page(pots.data_source_id, 'Clay')}"
    assert http.patch(path, json={"properties": {"Plant": {"relation": links}}}).status_code == status
    assert http.get(path).json()["properties"]["Plant"]["relation"] == links[:kept]
    assert http.patch(path, json={"properties": {"Plant": {"relation": links[1:]}}}).status_code == 200


@pytest.mark.parametrize(("outcome", "statuses"), [("wav_refused", [200, 400, 200]), ("all_refused", [200, 400, 400])])
def test_unregistered_content_types_are_refused_on_creating_and_on_sending(notion, http, outcome, statuses):
    def send(kind):
        upload = http.post("file_uploads").json()["id"]
        return http.post(f"file_uploads/{upload}/send", files={"file": ("song", b"la", kind)})

    notion.assume(unregistered_content_types=outcome)
    kinds = ["audio/wav", "audio/x-wav", "audio/x-flac"]
    assert [http.post("file_uploads", json={"content_type": kind}).status_code for kind in kinds] == statuses
    assert [send(kind).status_code for kind in kinds] == statuses
    assert http.post("file_uploads", json={"filename": "song.wav"}).json()["content_type"] == "audio/wav"
