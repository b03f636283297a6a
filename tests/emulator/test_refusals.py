"""Each refusal, from both sides of its limit. A refused request changes nothing."""

import pytest

from tests.emulator.builders import ABSENT_ID, append, block, change_schema, columns, relation_to, run, table

URL = "https://example.com/"
EMOJI = {"emoji": "🌱"}


def nested(*innermost, levels):
    return list(innermost) if levels == 1 else [block("toggle", children=nested(*innermost, levels=levels - 1))]


def external(url):
    return {"external": {"url": url}}


def long_url(length):
    return URL.ljust(length, "a")


def cases(**named):
    return pytest.mark.parametrize(("accepted", "refused"), named.values(), ids=named)


@pytest.fixture
def both_sides(notion, http):
    def check(method, path, accepted, refused, status=400):
        before = notion.snapshot()
        reply = http.request(method, path, json=refused)
        assert (reply.status_code, reply.json().get("code")) == (status, "validation_error")
        assert notion.snapshot() == before
        reply = http.request(method, path, json=accepted)
        assert reply.status_code == 200, reply.text

    return check


@cases(
    text_length=([block(content="a" * 2000)], [block(content="a" * 2001)]),
    utf16_length=([block(content="🌱" * 1000)], [block(content="🌱" * 1001)]),
    runs=([block(content=[run("a")] * 100)], [block(content=[run("a")] * 101)]),
    children=([block()] * 100, [block()] * 101),
    nested_children=(nested(*[block()] * 100, levels=2), nested(*[block()] * 101, levels=2)),
    levels=(nested(block(), levels=3), nested(block(), levels=4)),
    empty_fourth_level=(nested(block(children=[]), levels=2), nested(block(children=[]), levels=3)),
    blocks=(nested(*[block()] * 99, levels=2) * 10, [*nested(*[block()] * 99, levels=2) * 10, block()]),
    most_table_rows=([table(100)], [table(101)]),
    least_table_rows=([table(1)], [table(0)]),
    table_cells=([table(1, 100)], [table(1, 101)]),
    table_width=([table(1, 2)], [table(1, 2, cells=3)]),
    table_level=(nested(table(1), levels=2), nested(table(1), levels=3)),
    row_outside_table=([table(1)], [{"table_row": {"cells": [[]]}}]),
    columns=([columns(2)], [columns(1)]),
    column_list_level=([columns(2, table(1))], nested(columns(2), levels=2)),
    column_depth=([columns(2, *nested(block(), levels=2))], [columns(2, *nested(block(), levels=3))]),
    tab=([{"tab": {"children": [block(icon=EMOJI)]}}], [{"tab": {"children": [block("quote")]}}]),
    paragraph_icon=([block("callout", icon=EMOJI)], [block(icon=EMOJI)]),
    null_icon=([block()], [block(icon=None)]),
    not_an_emoji=([block("callout", icon={"emoji": "👩🏽‍🌾"})], [block("callout", icon={"emoji": "x"})]),
    children_of_a_leaf=(
        [block("heading_1", is_toggleable=True, children=[block()])],
        [block("code", language="c", children=[block()])],
    ),
    list_start=([block("numbered_list_item")], [block("numbered_list_item", list_start_index=3)]),
    list_format=([block("numbered_list_item")], [block("numbered_list_item", list_format="roman")]),
    unknown_key=([{**block(), "id": ABSENT_ID, "has_children": True}], [{**block(), "children": []}]),
    color=([block(color="red_background")], [block(color="red_bg")]),
    language=([block("code", language="python")], [block("code", language="py")]),
    missing_language=([block("code", language="plain text")], [block("code")]),
    link_length=([block(content=[run("a", long_url(2000))])], [block(content=[run("a", long_url(2001))])]),
    anchor=([block(content=[run("a", f"{URL}#top")])], [block(content=[run("a", "#top")])]),
    relative_link=([block(content=[run("a", "tel:123")])], [block(content=[run("a", "../x.md")])]),
    bare_address=([block(content=[run("a", "mailto:a@b.example")])], [block(content=[run("a", "a@b.example")])]),
    media_scheme=([{"image": external(URL)}], [{"image": external("data:image/png;base64,AA")}]),
    empty_media=([{"image": external(URL)}], [{"image": external("")}]),
    hosted_media=([{"image": external(URL)}], [{"image": {"type": "file", "file": {"url": URL}}}]),
    file_name=([{"file": {**external(URL), "name": "a" * 100}}], [{"file": {**external(URL), "name": "a" * 101}}]),
    equation=([{"equation": {"expression": "x" * 1000}}], [{"equation": {"expression": "x" * 1001}}]),
    empty_inline_equation=(
        [block(content=[{"equation": {"expression": "x"}}])],
        [block(content=[{"equation": {"expression": ""}}])],
    ),
    read_only_mention=(
        [block(content=[{"mention": {"date": {"start": "2027-03-04"}}}])],
        [block(content=[{"mention": {"link_preview": {"url": URL}}}])],
    ),
    link_preview=([{"bookmark": {"url": URL}}], [{"link_preview": {"url": URL}}]),
    child_page=([block()], [{"child_page": {"title": "Log"}}]),
    template=([block("toggle")], [block("template")]),
    unsupported=([{"breadcrumb": {}}], [{"unsupported": {}}]),
)
def test_appending(both_sides, page, accepted, refused):
    both_sides("PATCH", f"blocks/{page}/children", {"children": accepted}, {"children": refused})


