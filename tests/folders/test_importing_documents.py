"""A docs folder or a vault as a page tree."""

import pytest

from notion_tasks_mcp import NotAllowed
from tests.databases import column, relation
from tests.folders.looking import links_in, source_of, titles_under
from tests.pages import add_page, body, tree, words, writes

pytestmark = pytest.mark.anyio

DOCS = {
    "README.md": "# Garden\n\n[Dig](guide/10-dig.md#deep) first.\n\n![Plan](img/plan.png)",
    "guide/index.md": "---\ntitle: How to\n---\n![](../img/plan.png)",
    "guide/2-sow.md": "!!! warning\n    [Frost](../README.md) kills.",
    "guide/10-dig.md": "# Digging\n\n[Below](#deep), then [sow](2-sow.md).\n\n## Deep",
    "tools/spade.html": "<h1>Spade</h1><a href='../guide/'>Use</a> it",
    "img/plan.png": "png",
}


async def test_a_docs_folder_is_one_change(imported, notion, emulator, home):
    before = emulator.snapshot()
    rehearsal = await imported(DOCS, dryRun=True)
    assert writes(emulator) == []
    result = await imported(DOCS)
    assert all("6 pages, 5 links, 1 file" in each.text for each in (rehearsal, result))
    assert titles_under(emulator, home) == ["Garden", ["How to", ["2-sow", "Digging"], "tools", ["Spade"]]]
    links = {name: links_in(emulator, page) for name, page in result.data["byFile"].items() if "." in name}
    assert links == {
        "README.md": ["Digging#Deep"],
        "guide/index.md": [],
        "guide/2-sow.md": ["Garden"],
        "guide/10-dig.md": ["Digging#Deep", "2-sow"],
        "tools/spade.html": ["How to"],
    }
    image = emulator.tree(result.data["id"])[1]["image"]
    assert emulator.file_content(image["file"]["url"]) == b"png"
    await notion.run("undo")
    assert emulator.snapshot() == before


@pytest.mark.parametrize(
    "address",
    [
        *("../02-beds/North%20bed.md", "../02-beds/north%20bed.html", "../../02-beds/North%20bed/", "/beds/north"),
        *("/docs/en/v2/beds/north", "@site/docs/02-beds/North%20bed.md", "{{site.baseurl}}/beds/north?x=1"),
    ],
)
async def test_a_link_may_be_written_as_its_site_serves_it(imported, emulator, address):
    result = await imported({"a/from.md": f"[it]({address})", "02-beds/North bed.md": "---\nslug: north\n---\nx"})
    assert links_in(emulator, result.data["byFile"]["a/from.md"]) == ["North bed"]


@pytest.mark.parametrize(
    ("settings", "order"),
    [
        ({"mkdocs.yml": "x: !!python/name:a\nnav:\n  - c/d.md\n  - B: b.md\n  - a.md"}, ["c", ["d"], "b", "a"]),
        (
            {"c/_category_.json": '{"label": "Sea", "position": 2}', "b.md": "---\nsidebar_position: 1\n---"},
            ["b", "Sea", ["d"], "a"],
        ),
    ],
)
async def test_pages_have_the_order_of_their_site(imported, emulator, settings, order):
    result = await imported({"a.md": "", "b.md": "", "c/d.md": ""} | settings)
    assert titles_under(emulator, result.data["id"]) == order


async def test_a_vault(imported, emulator):
    result = await imported(
        {
            ".obsidian/app.json": "{}",
            "Day.md": '---\nup: "[[Leek]]"\n---\n[[leek]]\n[[Leek#Care|care]] [[Allium#^tip]] '
            "![[bed.png]]\n\n[[a.zip]]\n\n![](b.zip)",
            "plants/Leek.md": "---\naliases: [Allium]\n---\n## Care\n\nEarth up ^tip",
            "far/bed.png": "png",
            "far/a.zip": "zip",
            "far/b.zip": "zip",
        }
    )
    day = result.data["byFile"]["Day.md"]
    assert links_in(emulator, day) == ["Leek", "Leek", "Leek#Care", "Leek#Earth up"]
    assert [block.type for block in tree(emulator, day)] == ["code", "paragraph", "image", "file", "file"]
    assert words(emulator, day)[1].startswith("Leek\ncare")


