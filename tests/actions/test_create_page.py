import pytest

from notion_tasks_mcp import InvalidInput, NotAllowed
from tests.pages import add_page, block, body, mention, text, title_of, tree, words, writes

pytestmark = pytest.mark.anyio


@pytest.fixture
def create(notion, emulator):
    home = add_page(emulator, "Home")

    async def run(on=notion, **params):
        result = await on.run("createPage", {"parent": home, "title": "New", **params})
        return result.data["id"], result.text

    return run


@pytest.mark.parametrize("markdown", ["see notes.md and deploy.sh", "$5 to US$ 10", "$HOME/$USER", "List<String>"])
async def test_text_reads_back_as_written(create, emulator, markdown):
    page, _ = await create(markdown=markdown)
    assert [(span.text, span.link, span.equation) for span in tree(emulator, page)[0].text] == [(markdown, None, False)]
    assert body(emulator, page) == markdown


async def test_links_that_notion_refuses_stay_text(create, emulator):
    page, receipt = await create(markdown="[a](#top) [b](../x.md) [c](https://example.com/c)")
    assert [span.text for span in tree(emulator, page)[0].text if span.link] == ["c"]
    assert "#top" in receipt


async def test_languages_tables_and_numbering(create, emulator):
    fences = "".join(f"```{name}\nx\n```\n" for name in ("py", "jsx", "nosuchlang"))
    html = "<table><tr><td>a</td><td>b</td></tr><tr><td>c</td><td>d</td></tr></table>"
    page, receipt = await create(markdown=f"{fences}\n{html}\n\n|a|b|\n|-|-|\n|c|\n\n1. dig\n2. rake\n\n# H\n\n3. sow")
    blocks = tree(emulator, page)
    assert [b.props["language"] for b in blocks[:3]] == ["python", "javascript", "plain text"]
    assert [[row.words for row in table.children] for table in blocks[3:5]] == [["a | b", "c | d"], ["a | b", "c | "]]
    assert sum("number" in line for line in receipt.split("\n")) == 1


async def test_a_long_fence_is_one_block(create, emulator):
    code = "x" * 1999 + "🌱" + "y" * 3000
    page, _ = await create(markdown=f"```\n{code}\n```")
    assert words(emulator, page) == [code]


async def test_what_exceeds_a_block_is_split_and_never_cut(create, emulator):
    styled = " ".join(f"**b{n}** p" for n in range(120))
    page, receipt = await create(
        markdown=f"{styled}\n\n{'語' * 450_000}\n\n|h|\n|-|\n|{styled}|\n\n$$\n{'x+' * 600}1\n$$"
    )
    *paragraphs, table, equation = tree(emulator, page)
    assert "".join(b.words for b in paragraphs) == styled.replace("**", "") + "語" * 450_000
    assert (table.children[1].words, equation.words) == (styled.replace("**", ""), "x+" * 600 + "1")
    assert "over Notion's limit" in receipt


async def test_a_thousand_blocks_take_ten_requests(create, emulator):
    page, _ = await create(markdown="\n\n".join(map(str, range(1000))))
    assert (words(emulator, page), len(writes(emulator))) == (list(map(str, range(1000))), 10)


async def test_the_title_is_not_repeated_and_can_come_from_the_heading(create, emulator):
    page, _ = await create(markdown="# New\n\nBody")
    assert body(emulator, page) == "Body"
    page, _ = await create(title=None, markdown="# Own title\n\nBody")
    assert (emulator.id_of("Own title"), body(emulator, page)) == (page, "Body")


async def test_mentions_by_name_and_of_something_unshared(create, emulator):
    ada, secret = emulator.add_user("Ada Byron", "ada@example.com"), add_page(emulator, "Secret")
    emulator.unshare(secret)
    markdown = f'<mention>@Ada</mention> <mention>Home</mention> <mention url="https://notion.so/{secret}">S</mention>'
    page, receipt = await create(markdown=markdown)
    spans = tree(emulator, page)[0].text
    assert [span.mention.value for span in spans if span.mention] == [ada, emulator.id_of("Home")]
    assert (spans[-1].text, secret.replace("-", "") in spans[-1].link) == ("S", True)
    assert "cannot be seen" in receipt


async def test_a_full_name_that_is_no_title_mentions_the_person(create, emulator):
    ada, _ = emulator.add_user("Ada Byron", "ada@example.com"), emulator.add_user("Home", "home@example.com")
    page, _ = await create(markdown="<mention>Ada Byron</mention> <mention>Home</mention>")
    mentions = [(span.mention.kind, span.mention.value) for span in tree(emulator, page)[0].text if span.mention]
    assert mentions == [("user", ada), ("page", emulator.id_of("Home"))]
    with pytest.raises(InvalidInput, match='No page is titled "Ada"'):
        await create(markdown="<mention>Ada</mention>")


async def test_a_query_becomes_a_table_or_bullets_and_its_text_stays_text(create, emulator):
    seeds = emulator.add_database(None, "Seeds", {"Name": "title", "Days": "number"})
    tricky = "**a** | {{select 1}}"
    emulator.add_rows(seeds.data_source_id, [{"Name": "Dill", "Days": 9}, {"Name": tricky, "Days": 10}])
    markdown = '{{select Name, Days from "Seeds"}}\n\n{{select Name from Seeds where Days > 9}}\n\n`{{select 2}}`'
    page, _ = await create(markdown=markdown)
    table, bullet, code = tree(emulator, page)
    assert [row.words for row in table.children] == ["Name | Days", "Dill | 9", f"{tricky} | 10"]
    assert (bullet.type, bullet.words, code.words) == ("bulleted_list_item", tricky, "{{select 2}}")