def test_request_size(both_sides, page):
    large = block(content=[run("a" * 2000)] * 10)
    both_sides("PATCH", f"blocks/{page}/children", {"children": [large] * 24}, {"children": [large] * 25}, status=413)


@pytest.mark.parametrize(
    ("existing", "accepted", "refused"),
    [
        (block(), block(), block("quote")),
        (block(), block(children=[]), block(children=[block()])),
        (block(), block(), {"type": block()}),
        (block(), {"in_trash": True}, {"archived": True}),
        (block("quote"), block("quote", color="red"), {"quote": {"color": "red"}}),
        (table(1), {"table": {"has_row_header": True}}, {"table": {"table_width": 1}}),
        ({"image": external(URL)}, {"image": external(f"{URL}a.png")}, {"image": external(f"{URL}a")}),
    ],
)
def test_updating_a_block(both_sides, notion, page, existing, accepted, refused):
    both_sides("PATCH", f"blocks/{append(notion, page, existing)[0]['id']}", accepted, refused)


def test_column_width(both_sides, notion, page):
    append(notion, page, columns(2))
    column = notion.tree(page)[0]["children"][0]["id"]
    both_sides("PATCH", f"blocks/{column}", {"column": {"width_ratio": 0.99}}, {"column": {"width_ratio": 1}})


def test_position_replaced_after(both_sides, notion, page, http):
    [first] = notion.add_blocks(page, ["first"])
    position, old = {"type": "after_block", "after_block": {"id": first}}, {"children": [block()], "after": first}
    both_sides("PATCH", f"blocks/{page}/children", {"children": [block()], "position": position}, old)
    reply = http.patch(f"blocks/{page}/children", json=old, headers={"Notion-Version": "2025-09-03"})
    assert reply.json()["results"][0]["archived"] is False


def tags(count):
    return [{"name": f"tag {number}"} for number in range(count)]


def sown(**date):
    return {"Sown": {"date": date}}


