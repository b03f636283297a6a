import pytest

from notion_tasks_mcp.emulator import cells
from tests.emulator.builders import change_schema, names, query, relation_to


@pytest.fixture
def rows(notion, plants):
    oak = {"Name": "Oak", "Height": 100, "Kind": "Tree", "Tags": ["autumn-late"], "Sown": "2027-02-27", "Hardy": True}
    mint = {"Name": "Mint", "Height": 9, "Kind": "Herb", "Tags": ["autumn"], "Sown": "2027-03-04T23:30-05:00"}
    return notion.add_rows(plants.data_source_id, [oak, {**mint, "Stage": "Done"}, {"Name": "Moss"}])


def value_of(notion, row, name):
    cell = notion.request("GET", f"pages/{row}")["properties"][name]
    return cell[cell["type"]]


@pytest.mark.parametrize(
    ("name", "kind", "condition", "expected"),
    [
        ("Name", "rich_text", {"starts_with": "m"}, "Moss Mint"),
        ("Name", "title", {"does_not_contain": "o"}, "Mint"),
        ("Height", "number", {"less_than": 10}, "Mint"),
        ("Height", "number", {"does_not_equal": 9}, "Moss Oak"),
        ("Kind", "select", {"equals": ["Tree", "Herb"]}, "Mint Oak"),
        ("Kind", "select", {"is_empty": True}, "Moss"),
        ("Tags", "multi_select", {"contains": "autumn"}, "Mint"),
        ("Stage", "status", {"equals": "Not started"}, "Moss Oak"),
        ("Stage", "status", {"equals": "Complete"}, "Mint"),
        ("Hardy", "checkbox", {"equals": False}, "Moss Mint"),
        ("Sown", "date", {"equals": "2027-03-05"}, "Mint"),
        ("Sown", "date", {"before": "2027-03-05T04:30Z"}, "Oak"),
        ("Sown", "date", {"after": "today"}, "Mint"),
        ("Sown", "date", {"past_week": {}}, "Oak"),
        ("Sown", "date", {"this_week": {}}, "Mint"),
        ("Keeper", "people", {"contains": "me"}, ""),
    ],
)
def test_filters(notion, plants, rows, name, kind, condition, expected):
    assert names(query(notion, plants, filter={"property": name, kind: condition})["results"]) == expected.split()


@pytest.mark.parametrize(
    ("name", "direction", "expected"),
    [
        ("Height", "ascending", "Mint Oak Moss"),
        ("Height", "descending", "Oak Mint Moss"),
        ("Kind", "ascending", "Oak Mint Moss"),
        ("Added", "ascending", "Oak Mint Moss"),
    ],
)
def test_sorts_put_empty_values_last(notion, plants, rows, name, direction, expected):
    found = query(notion, plants, sorts=[{"property": name, "direction": direction}])
    assert names(found["results"]) == expected.split()


def test_a_query_stops_at_ten_thousand_rows_and_filters_them_once(notion, page, monkeypatch):
    database = notion.add_database(page, "Readings", {"Level": "number"})
    ids = notion.add_rows(database.data_source_id, ({"Level": level} for level in range(10_001)))
    above = {"property": "Level", "number": {"greater_than": 0}}
    reply = query(notion, database, filter={**above, "number": {"is_not_empty": True}})
    reads, plain = [], cells.plain
    monkeypatch.setattr(cells, "plain", lambda *arguments: reads.append(None) or plain(*arguments))
    found = reply["results"]
    while reply["has_more"]:
        reply = query(notion, database, start_cursor=reply["next_cursor"])
        found += reply["results"]
    assert [row["id"] for row in found] == ids[:0:-1]
    assert reply["request_status"]["incomplete_reason"] == "query_result_limit_reached"
    assert len(reads) <= len(found)
    assert len({row["created_time"] for row in found}) == 10_000