async def test_a_row_takes_values_front_matter_and_a_template(notion, emulator):
    schema = {"Task": "title", "Size": "number", "Kind": {"select": ["Bug", "Idea"]}, "Due": "date"}
    source = emulator.add_database(None, "Work", schema).data_source_id
    today = mention("template_mention", type="template_mention_date", template_mention_date="today")
    emulator.add_template(
        source, "Report", [block("paragraph", [text("On "), today])], properties={"Kind": "Bug", "Size": 1}
    )
    params = {"parent": "Work", "template": "report", "values": {"size": 3, "Task": "Crash"}}
    made = await notion.run("createPage", params | {"markdown": "---\ndue: 2027-04-01\nby: Ada\n---\nSteps"})
    [row] = emulator.rows(source)
    values = row["properties"]
    assert (title_of(row), values["Size"]["number"], values["Kind"]["select"]["name"]) == ("Crash", 3, "Bug")
    assert values["Due"]["date"]["start"] == "2027-04-01"
    assert words(emulator, made.data["id"]) == ["On 2027-03-01", "by: Ada", "Steps"]


async def test_values_need_a_database(create):
    with pytest.raises(InvalidInput, match="only a database's rows"):
        await create(values={"Status": "Done"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_file_with_its_images(create, connect, emulator, tmp_path, encoding):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a b.png").write_bytes(b"pixels")
    (tmp_path / "notes/plan.md").write_bytes("Café\r\n\r\n![](a%20b.png)\r\n\r\n![x](gone.png)".encode(encoding))
    page, receipt = await create(connect(files=tmp_path), title=None, file="notes/plan.md")
    assert (emulator.id_of("plan"), words(emulator, page)) == (page, ["Café", "", "x (gone.png)"])
    assert emulator.file_content(tree(emulator, page)[1].file_url) == b"pixels"
    assert "no such file" in receipt


async def test_a_path_with_backslashes_gives_the_same_title_and_images(create, connect, emulator, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.png").write_bytes(b"pixels")
    (tmp_path / "notes\\plan.md").write_text("![](a.png)")  # inside the folder on Windows, an odd name elsewhere
    page, _ = await create(connect(files=tmp_path), title=None, file="notes\\plan.md")
    assert emulator.id_of("plan") == page
    assert emulator.file_content(tree(emulator, page)[0].file_url) == b"pixels"


async def test_files_stay_inside_their_folder(create, connect, emulator, tmp_path):
    (tmp_path / "secret.md").write_text("secret")
    (allowed := tmp_path / "allowed").mkdir()
    (allowed / "link.md").symlink_to(tmp_path / "secret.md")
    with pytest.raises(NotAllowed, match="--files DIR"):
        await create(file="link.md")
    for params in ({"file": "../secret.md"}, {"file": "link.md"}, {"file": str(tmp_path / "secret.md")},
                   {"markdown": "![](../secret.md)"}, {"icon": "../x.png"}):  # fmt: skip
        with pytest.raises(NotAllowed, match="outside"):
            await create(connect(files=allowed), **params)
    assert writes(emulator) == []


async def test_html(create, emulator):
    page, _ = await create(html="<h2>Plan</h2><ul><li>a <b>b</b></li></ul>")
    assert body(emulator, page) == "## Plan\n\n- a **b**"


async def test_long_markdown_is_written_whole_and_counted_at_every_depth(notion, emulator):
    markdown = "\n".join(f"- item {number}\n  - {'word ' * 300}end" for number in range(70))
    result = await notion.run("createPage", {"parent": add_page(emulator, "Top"), "title": "T", "markdown": markdown})
    assert body(emulator, result.data["id"]) == markdown
    assert ": 140 blocks." in result.text


@pytest.mark.parametrize(
    ("icon", "kept"), [("👩🏽‍🌾", True), ("🇳🇴", True), ("💡💡", False), ("→", False), ("語", False)]
)
async def test_a_callouts_icon_is_one_emoji_or_is_named(create, emulator, icon, kept):
    page, receipt = await create(markdown=f'<callout icon="{icon}">Note</callout>')
    assert (tree(emulator, page)[0].props.get("icon", {}).get("emoji") == icon, icon in receipt) == (kept, not kept)


@pytest.mark.parametrize(
    ("markdown", "named"),
    [
        ('<date start="2027-07-07-03-04"/>', "2027-07-07-03-04"),
        ('<date start="2027-07-07T09:00" time-zone="Mars/Base"/>', "Mars/Base"),
        ('<callout icon="/icons/a.svg">Note</callout>', "/icons/a.svg"),
    ],
)
async def test_what_notion_would_refuse_is_named_and_the_rest_is_written(create, emulator, markdown, named):
    page, receipt = await create(markdown=markdown)
    assert (named in receipt, len(words(emulator, page))) == (True, 1)


async def test_an_error_does_not_quote_a_huge_title_whole(notion, emulator):
    emulator.add_database(None, "word " * 20_000, {"Name": "title"})
    with pytest.raises(InvalidInput, match="Nearest") as error:
        await notion.run("getDatabase", {"database": "Tasks"})
    assert len(str(error.value)) < 400