async def test_what_is_unusable_costs_only_itself_and_is_named(imported, emulator, files):
    (files.parent / "secret.png").write_bytes(b"secret")
    (files / "secret.txt").write_bytes(b"secret")
    lines = ["[a](gone.md)", "![b](../../secret.png)", "![c](x.c)", "[d](mailto:)", "[e](../secret.txt)"]
    lines += ["[f](#gone)", "<mention>Nobody</mention>", " ".join(f":material-{n}:" for n in range(6))]
    contents = {"index.md": "\n\n".join(lines), "x.c": "c", "unused.png": "png", "binary.md": b"\0\1\2" * 9}
    result = await imported(contents | {"prose.csv": "# To do\n\nDig\nSow\nRake\nPick\nWash, dry, and eat"})
    assert [text[0] for text in words(emulator, result.data["id"])] == [*"abcdefN:bp"]
    for named in ("gone.md", "secret.png", "x.c", "mailto:", "secret.txt", "#gone", "Nobody", "unused.png", "binary"):
        assert named in result.text
    assert ":material-5: (index.md)" in str(result.data["problems"])
    [attached] = emulator.tree(result.data["byFile"]["prose.csv"])
    assert emulator.file_content(attached["file"]["file"]["url"]).endswith(b"and eat")
    assert result.data["files"] == 2


async def test_text_from_a_folder_is_never_a_template(imported, emulator):
    query = "{{select 6 * 7}}"
    text = (
        f"---\ncreated: {{{{date}}}}\n---\n# T {query}\n\n{query}\n\n- {query}\n\n{{{{for select 1}}}}\n\n{{{{end}}}}"
    )
    result = await imported({"index.md": text, "t.csv": f"Name\n{query}"})
    shown = ['created: "{{date}}"', query, query, "{{for select 1}}", "{{end}}", "t"]
    assert words(emulator, result.data["id"]) == shown
    assert column(emulator, source_of(emulator, "t"), "Name") == [query]
    assert f'as "T {query}"' in result.text
    assert "Templates and includes are not run" in result.text


async def test_files_become_the_rows_of_a_database(imported, emulator, home):
    beds = emulator.add_database(home, "Beds", {"Name": "title"}).data_source_id
    emulator.add_rows(beds, [{"Name": "North"}])
    properties = {"Name": "title", "Days": "number", "Tags": "multi_select", "Bed": relation(beds)}
    plants = emulator.add_database(home, "Plants", properties).data_source_id
    result = await imported(
        {
            "Kale.md": '---\ndays: 55\ntags: [a, b]\nbed: "[[North]]"\n---\nBeside [[Leek]]',
            "roots/Leek.md": "---\ndays: many\nsoil: deep\n---\nEarth up",
        },
        parent="Plants",
    )
    assert [column(emulator, plants, name) for name in properties] == [
        ["Kale", "Leek"],
        [55, None],
        [["a", "b"], []],
        [["North"], []],
    ]
    kale, leek = result.data["ids"]
    assert links_in(emulator, kale) == ["Leek"]
    assert body(emulator, leek) == "```yaml\nsoil: deep\nDays: many\n```\n\nEarth up"
    assert "do not fit their property" in result.text


async def test_nothing_outside_root_is_written_or_shown(connect, emulator, files, save, home):
    secret = add_page(emulator, "Salaries")
    confined = connect(files=files, root=home)
    save({"index.md": f'<mention url="page://{secret}">x</mention>\n\n<link-to-page page="{secret}"/>'})
    with pytest.raises(NotAllowed):
        await confined.run("importPages", {"path": "in", "parent": secret})
    result = await confined.run("importPages", {"path": "in", "parent": home})
    assert body(emulator, result.data["id"]) == "x\n\n[link to page]"
    assert "Salaries" not in result.text


async def test_a_long_import_goes_on_and_is_not_made_twice(notion, emulator, home, save):
    params = {"path": save({f"{n}.md": f"[next]({(n + 1) % 12}.md)" for n in range(12)}), "parent": home}
    emulator.latency = 5
    assert (await notion.run("importPages", params, wait=10)).data["running"]
    result = await notion.run("importPages", params)
    assert titles_under(emulator, home) == ["in", [str(n) for n in range(12)]]
    assert links_in(emulator, result.data["byFile"]["11.md"]) == ["0"]
