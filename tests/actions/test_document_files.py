"""One file as a page, as an edit, or beside a page in a diff."""

from base64 import b64encode

import pytest

from notion_tasks_mcp import InvalidInput, NotAllowed
from notion_tasks_mcp.ids import compact, url_of
from tests.databases import column, relation
from tests.pages import add_page, block, body, ids, text, tree, uploaded, words, writes

pytestmark = pytest.mark.anyio


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def notion(connect, tmp_path):
    (tmp_path / "files").mkdir(exist_ok=True)
    return connect(files=tmp_path / "files")


@pytest.fixture
def create(notion, emulator, save):
    home = add_page(emulator, "Home")

    async def run(content, name="note.md", **params):
        result = await notion.run("createPage", {"parent": home, "file": save(name, content), **params})
        return result.data["id"], result.text

    return run


def replacing(page, file, **params):
    return {"page": page, "edits": [{"op": "replace", "file": file}], **params}


@pytest.mark.parametrize(
    ("written", "place"),
    [
        ("![](/img/bed.png)", "img/bed.png"),
        ("![](/img/bed.png)", "site/static/img/bed.png"),
        ("![](@site/static/bed.png)", "site/static/bed.png"),
        ("![](bed.png?raw=true)", "site/docs/bed.png"),
        ("![](../bed.png#only-light)", "site/bed.png"),
        ("![[bed.png]]", "far/away/bed.png"),
    ],
)
async def test_an_image_is_found_under_the_folder(create, save, emulator, written, place):
    save(place, b"png")
    page, _ = await create(written, "site/docs/note.md")
    assert [(b.type, b.props) for b in tree(emulator, page)] == [("image", {"hosted": True})]


async def test_an_image_in_the_text_itself_is_uploaded_once(create, emulator):
    data = "data:image/png;base64," + b64encode(b"png" * 2000).decode()
    page, _ = await create(f"![a][image1] ![b]({data})\n\n[image1]: <{data}>")
    assert [(b.type, b.words) for b in tree(emulator, page)] == [("image", "a"), ("image", "b")]
    assert sum(entry.path.endswith("/send") for entry in emulator.log) == 1


@pytest.mark.parametrize(
    ("written", "named"),
    [
        ("![a](/img/none.png)", "/img/none.png"),
        ("![a](../secret.png)", "../secret.png"),
        ("![a](huge.png)", "huge.png"),
        ("![a](data:image/png;base64,A)", "damaged"),
        ("[a](mailto:)", "mailto:"),
        ("[a](other.md#part)", "other.md#part"),
        ('<image ref="1a2b3c4d">a</image>', "another page"),
    ],
)
async def test_what_is_unusable_becomes_text_and_is_named(create, save, emulator, tmp_path, written, named):
    (tmp_path / "secret.png").write_bytes(b"secret")
    save("huge.png", b"x" * (6 * 2**20) if "huge" in written else b"")
    page, receipt = await create(f"{written}\n\nRest")
    assert [(b.type, b.words[0]) for b in tree(emulator, page)] == [("paragraph", "a"), ("paragraph", "R")]
    assert named in receipt
    assert not any("file_uploads" in entry.path for entry in emulator.log)


async def test_wikilinks_are_looked_up_by_title(create, emulator):
    leek = add_page(emulator, "Leek")
    page, receipt = await create("[[Leek]], [[Plants/Leek#Care|its care]], [[Kale]]")
    mention, _, link, rest = tree(emulator, page)[0].text
    assert (mention.mention.value, link.text, link.link, rest.text) == (leek, "its care", url_of(leek), ", Kale")
    assert "became text: [[Kale]]" in receipt
    assert "not to the part: [[Plants/Leek#Care|its care]]" in receipt


async def test_the_markdown_argument_keeps_text_and_gives_a_hint(notion, emulator):
    leek = add_page(emulator, "Leek")
    markdown = r"[[Leek]] 10<sup>3</sup> \(\pi r^2\) `[[code]]`"
    result = await notion.run("createPage", {"parent": leek, "title": "T", "markdown": markdown})
    assert words(emulator, result.data["id"]) == [r"[[Leek]] 10<sup>3</sup> (\pi r^2) [[code]]"]
    assert all(hint in result.text for hint in ("</mention>; these stay text: [[Leek]].", "<sup", "write $…$"))


async def test_wikilinks_and_templates_in_front_matter(notion, save, emulator):
    home = add_page(emulator, "Home")
    beds = (await notion.run("createDatabase", {"parent": home, "title": "Beds", "properties": {}})).data
    await notion.run("addRows", {"database": "Beds", "rows": [{"Name": "North"}]})
    source = emulator.request("GET", f"databases/{beds['id']}")["data_sources"][0]["id"]
    properties = {"Name": {"title": {}}, "Bed": relation(source), "Created": {"date": {}}}
    plants = emulator.request(
        "POST",
        "databases",
        {"parent": {"type": "page_id", "page_id": home}, "initial_data_source": {"properties": properties}},
    )
    file = save("Leek.md", '---\nbed:\n  - "[[North]]"\n  - [[West]]\ncreated: {{date}}\ndraft: true\n---\nSow')
    result = await notion.run("createPage", {"parent": plants["id"], "file": file})
    assert column(emulator, plants["data_sources"][0]["id"], "Bed") == [["North"]]
    assert words(emulator, result.data["id"]) == ['draft: true\nbed: ["[[West]]"]\ncreated: "{{date}}"', "Sow"]
    assert "bed: [[West]]; created: {{date}}" in result.text
    assert "No change" in (await notion.run("editPage", replacing(result.data["id"], file))).text


