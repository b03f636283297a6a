"""Notion's exports and our own. The samples are model-written, in the shapes that real exports have."""

import pytest

from notion_tasks_mcp.ids import compact
from tests.databases import column, relation, settings, types
from tests.folders.looking import links_in, source_of, titles_under
from tests.pages import add_page, block, body, ids, text, tree, uploaded, words

pytestmark = pytest.mark.anyio

YARD, BEDS, PLANTS, NORTH, LEEK, KALE, VIEW = (str(n) * 32 for n in range(1, 8))
NORTH_URL = f"North (https://www.notion.so/North-{NORTH})"
MARKDOWN_EXPORT = {
    "index.html": "<ul></ul>",
    f"Yard {YARD}.md": f"# Yard\n\n[Beds](Yard/Beds%20{BEDS}.csv)\n\n<aside>\n💡 See https://www.notion.so/{LEEK}\n"
    f"\n</aside>\n\n[Plants](Yard/Plants%20{PLANTS}.csv)\n\n[Sown](Yard/Sown%20{VIEW}.csv)",
    f"Yard/Beds {BEDS}.csv": f'\ufeffName,Plants\nNorth,"Leek (Plants/Leek%20{LEEK}.csv), Kale (Kale%20{KALE}.md)"',
    f"Yard/Beds/North {NORTH}.md": "# North",
    f"Yard/Plants {PLANTS}.csv": "Name\nLeek",
    f"Yard/Plants {PLANTS}_all.csv": "Name,Stage,Due,Hardy,Bed,Photo\n"
    f'Leek,Sown,"May 1, 2027",Yes,{NORTH_URL},Plants/Leek/a.png\nKale,Picked,,No,{NORTH_URL},',
    f"Yard/Plants/Leek {LEEK}.md": f"# Leek\n\nStage: Sown\nDue: May 1, 2027\nBed: {NORTH_URL}\n\nNote: earth up",
    f"Yard/Plants/Kale {KALE}.md": "# Kale\n\nStage: Picked",
    "Yard/Plants/Leek/a.png": "png",
    f"Yard/Sown {VIEW}.csv": "Name,Stage\nLeek,Sown",
}


async def test_markdown_and_csv(imported, emulator, home):
    result = await imported(MARKDOWN_EXPORT)
    assert titles_under(emulator, home) == ["Yard", ["Beds", "Plants"]]
    assert [each.type for each in tree(emulator, result.data["id"])] == [
        *("child_database", "callout", "child_database", "paragraph")
    ]
    assert links_in(emulator, result.data["id"]) == ["Leek", "Plants", "Leek"]
    plants, beds = source_of(emulator, "Plants"), source_of(emulator, "Beds")
    assert [column(emulator, plants, name) for name in ("Name", "Stage", "Due", "Hardy", "Bed")] == [
        ["Leek", "Kale"],
        ["Sown", "Picked"],
        ["2027-05-01", None],
        [True, False],
        [["North"], ["North"]],
    ]
    assert types(emulator, plants)["Photo"] == "files"
    assert settings(emulator, beds, "Plants")["dual_property"]["synced_property_name"] == "Bed"
    assert [words(emulator, emulator.id_of(row)) for row in ("Leek", "Kale")] == [["Note: earth up"], []]


async def test_a_file_whose_row_is_missing_does_not_take_its_namesakes(imported, emulator):
    result = await imported(
        {
            f"Plants {PLANTS}.csv": "Name,Days\nLeek,9",
            f"Plants/Leek {LEEK}.md": "# Leek\n\nDays: 5\n\nEarly",
            f"Plants/Leek {KALE}.md": "# Leek\n\nDays: 9\n\nLate",
        }
    )
    plants = source_of(emulator, "Plants")
    assert column(emulator, plants, "Days") == [9, 5]
    assert [words(emulator, row["id"]) for row in emulator.rows(plants)] == [["Late"], ["Early"]]
    assert "rows of their own: Plants/Leek.md" in result.text


async def test_a_title_of_two_lines_is_one_row(imported, emulator):
    row = "# Winter\nleek\n\nDays: 9\n\nLate"
    await imported({f"Plants {PLANTS}.csv": 'Name,Days\n"Winter\nleek",9', f"Plants/Winter leek {LEEK}.md": row})
    assert [words(emulator, row["id"]) for row in emulator.rows(source_of(emulator, "Plants"))] == [["Late"]]