@cases(
    name_case=({"Height": {"number": 1}}, {"height": {"number": 1}}),
    wrong_type=({"Height": {"number": 1}}, {"Height": {"rich_text": []}}),
    number_as_text=({"Height": {"number": None}}, {"Height": {"number": "1"}}),
    comma=({"Kind": {"select": {"name": "Paris"}}}, {"Kind": {"select": {"name": "Paris, France"}}}),
    new_option_taken_back=({"Kind": {"select": {"name": "Moss"}}}, {"Kind": {"select": {"name": "Moss"}}, "X": {}}),
    options=({"Tags": {"multi_select": tags(100)}}, {"Tags": {"multi_select": tags(101)}}),
    status=({"Stage": {"status": {"name": "Done"}}}, {"Stage": {"status": {"name": "Dnoe"}}}),
    empty_url=({"Link": {"url": None}}, {"Link": {"url": ""}}),
    url_length=({"Link": {"url": long_url(2000)}}, {"Link": {"url": long_url(2001)}}),
    email_length=({"Mail": {"email": "a" * 100}}, {"Mail": {"email": "a" * 101}}),
    files=(*({"Photos": {"files": [{"name": "a", **external(URL)}] * count}} for count in (100, 101)),),
    read_only=({}, {"Added": {"created_time": "2027-03-04T00:00:00.000Z"}}),
    no_such_day=(sown(start="2028-02-29"), sown(start="2027-02-29")),
    date_order=(sown(start="2027-03-04", end="2027-03-04"), sown(start="2027-03-04", end="2027-03-03")),
    zone_without_time=(sown(start="2027-03-04T10:00", time_zone="UTC"), sown(start="2027-03-04", time_zone="UTC")),
    zone_with_offset=(sown(start="2027-03-04T10:00-05:00"), sown(start="2027-03-04T10:00-05:00", time_zone="UTC")),
)
def test_writing_a_row(both_sides, plants, accepted, refused):
    parent = {"parent": {"data_source_id": plants.data_source_id}}
    both_sides("POST", "pages", {**parent, "properties": accepted}, {**parent, "properties": refused})


def test_relations_and_people_in_one_write(both_sides, notion, plants):
    change_schema(notion, plants, Near=relation_to(plants))
    rows = notion.add_rows(plants.data_source_id, [{}] * 101)
    people = [notion.add_user(f"Person {number}") for number in range(101)]
    for name, kind, ids in (("Near", "relation", rows), ("Keeper", "people", people)):
        bodies = ({"properties": {name: {kind: [{"id": id} for id in ids[:count]]}}} for count in (100, 101))
        both_sides("PATCH", f"pages/{rows[0]}", *bodies)


@cases(
    options=({"New": {"select": {"options": tags(100)}}}, {"New": {"select": {"options": tags(101)}}}),
    comma=({"New": {"select": {"options": [{"name": "a b"}]}}}, {"New": {"select": {"options": [{"name": "a,b"}]}}}),
    recolour=({"Stage": {"status": {}}}, {"Stage": {"status": {"options": [{"name": "Done", "color": "red"}]}}}),
    description=(*({"New": {"url": {}, "description": "a" * length}} for length in (280, 281)),),
    delete_title=({"Notes": None}, {"Notes": None, "Name": None}),
    convert_title=({"Name": {"name": "Plant"}}, {"Name": {"rich_text": {}}}),
    second_title=({"New": {"rich_text": {}}}, {"New": {"title": {}}}),
    same_name=({"Notes": {"name": "Remarks"}}, {"Notes": {"name": "Height"}}),
    verification=({"New": {"place": {}}}, {"New": {"verification": {}}}),
    formula=(*({"New": {"formula": {"expression": text}}} for text in ('prop("Height") * 2', 'prop("Width") * 2')),),
    formula_syntax=(*({"New": {"formula": {"expression": text}}} for text in ("(1 + 2)", "(1 + 2")),),
    properties=(*({f"P{number}": {"url": {}} for number in range(total - 13)} for total in (500, 501)),),
)
def test_changing_a_schema(both_sides, plants, accepted, refused):
    both_sides("PATCH", f"data_sources/{plants.data_source_id}", {"properties": accepted}, {"properties": refused})


HARDY = {"property": "Hardy", "checkbox": {"equals": True}}
RECENT = {"timestamp": "created_time", "created_time": {"past_week": {}}}