def test_relations_are_cut_at_25_and_whole_as_property_items(notion, plants):
    near = change_schema(notion, plants, Near=relation_to(plants, "dual_property"))["Near"]
    others = notion.add_rows(plants.data_source_id, [{}] * 31)
    [row] = notion.add_rows(plants.data_source_id, [{"Near": others}])
    cut = notion.request("GET", f"pages/{row}", query={"filter_properties": ["Near"]})["properties"]
    assert (list(cut), len(cut["Near"]["relation"]), cut["Near"]["has_more"]) == (["Near"], 25, True)
    items = notion.request("GET", f"pages/{row}/properties/{near['id']}")["results"]
    assert [item["relation"]["id"] for item in items] == others
    assert value_of(notion, others[0], "Related to Plants (Near)") == [{"id": row}]
    notion.request("PATCH", f"pages/{row}", {"properties": {"Near": {"relation": []}}})
    assert value_of(notion, others[0], "Related to Plants (Near)") == []


def test_a_rollup_is_incomplete_until_its_last_page_and_blind_to_unshared_rows(notion, page, plants, rows, http):
    rollup = {"function": "sum", "relation_property_name": "Plants", "rollup_property_name": "Height"}
    beds = notion.add_database(page, "Beds", {"Total": {"rollup": rollup}, "Plants": relation_to(plants)})
    [bed] = notion.add_rows(beds.data_source_id, [{"Plants": rows}])
    first = http.get(f"pages/{bed}/properties/Total", params={"page_size": 2}).json()["property_item"]
    assert first["rollup"]["type"] == "incomplete"
    assert http.get(first["next_url"]).json()["property_item"]["rollup"]["number"] == 109
    notion.unshare(plants.id)
    assert http.get(f"pages/{bed}").json()["properties"]["Total"]["rollup"]["number"] == 0


@pytest.mark.parametrize(
    ("expression", "kind", "expected"),
    [
        ('prop("Height") * 2 + 1', "number", 201),
        ('prop("Height") / 0', "number", None),
        ('prop("Name") + "!"', "string", "Oak!"),
        ('prop("Tags").length() > 0 and not empty(prop("Sown"))', "boolean", True),
        ('if(prop("Kind") == "Herb", "small", "large")', "string", "large"),
        ('dateBetween(now(), prop("Sown"), "days")', "number", 2),
        ('dateAdd(prop("Sown"), 1, "months")', "date", {"start": "2027-03-27", "end": None, "time_zone": None}),
    ],
)
def test_formulas_survive_a_renamed_property(notion, plants, rows, expression, kind, expected):
    change_schema(notion, plants, Result={"formula": {"expression": expression}})
    change_schema(notion, plants, Height={"name": "Size"})
    assert value_of(notion, rows[0], "Result") == {"type": kind, kind: expected}


def test_dates_lose_their_seconds_and_zone_name(notion, plants):
    date = {"start": "2026-06-27T17:57:32", "time_zone": "Europe/London"}
    [row] = notion.add_rows(plants.data_source_id, [{"Sown": {"date": date}}])
    assert value_of(notion, row, "Sown") == {"start": "2026-06-27T17:57:00.000+01:00", "end": None, "time_zone": None}


def test_options_are_made_by_writing_and_deleted_by_omission(notion, plants, rows):
    notion.add_rows(plants.data_source_id, [{"Kind": "HERB"}, {"Kind": "Fern"}])
    options = change_schema(notion, plants)["Kind"]["select"]["options"]
    assert [option["name"] for option in options] == ["Tree", "Herb", "Fern"]
    change_schema(notion, plants, Kind={"select": {"options": [{"name": "Herb"}]}})
    assert (value_of(notion, rows[0], "Kind"), value_of(notion, rows[1], "Kind")["name"]) == (None, "Herb")


def test_null_clears_a_select_and_resets_a_status(notion, rows):
    notion.request("PATCH", f"pages/{rows[1]}", {"properties": {"Kind": {"select": None}, "Stage": {"status": None}}})
    assert (value_of(notion, rows[1], "Kind"), value_of(notion, rows[1], "Stage")["name"]) == (None, "Not started")


