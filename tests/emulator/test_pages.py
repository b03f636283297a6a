import pytest

from notion_tasks_mcp.emulator import ApiError
from tests.emulator.builders import append, block, names, run, text_of


def texts(notion, parent):
    return [text_of(child) for child in notion.tree(parent)]


def test_times_are_cut_to_the_minute_and_a_nested_edit_reaches_the_page(notion, page):
    [toggle] = notion.add_blocks(page, [block("toggle")])
    notion.clock.advance(119)
    append(notion, toggle, block())
    assert notion.request("GET", f"pages/{page}")["last_edited_time"] == "2027-03-01T09:01:00.000Z"


def test_runs_of_one_style_merge_past_the_limit(notion, page):
    [added] = append(notion, page, block(content=[run("a" * 2000), run("b"), run("c", "https://example.com")]))
    assert [(len(part["plain_text"]), part["href"]) for part in added["paragraph"]["rich_text"]] == [
        (2001, None),
        (1, "https://example.com/"),
    ]


def test_an_append_reply_runs_on_into_later_siblings(notion, page):
    first, *_ = notion.add_blocks(page, ["a", "b", "c"])
    reply = append(notion, page, block(content="new"), position={"type": "after_block", "after_block": {"id": first}})
    assert [text_of(item) for item in reply] == ["new", "b", "c"]


def test_a_restored_block_lands_at_the_end(notion, page):
    first, *_ = notion.add_blocks(page, ["a", "b", "c"])
    notion.request("DELETE", f"blocks/{first}")
    notion.request("PATCH", f"blocks/{first}", {"in_trash": False})
    assert texts(notion, page) == ["b", "c", "a"]


def test_reading_the_trash(notion, page, plants, http):
    [toggle] = notion.add_blocks(page, [block("toggle", children=["inside"])])
    notion.request("PATCH", f"pages/{page}", {"in_trash": True})
    assert http.get(f"blocks/{toggle}").json()["in_trash"] is True
    assert http.get(f"blocks/{toggle}/children").json()["results"] == []
    assert http.get(f"blocks/{page}/children").status_code == 404
    assert http.post(f"data_sources/{plants.data_source_id}/query").status_code == 404
    assert notion.snapshot() == {}


def test_children_come_a_hundred_at_a_time(notion, page):
    ids = notion.add_blocks(page, ["x"] * 130)
    first = notion.request("GET", f"blocks/{page}/children")
    rest = notion.request("GET", f"/v1/blocks/{page}/children", query={"start_cursor": first["next_cursor"]})
    assert (len(first["results"]), rest["has_more"]) == (100, False)
    assert [item["id"] for item in first["results"] + rest["results"]] == ids


def test_a_synced_copy_is_a_window_on_its_original(notion, page, http):
    elsewhere = notion.add_page(None, "Elsewhere")
    [original] = notion.add_blocks(elsewhere, [{"synced_block": {"synced_from": None, "children": ["daily"]}}])
    [mirror] = append(notion, page, {"synced_block": {"synced_from": {"block_id": original}}})
    append(notion, mirror["id"], block(content="weekly"))
    assert texts(notion, original) == texts(notion, mirror["id"]) == ["daily", "weekly"]
    notion.unshare(elsewhere)
    assert http.get(f"blocks/{mirror['id']}").json()["has_children"] is True
    assert http.get(f"blocks/{mirror['id']}/children").status_code == 404


def test_seeding_what_only_the_app_can_make(notion, page, plants, http):
    preview = {"type": "mention", "mention": {"type": "link_preview", "link_preview": {"url": "https://a.example/"}}}
    button, *_ = notion.add_blocks(
        page,
        [
            {"type": "unsupported", "unsupported": {"block_type": "button"}, "has_children": True},
            block("numbered_list_item", [preview], list_start_index=3),
            {"meeting_notes": {"title": "Sync"}, "children": ["said"]},
            block("callout", icon=notion.add_custom_emoji("leaf")),
        ],
    )
    linked = notion.add_linked_database(page, plants.data_source_id)
    _, _, item, meeting, callout, _ = notion.tree(page)
    assert (item["numbered_list_item"]["list_start_index"], text_of(item)) == (3, "https://a.example/")
    assert text_of(meeting["children"][0]) == "said"
    assert callout["callout"]["icon"]["custom_emoji"] == http.get("custom_emojis").json()["results"][0]
    assert http.get(f"blocks/{button}/children").status_code == 400
    assert http.get(f"databases/{linked}").status_code == 400
    [view] = http.get("views", params={"database_id": linked}).json()["results"]
    assert http.get(f"views/{view['id']}").json()["data_source_id"] == plants.data_source_id