async def test_a_title_that_is_a_link_is_one_row(imported, emulator):
    table = "Name,Days\nhttps://a.co/leek,9\nhttps://a.co/pea,5"
    view = {f"Late {VIEW}.csv": "Name\nhttps://a.co/leek"}
    row = {f"Plants/Leek {LEEK}.md": "# Leek\n\nDays: 9\n\nLate"}
    assert (await imported({f"Plants {PLANTS}.csv": table} | row | view)).data["databases"] == 1
    leek, pea = emulator.rows(source_of(emulator, "Plants"))
    [title] = leek["properties"]["Name"]["title"]
    assert (title["plain_text"], title["href"], words(emulator, leek["id"])) == ("Leek", "https://a.co/leek", ["Late"])
    assert pea["properties"]["Name"]["title"][0]["plain_text"] == "https://a.co/pea"


async def test_a_database_whose_id_was_taken_off_is_still_one(imported, emulator, home):
    rows = {f"Plants/Leek {LEEK}.md": "# Leek\n\nDays: 9", f"Plants/Kale {KALE}.md": "# Kale"}
    await imported(rows | {"Plants.csv": "Name\nLeek", "Plants_all.csv": "Name,Days\nLeek,9\nKale,5"})
    assert titles_under(emulator, home) == ["Plants"]
    assert column(emulator, source_of(emulator, "Plants"), "Days") == [9, 5]


@pytest.mark.parametrize("parent", ["Home", "Plants"])
async def test_a_relation_may_lead_to_a_row_that_is_in_notion(imported, emulator, home, parent):
    beds = emulator.add_database(home, "Beds", {"Name": "title"}).data_source_id
    [north] = emulator.add_rows(beds, [{"Name": "North"}])
    emulator.add_database(home, "Plants", {"Name": "title", "Bed": relation(beds)})
    table = f"Name,Bed\nLeek,North (https://www.notion.so/North-{compact(north)})"
    await imported({f"Crops {PLANTS}.csv": table}, parent=parent)
    assert column(emulator, source_of(emulator, "Crops" if parent == "Home" else parent), "Bed") == [["North"]]


def html_page(title, content, properties=""):
    header = f'<header><h1 class="page-title">{title}</h1><table class="properties">{properties}</table></header>'
    return f'<html><body><article class="page">{header}<div class="page-body">{content}</div></article></body></html>'


async def test_html(imported, emulator, home):
    table = f'<tr><th>Name</th></tr><tr><td><a href="Yard/Plants/Leek%20{LEEK}.html">Leek</a></td></tr>'
    to_do = '<ul class="to-do-list"><li><div class="checkbox checkbox-on"></div> <span>Dig</span></li></ul>'
    callout = '<figure class="callout"><div><span class="icon">💡</span></div><div>Water</div></figure>'
    stage = '<tr class="property-row property-row-select"><th>Stage</th><td>Sown</td></tr>'
    await imported(
        {
            f"Yard {YARD}.html": html_page("Yard", f'<table class="collection-content">{table}</table>'),
            f"Yard/Plants {PLANTS}.csv": "Name,Stage\nLeek,Sown",
            f"Yard/Plants/Leek {LEEK}.html": html_page("Leek", to_do + callout, stage),
        }
    )
    assert words(emulator, emulator.id_of("Yard")) == ["Plants"]
    assert column(emulator, source_of(emulator, "Plants"), "Stage") == ["Sown"]
    assert body(emulator, emulator.id_of("Leek")) == '- [x] Dig\n\n<callout icon="💡">Water</callout>'


def html_table(*rows):
    lines = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


SOWN = '<tr class="property-row property-row-select"><th>Stage</th><td>Sown</td></tr>'
LEEK_FILE = {f"Plants/Leek {LEEK}.html": html_page("Leek", "", SOWN)}


async def test_html_with_no_csv_keeps_empty_columns_and_rows_that_have_no_file(imported, emulator):
    table = html_table(["Stage", "Plant", "Notes"], ["Picked", "Pea", ""], ["Sown", "Leek", ""])
    await imported({f"Plants {PLANTS}.html": html_page("Plants", table)} | LEEK_FILE)
    plants = source_of(emulator, "Plants")
    assert types(emulator, plants).keys() == {"Plant", "Stage", "Notes"}
    assert types(emulator, plants)["Plant"] == "title"
    assert [column(emulator, plants, name) for name in ("Plant", "Stage")] == [["Pea", "Leek"], ["Picked", "Sown"]]