@cases(
    page_size=({"page_size": 100}, {"page_size": 101}),
    in_trash=({"archive_status": "all"}, {"in_trash": True}),
    cursor=({}, {"start_cursor": "nonsense"}),
    nesting=({"filter": {"and": [{"or": [HARDY]}]}}, {"filter": {"and": [{"or": [{"and": [HARDY]}]}]}}),
    conditions=({"filter": {"or": [HARDY] * 100}}, {"filter": {"or": [HARDY] * 101}}),
    wrong_type=({"filter": HARDY}, {"filter": {**HARDY, "property": "Height"}}),
    timestamp_with_property=({"filter": RECENT}, {"filter": {**RECENT, "property": "Added"}}),
    emptiness=(*({"filter": {"property": "Link", "url": {"is_empty": value}}} for value in (True, False)),),
    option=(*({"filter": {"property": "Kind", "select": {"equals": name}}} for name in ("Herb", "Hreb")),),
    sort=(*({"sorts": [{"property": name, "direction": "ascending"}]} for name in ("Sown", "Sowed")),),
)
def test_querying(both_sides, plants, accepted, refused):
    both_sides("POST", f"data_sources/{plants.data_source_id}/query", accepted, refused)


def test_creating_pages_and_databases(both_sides, notion, page, plants):
    under_page, in_plants = {"parent": {"page_id": page}}, {"parent": {"data_source_id": plants.data_source_id}}
    template = {"template": {"type": "template_id", "template_id": notion.add_page(page, "Template")}}
    both_sides("POST", "pages", {**under_page, **template}, {**under_page, **template, "children": []})
    both_sides("POST", "pages", {**in_plants, **template}, {**in_plants, "template": {"type": "default"}})
    both_sides("PATCH", f"pages/{page}", {"icon": EMOJI}, {**template, "icon": EMOJI})
    at_start = {"position": {"type": "page_start"}}
    both_sides("POST", "pages", {**under_page, **at_start}, {**in_plants, **at_start})
    both_sides("POST", "pages", {**under_page, **at_start}, {**under_page, "position": {"type": "start"}})
    both_sides("POST", "databases", {"parent": {"type": "page_id", "page_id": page}}, under_page)
    both_sides("PATCH", f"databases/{plants.id}", {"icon": EMOJI}, {"icon": None})


def test_comment_attachments(both_sides, notion, page):
    attachment = {"file_upload_id": notion.add_file("a.txt", b"a")}
    comment = {"parent": {"page_id": page}, "markdown": "See"}
    both_sides("POST", "comments", *({**comment, "attachments": [attachment] * count} for count in (3, 4)))


def test_writing_to_the_trash(both_sides, notion, page, http):
    [inside] = notion.add_blocks(page, ["inside"])
    assert http.delete(f"blocks/{page}").status_code == 200
    assert http.delete(f"blocks/{page}").status_code == 400
    assert http.patch(f"blocks/{inside}", json=block()).status_code == 400
    assert http.patch(f"blocks/{page}/children", json={"children": [block()]}).status_code == 400
    assert http.post("pages", json={"parent": {"page_id": page}}).status_code == 400
    assert http.patch(f"blocks/{page}", json={"in_trash": False}).status_code == 400
    both_sides("PATCH", f"pages/{page}", {"in_trash": False}, {"icon": EMOJI})
    assert http.patch(f"blocks/{inside}", json=block()).status_code == 200


def test_bad_addresses_and_envelopes(http, page, plants):
    def outcome(reply):
        return reply.status_code, reply.json().get("code")

    assert outcome(http.get(f"pages/{page.replace('-', '')}")) == (200, None)
    assert outcome(http.get(f"pages/{ABSENT_ID}")) == (404, "object_not_found")
    assert outcome(http.get("pages/12345678-1234-1234-1234-123456789abc")) == (400, "validation_error")
    assert outcome(http.get(f"pages/{plants.id}")) == (400, "validation_error")
    assert outcome(http.get(f"data_sources/{plants.id}")) == (404, "object_not_found")
    assert outcome(http.post(f"databases/{plants.id}/query")) == (400, "invalid_request_url")
    assert outcome(http.post("search", content="{")) == (400, "invalid_json")
    assert outcome(http.get("users/me", headers={"Notion-Version": ""})) == (400, "missing_version")
    assert outcome(http.get("users/me", headers={"Authorization": ""})) == (401, "unauthorized")