async def test_an_export_with_synced_blocks_imports_again(notion, emulator):
    source = emulator.add_page(None, "Plan", [block("synced_block", children=[block("paragraph", [text("Shared")])])])
    original = ids(emulator, source)[0]
    mirror = {"op": "append", "markdown": f'<synced-block source="{original}"/>'}
    await notion.run("editPage", {"page": source, "edits": [mirror]})
    await notion.run("export", {"page": source, "path": "plan.md"})

    async def imported():
        result = await notion.run("createPage", {"parent": add_page(emulator, "Home"), "file": "plan.md"})
        return tree(emulator, result.data["id"]), result.text

    (first, second), _ = await imported()
    assert (first.is_synced_original, first.children[0].words) == (True, "Shared")
    assert second.props["synced_from"] == original
    emulator.request("DELETE", f"blocks/{original}")
    (_, second), receipt = await imported()
    assert (second.type, second.words) == ("paragraph", "Shared")
    assert "original is not at hand" in receipt


async def test_a_changed_file_updates_its_page(notion, create, save, emulator):
    save("docs/bed.png", b"png")
    content = "---\nweight: 2\n---\n# Beds\n\nOne [x](x.md)\n\n![Bed](bed.png)\n\n:::tip\nTwo\n:::\n"
    page, _ = await create(content, "docs/beds.md")
    before = ids(emulator, page)
    assert (await notion.run("diffPages", {"page": page, "file": "docs/beds.md"})).data["same"]

    file = save("docs/beds.md", content.replace("Two", "Three"))
    diff = (await notion.run("diffPages", {"pages": [page], "file": file})).data["diff"].split("\n")
    assert [line[0] + line.partition(">")[2] for line in diff[2:] if line[0] in "+-"] == [
        "-Two</callout>",
        "+Three</callout>",
    ]
    emulator.log.clear()
    await notion.run("editPage", replacing(page, file))
    assert (ids(emulator, page), len(writes(emulator))) == (before, 1)
    await notion.run("undo", {})
    assert words(emulator, page)[-1] == "Two"


async def test_a_pages_own_export_is_no_change(notion, emulator):
    page = emulator.add_page(None, "Plan", [block("paragraph", [text("[[a]] ==b== :x:")]), uploaded(emulator)])
    add_page(emulator, "Sub page", parent=page)
    await notion.run("export", {"page": page, "path": "out/plan.md", "subpages": True})
    assert (await notion.run("diffPages", {"page": page, "file": "out/plan.md"})).data["same"]
    assert "No change" in (await notion.run("editPage", replacing(page, "out/plan.md"))).text


@pytest.mark.parametrize(
    ("edit", "name", "content", "after"),
    [
        ({"op": "append", "section": "A"}, "x.md", "==b==", '# A\n\na\n\n<span color="yellow_bg">b</span>'),
        ({"op": "before", "block": "a", "nth": -1}, "x.html", "<p><b>b</b></p>", "# A\n\n**b**\n\na"),
        ({"op": "replace", "find": "a", "section": "A"}, "x.md", "b\r\n", "# A\n\nb"),
        ({"op": "prepend", "encoding": "cp1251"}, "x.md", "Чай".encode("cp1251"), "Чай\n\n# A\n\na"),
    ],
)
async def test_file_stands_in_for_markdown(notion, save, emulator, edit, name, content, after):
    page = add_page(emulator, "Plan", "# A\n\na", parent=add_page(emulator, "Home"))
    edits = [edit | {"file": save(name, content)}]
    copy = await notion.run("copyAndModify", {"page": page, "title": "Copy", "edits": edits})
    await notion.run("editPage", {"page": page, "edits": edits})
    assert body(emulator, page) == body(emulator, copy.data["id"]) == after


@pytest.mark.parametrize(
    ("action", "params", "error", "message"),
    [
        ("editPage", {"edits": [{"op": "append", "file": "a.md", "markdown": "a"}]}, InvalidInput, "in place of"),
        ("editPage", {"edits": [{"op": "delete", "block": "a", "file": "a.md"}]}, InvalidInput, "in place of"),
        ("editPage", {"edits": [{"op": "replace", "file": "none.md"}]}, InvalidInput, "no file"),
        ("editPage", {"edits": [{"op": "replace", "file": "../a.md"}]}, NotAllowed, "outside"),
        ("diffPages", {"file": "../a.md"}, NotAllowed, "outside"),
        ("diffPages", {}, InvalidInput, "one page and a file"),
    ],
)
async def test_refusals(notion, emulator, action, params, error, message):
    with pytest.raises(error, match=message):
        await notion.run(action, {"page": compact(add_page(emulator, "Plan", "a")), **params})
    assert writes(emulator) == []