async def test_a_table_that_is_not_of_the_rows_is_kept(imported, emulator):
    result = await imported({f"Plants {PLANTS}.html": html_page("Plants", html_table(["a"], ["b"]))} | LEEK_FILE)
    assert [each.type for each in tree(emulator, result.data["id"])] == ["table", "child_page"]


async def test_our_own_export_comes_back(notion, emulator, home):
    shared = block("synced_block", children=[block("paragraph", [text("[[Shared]] ==x==")])])
    yard = emulator.add_page(None, "Yard", [shared, uploaded(emulator)], icon="🌱")
    mirror = f'<synced-block source="{ids(emulator, yard)[0]}"/>\n\n<mention url="page://{yard}">Yard</mention>'
    await notion.run("createPage", {"parent": yard, "title": "Shed: tools", "markdown": mirror})
    plants = emulator.add_database(yard, "Plants", {"Name": "title", "Days": "number"}).data_source_id
    leek, _ = emulator.add_rows(plants, [{"Name": "Leek", "Days": 120}, {"Name": "Kale", "Days": 55}])
    add_page(emulator, "Care", "Earth up", parent=leek)
    await notion.run("export", {"page": yard, "path": "out/Yard.md", "subpages": True})

    copy = (await notion.run("importPages", {"path": "out", "parent": home})).data["id"]
    original, image, shed, database = tree(emulator, copy)
    assert (original.children[0].words, image.props, shed.words) == (
        "[[Shared]] ==x==",
        {"hosted": True},
        "Shed: tools",
    )
    assert emulator.request("GET", f"pages/{copy}")["icon"]["emoji"] == "🌱"
    mirrored, mention = tree(emulator, shed.id)
    assert (mirrored.props["synced_from"], mention.text[0].mention.value) == (original.id, copy)
    copied = source_of(emulator, database.id)
    assert column(emulator, copied, "Days") == [120, 55]
    assert titles_under(emulator, emulator.rows(copied)[0]["id"]) == ["Care"]


async def test_one_file_of_an_export_is_a_row_too(notion, emulator, home, save):
    beds = emulator.add_database(home, "Beds", {"Name": "title"}).data_source_id
    emulator.add_rows(beds, [{"Name": "North"}])
    properties = {"Name": "title", "Stage": "select", "Due": "date", "Hardy": "checkbox", "Bed": relation(beds)}
    plants = emulator.add_database(home, "Plants", properties).data_source_id
    save(
        {
            f"Leek {LEEK}.md": f"# Leek\n\nStage: Sown\nDue: May 1, 2027\nHardy: Yes\nBed: {NORTH_URL}\n\nEarth\nup",
            f"Kale {KALE}.md": "Pick",
        }
    )
    leek = await notion.run("createPage", {"parent": "Plants", "file": f"in/Leek {LEEK}.md"})
    await notion.run("createPage", {"parent": "Plants", "file": f"in/Kale {KALE}.md"})
    assert [column(emulator, plants, name) for name in properties] == [
        ["Leek", "Kale"],
        ["Sown", None],
        ["2027-05-01", None],
        [True, False],
        [["North"], []],
    ]
    assert words(emulator, leek.data["id"]) == ["Earth\nup"]


async def test_ids_of_another_workspace_become_text(imported, emulator, home):
    gone, ada, sprout = "1580080aa5a3817b8d75d699e89783b6", emulator.add_user("Ada"), emulator.add_custom_emoji("s")
    known = {"user": ada, "page": home, "emoji": sprout["custom_emoji"]["id"]}
    lines = [
        " ".join(f'<mention url="{kind}://{known[kind]}">{kind}</mention>' for kind in known),
        " ".join(f'<mention url="{kind}://{gone}">{kind}</mention>' for kind in (*known, "database")),
        f'<callout icon="custom:{gone}">a</callout>',
        f'<link-to-page page="{gone}"/>',
    ]
    result = await imported({"a.md": "\n\n".join(lines)})
    mentions, labels, callout, link = tree(emulator, result.data["id"])
    assert [span.mention.value for span in mentions.text if span.mention] == list(known.values())
    assert ([span.text for span in labels.text], callout.words) == (["user page emoji database"], "a")
    assert link.words.endswith(gone)
    assert "this workspace lacks" in result.text