def test_changing_a_type_converts_the_values(notion, plants, rows):
    change_schema(notion, plants, Height={"rich_text": {}}, Kind={"multi_select": {}}, Sown={"checkbox": {}})
    assert value_of(notion, rows[0], "Height")[0]["plain_text"] == "100"
    assert [option["name"] for option in value_of(notion, rows[0], "Kind")] == ["Tree"]
    assert value_of(notion, rows[0], "Sown") is False


def test_a_view_runs_its_saved_filter_and_order(notion, plants, rows, http):
    view = {"database_id": plants.id, "data_source_id": plants.data_source_id, "name": "Measured"}
    view["filter"] = {"property": "Height", "number": {"is_not_empty": True}}
    view["sorts"] = [{"property": "Height", "direction": "descending"}]
    assert http.post("views", json={**view, "type": "board"}).status_code == 400
    view_id = http.post("views", json={**view, "type": "table"}).json()["id"]
    found = http.post(f"views/{view_id}/queries", json={"page_size": 1}).json()
    rest = f"views/{view_id}/queries/{found['id']}?start_cursor={found['next_cursor']}"
    assert [item["id"] for item in found["results"] + http.get(rest).json()["results"]] == rows[:2]
    notion.clock.advance(900)
    assert http.get(rest).status_code == 404
    views = http.get("views", params={"database_id": plants.id}).json()["results"]
    assert [http.delete(f"views/{view['id']}").status_code for view in views] == [200, 400]


def test_search_matches_titles_and_gives_data_sources(notion, page, plants):
    notion.add_page(page, "Log", ["plants"])
    found = notion.request("POST", "search", {"query": "PLANT"})["results"]
    assert [(item["object"], item["id"]) for item in found] == [("data_source", plants.data_source_id)]


@pytest.mark.parametrize("function", ["median", "unique", "show_unique"])
def test_the_property_endpoint_gives_only_the_items_of_some_rollups(notion, add_bed, function):
    bed = add_bed(function)
    reply = notion.request("GET", f"pages/{bed}/properties/Rolled")
    assert reply["property_item"]["rollup"] == {"type": "unsupported", "unsupported": {}, "function": function}
    assert [item["number"] for item in reply["results"]] == list(range(30))
    assert notion.request("GET", f"pages/{bed}")["properties"]["Rolled"]["rollup"]["type"] != "unsupported"


@pytest.mark.parametrize(("operator", "count"), [("equals", 1), ("on_or_after", 1), ("before", 0)])
def test_a_time_in_a_filter_is_cut_to_the_minute(notion, plants, operator, count):
    notion.add_page(plants.data_source_id, "Mint")
    wanted = {"timestamp": "created_time", "created_time": {operator: "2027-03-01T09:00:30Z"}}
    assert len(query(notion, plants, filter=wanted)["results"]) == count


def test_at_most_100_properties_can_be_asked_for(notion, page, http):
    columns = [f"c{number}" for number in range(101)]
    wide = notion.add_database(page, "Wide", dict.fromkeys(columns, "number"))
    row = notion.add_page(wide.data_source_id, "Row")
    for method, path in (("GET", f"pages/{row}"), ("POST", f"data_sources/{wide.data_source_id}/query")):
        replies = [http.request(method, path, params={"filter_properties": columns[:count]}) for count in (100, 101)]
        assert [reply.status_code for reply in replies] == [200, 400]


def test_a_query_times_out_when_its_page_is_large(notion, plants, http):
    notion.query_timeout_above, path = 2, f"data_sources/{plants.data_source_id}/query"
    notion.add_rows(plants.data_source_id, [{}] * 5)
    assert http.post(path).json()["code"] == "service_unavailable"
    cursor = http.post(path, json={"page_size": 2}).json()["next_cursor"]
    assert [http.post(path, json={"start_cursor": cursor, "page_size": size}).status_code for size in (3, 2)] == [
        503,
        200,
    ]