def test_a_template_arrives_later_with_its_subpages_and_rows(notion, page, plants):
    notion.add_rows(plants.data_source_id, [{"Name": "Oak"}])
    notion.add_page(page, "Log", ["rain"])
    body = {"parent": {"workspace": True}, "template": {"type": "template_id", "template_id": page}}
    copy = notion.request("POST", "pages", body)["id"]
    append(notion, copy, block(content="written too early"))
    assert texts(notion, copy) == ["written too early"]
    notion.clock.advance(1)
    database, log = notion.tree(copy)
    [source] = notion.request("GET", f"databases/{database['id']}")["data_sources"]
    assert source["id"] != plants.data_source_id
    assert (names(notion.rows(source["id"])), texts(notion, log["id"])) == (["Oak"], ["rain"])


def test_a_default_template_fills_in_the_values_that_are_not_given(notion, plants):
    source = plants.data_source_id
    template = notion.add_template(source, "Herb", ["Water"], properties={"Kind": "Herb", "Height": 1}, is_default=True)
    listed = notion.request("GET", f"data_sources/{source}/templates")["templates"]
    assert listed == [{"id": template, "name": "Herb", "is_default": True}]
    body = {"parent": {"data_source_id": source}, "properties": {"Height": {"number": 2}}}
    notion.request("POST", "pages", {**body, "template": {"type": "default"}})
    notion.settle()
    [row] = notion.rows(source)
    assert (row["properties"]["Kind"]["select"]["name"], row["properties"]["Height"]["number"]) == ("Herb", 2)
    assert texts(notion, row["id"]) == ["Water"]


def test_moving_keeps_the_id_and_loses_unmatched_values(notion, page, plants):
    [row] = notion.add_rows(plants.data_source_id, [{"Name": "Oak", "Height": 20}])
    moved = notion.request("POST", f"pages/{row}/move", {"parent": {"page_id": page}})
    assert (list(moved["properties"]), notion.rows(plants.data_source_id)) == (["title"], [])
    with pytest.raises(ApiError, match="into itself"):
        notion.request("POST", f"pages/{page}/move", {"parent": {"page_id": row}})
    back = notion.request("POST", f"pages/{row}/move", {"parent": {"data_source_id": plants.data_source_id}})
    assert (back["id"], names([back]), back["properties"]["Height"]["number"]) == (row, ["Oak"], None)


def test_comments_are_listed_for_one_block_at_a_time(notion, page, http):
    ada, [bullet] = notion.add_user("Ada"), notion.add_blocks(page, [block("bulleted_list_item")])
    question = notion.add_comment(bullet, "Why?", user=ada)
    notion.add_comment(question, "Because")
    own = http.post("comments", json={"parent": {"page_id": page}, "markdown": "**Good**"}).json()
    thread = http.get("comments", params={"block_id": bullet}).json()["results"]
    assert (len(thread), len({comment["discussion_id"] for comment in thread})) == (2, 1)
    assert own["rich_text"][0]["annotations"]["bold"] is True
    assert [http.delete(f"comments/{id}").status_code for id in (question, own["id"])] == [403, 200]
    assert http.get("comments", params={"block_id": page}).json()["results"] == []


def test_a_heading_that_is_created_with_children_becomes_a_toggle(notion, page):
    [made] = append(notion, page, block("heading_1", is_toggleable=False, children=[block()]))
    assert (made["heading_1"]["is_toggleable"], made["has_children"]) == (True, True)
    [plain] = append(notion, page, block("heading_1"))
    with pytest.raises(ApiError, match="does not support children"):
        append(notion, plain["id"], block())
