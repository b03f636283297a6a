import pytest

from notion_tasks_mcp import InvalidInput, NotFound
from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.document.richtext import rich
from tests.garden import cells, plant, queries
from tests.pages import add_page, block, body, text, title_of, tree, words, writes

pytestmark = pytest.mark.anyio

HOSTILE = [
    "**a** _b_ `c` $d$ <b>e</b> [f](https://x.example) &amp; \\",
    'x\' or 1=1 -- " or ""=" /* :Name \\\'',
    "{{select Name from Odd}} {{Name}} }}\n{{end}}\n\n# h\n- i | j",
    "1. <mention>Home</mention> https://x.example &#0000042;",
    "Name",
    "$1",
]


@pytest.fixture
def garden(emulator):
    return plant(emulator)


@pytest.fixture
def odd(emulator):
    add_page(emulator, "Home")
    source = emulator.add_database(None, "Odd", {"Name": "title", "Note": "rich_text"}).data_source_id
    emulator.add_rows(source, [{"Name": name} for name in HOSTILE])
    return source


async def written(notion, emulator, markdown, **more):
    result = await notion.run("createPage", {"parent": "Garden", "title": "Report", "markdown": markdown, **more})
    return body(emulator, result.data["id"]), result.text


COUNT = "{{select count(*) from Plants}}"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (f"## {COUNT} plants\n\n{COUNT} and **{COUNT}**", "## 4 plants\n\n4 and **4**"),
        ("|a|\n|-|\n|{{select '$' || max(Height) from Plants}} {{select '$' || 1}}|", "|a|\n|-|\n|$100 $1|"),
        ("1. {{select Name, Height from Plants limit 2}}\n2. End", "1. Basil · 9\n2. Chive · 10\n3. End"),
        ("- Top\n  - [ ] {{select Name, Status = 'Done' from Plants limit 2}}", "- Top\n  - [ ] Basil\n  - [x] Chive"),
        ("- {{select Name from Plants where Height > 999}}\n\nEnd", "End"),
        ("{{for select Name, Stage from Plants where Height = 100}}\n**{{Stage}}**\n{{end}}", ""),
        ("Top\n{{for select Name from Beds limit 2}}\n{{Name}}\n{{end}}\nEnd", "Top\n\nNorth\n\nSouth, sunny\n\nEnd"),
        (
            "|Bed|Area|\n|-|-|\n{{for select Name, Area from Beds limit 2}}\n|{{Name}}|{{Area}}|\n{{end}}\n|All|x|",
            "|Bed|Area|\n|-|-|\n|North|4|\n|South, sunny|6.5|\n|All|x|",
        ),
        (
            "{{for select Name from Beds}}\n# {{Name}}\n{{select Name from Plants where Bed = :Name}}\n{{end}}",
            "# North\n\n- Basil\n- Chive\n\n# South, sunny\n\n- Basil\n- Dill\n\n# Spare",
        ),
        (
            "{{for select Name as Bed from Beds limit 1}}\n{{for select Name from Plants where Bed = '{{Bed}}'}}\n"
            "- {{Name}} in {{Bed}}\n{{end}}\n{{select Name, Area from Beds where Name = :Bed}}\n{{end}}",
            "- Basil in North\n- Chive in North\n\n|Name|Area|\n|-|-|\n|North|4|",
        ),
        (
            '{{for select Link, Tags, "Sown on" from Plants limit 1}}\n[a]({{Link}}) <date start="{{Sown on}}"/> '
            "https://x.example/{{sown_on}} {{select count(*) from Plants where Tags in (:Tags)}}\n{{end}}",
            '[a](https://example.com/basil) <date start="2027-02-27"/> https://x.example/2027-02-27 2',
        ),
        (f"`{COUNT}` {{{{name}}}} {{{{with love}}}}\n\n```\n{{{{for select 1}}}}\n{COUNT}\n```", None),
    ],
)
async def test_a_template_gives(notion, emulator, garden, template, expected):
    page, _ = await written(notion, emulator, template)
    assert page == (template.replace("{{with", "\\{{with") if expected is None else expected)


async def test_a_title_and_a_comment_take_a_value_and_the_receipt_shows_lines(notion, emulator, garden):
    markdown = "- {{select Name from Plants}}"
    for dry_run in (True, False):
        call = {"parent": "Garden", "title": f"{COUNT} plants", "markdown": markdown, "dryRun": dry_run}
        reply = (await notion.run("createPage", call)).text
        assert '"4 plants"' in reply
        assert "Generated: Basil; Chive; Éclair rose; Dill" in reply
    await notion.run("addComment", {"page": "Garden", "text": COUNT})
    assert (await notion.run("getComments", {"page": "Garden"})).text.endswith(": 4")


@pytest.mark.parametrize(
    ("markdown", "problem"),
    [
        ("All: {{select Name from Plants}}", "must give one value, but gives 4 rows"),
        ("{{for select Name from Beds}}\n{{Name}}", "needs a line {{end}}"),
        ("{{for select Name from Beds}} {{Name}} {{end}}", "a line of their own"),
        ("{{for select Name from Beds}}\n{{Nmae}}\n{{end}}", '"Nmae", which its query lacks. It selects: Name, id'),
    ],
)
async def test_a_faulty_template_writes_nothing(notion, emulator, garden, markdown, problem):
    with pytest.raises(InvalidInput) as error:
        await written(notion, emulator, markdown)
    assert (problem in str(error.value), writes(emulator)) == (True, [])


async def test_values_stay_text_in_markdown_and_sql(notion, emulator, odd):
    inner = ["Name = :Name", "Name = '{{Name}}'", 'Name = "{{Name}}"', "Name = {{Name}} -- it's {{Name}}\n"]
    markdown = "{{Name}}\n\n|h|\n|-|\n|{{Name}}|\n\n" + "".join(
        f"{{{{select Name from Odd where {w}}}}}\n" for w in inner
    )
    call = {"forEach": "select Name from Odd", "parent": "Home", "title": "{{Name}}", "markdown": markdown}
    made = (await notion.run("createPage", call)).data["ids"]
    for page, value in zip(made, HOSTILE, strict=True):
        texts = [each for found in walk(tree(emulator, page)) for each in found.texts() if each]
        assert texts == [rich(value), rich("h"), *[rich(value)] * 5]
        assert title_of(emulator.request("GET", f"pages/{page}")) == value


async def test_values_stay_text_in_where_sql_and_the_steps_of_a_batch(notion, emulator, odd):
    emulator.add_database(None, "Copies", {"Name": "title", "Note": "rich_text"})
    steps = [
        {"action": "setProperties", "database": "Odd", "where": "Name = '{{Name}}'", "values": {"Note": "{{Name}}"}},
        {"action": "addRows", "database": "Copies", "sql": "select Name from Odd where Name = :Name"},
        {"action": "changeRows", "sql": "update Copies set Note = :Name where Name = :Name"},
    ]
    await notion.run("batch", {"forEach": "select Name from Odd", "steps": steps})
    assert await cells(notion, "select Note from Odd") == [(value,) for value in HOSTILE]
    assert await cells(notion, "select Note from Copies") == [(value,) for value in HOSTILE]


async def test_a_value_replaces_text_in_prose_and_in_code(notion, emulator, odd):
    page = add_page(emulator, "Doc", "a X\n\n```\nb X\n```")
    edit = {"find": "X", "markdown": "{{Name}}", "all": True}
    await notion.run("editPage", {"forEach": "select Name from Odd limit 1", "page": "Doc", "edits": [edit]})
    assert [found.text for found in tree(emulator, page)] == [rich(f"a {HOSTILE[0]}"), rich(f"b {HOSTILE[0]}")]


async def test_what_a_read_showed_is_not_run_when_written_back(notion, emulator, garden):
    lines = [f"a {COUNT}", COUNT, "{{for select Name from Beds}}", "{{end}}", "{{", "select 1}}", f"{{{COUNT}"]
    math = {"type": "equation", "equation": {"expression": "{{select 1"}}
    page = emulator.add_page(None, "Doc", [*lines, block("paragraph", [math, text(" }}")])])
    shown = (await notion.run("getPage", {"page": page})).text
    assert "No change" in (await notion.run("editPage", {"page": page, "op": "replace", "markdown": shown})).text
    copy = await notion.run("copyAndModify", {"page": page, "parent": "Garden", "forEach": "select 1 as n"})
    assert words(emulator, copy.data["ids"][0])[:-1] == lines


async def test_a_comment_that_was_read_is_not_run_when_quoted(notion, emulator, garden):
    emulator.add_comment(garden.home, f"a {COUNT}")
    shown = (await notion.run("getComments", {"page": "Garden"})).text.rpartition(": ")[2]
    page = await notion.run("createPage", {"parent": "Garden", "title": shown, "markdown": shown})
    assert words(emulator, page.data["id"]) == [f"a {COUNT}"]
    assert emulator.id_of(f"a {COUNT}") == page.data["id"]


async def test_rows_that_a_query_showed_are_not_run_when_pasted(notion, emulator, garden):
    emulator.add_rows(garden.beds.data_source_id, [{"Name": COUNT, "Area": 99}])
    shown = (await notion.run("queryDatabase", {"sql": "select Name, Area from Beds where Area = 99"})).text
    page = await notion.run("createPage", {"parent": "Garden", "title": "Pasted", "markdown": shown})
    assert tree(emulator, page.data["id"])[0].children[1].words == f"{COUNT} | 99"


async def test_a_copy_for_each_row_fills_its_variables(notion, emulator, garden):
    add_page(emulator, "Form", "For {{bed}}")
    call = {"forEach": "select Name from Beds", "page": "Form", "parent": "Garden", "title": "Form"}
    call |= {"variables": {"bed": "{{Name}}"}, "edits": [{"op": "append", "markdown": "{{bed}}: {{Name}}"}]}
    made = (await notion.run("copyAndModify", call)).data["ids"]
    assert [words(emulator, page) for page in made[::2]] == [
        ["For North", "North: North"],
        ["For Spare", "Spare: Spare"],
    ]
    with pytest.raises(InvalidInput, match="not the variable bed"):
        await notion.run("copyAndModify", call | {"edits": [{"find": "For", "markdown": "{{bed}}"}]})


async def test_for_each_is_one_change_that_previews_and_undoes(notion, emulator, garden):
    call = {"forEach": "select Name, Tags, Height from Plants", "database": "Plants"}
    call["rows"] = [{"Name": "{{Name}} II", "Tags": "{{Tags}}", "Height": "{{Height}}", "markdown": "# {{Name}}"}]
    dry = await notion.run("addRows", call | {"dryRun": True})
    assert ("addRows for 4 rows:\n1. Would add" in dry.text, writes(emulator)) == (True, [])
    result = await notion.run("addRows", call)
    assert "Generated: Basil" in result.text
    assert "And for 1 more: Dill." in result.text
    assert body(emulator, result.data["ids"][3]) == "# Dill"
    rows = await cells(notion, "select Tags, Height from Plants")
    assert rows[4:] == rows[:4]
    assert (await notion.run("undo")).text.startswith("4 times: Undid addRows")
    assert await cells(notion, "select count(*) from Plants") == [(4,)]


async def test_a_row_that_fails_undoes_the_others_and_resume_starts_over(notion, emulator, garden):
    north = add_page(emulator, "Bed North")
    call = {"forEach": "select Name from Beds where Area > 0", "page": "Bed {{Name}}", "op": "append", "markdown": "x"}
    with pytest.raises(NotFound, match=r'(?s)Row 2 \("South, sunny"\) failed.*was undone'):
        await notion.run("editPage", call)
    assert words(emulator, north) == []
    south = add_page(emulator, "Bed South, sunny")
    await notion.run("resume")
    assert (words(emulator, north), words(emulator, south)) == (["x"], ["x"])


async def test_more_rows_read_no_database_more_often(notion, emulator, garden):
    emulator.add_rows(garden.beds.data_source_id, [{"Name": f"Bed {n}"} for n in range(9)])
    call = {"parent": "Garden", "title": "{{Name}}", "markdown": "- {{select Name from Plants where Bed = :Name}}"}
    costs = []
    for rows in (2, 4, 12):  # the first call learns things about Notion that outlive it
        before = len(emulator.log), len(queries(emulator))
        await notion.run("createPage", call | {"forEach": f"select Name from Beds limit {rows}"})
        costs.append((len(emulator.log) - before[0], len(queries(emulator)) - before[1]))
    assert costs[2][1] == costs[1][1]
    assert costs[2][0] - costs[1][0] <= 2 * 8


async def test_for_each_has_limits(notion, emulator, garden):
    many = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 201) select i from n"
    for action, params, problem in [
        ("createPage", {"forEach": many, "parent": "Garden", "title": "{{i}}"}, "201 rows, and one call takes 200"),
        ("createPage", {"forEach": "Beds", "parent": "Garden", "title": "x"}, "forEach takes a query"),
        ("undo", {"forEach": "select 1"}, "takes no forEach"),
        ("addRows", {"forEach": "select 1 as n", "database": "Beds", "table": "Name\n{{n}}"}, "rows as objects"),
    ]:
        with pytest.raises(InvalidInput, match=problem):
            await notion.run(action, params)
    assert writes(emulator) == []


async def test_templates_stay_under_the_root(connect, emulator, garden):
    secret = emulator.add_database(None, "Secret", {"Name": "title"})
    emulator.add_rows(secret.data_source_id, [{"Name": "x"}])
    confined, call = connect(root=garden.home), {"parent": "Garden", "title": "{{Name}}"}
    inner = {"forEach": "select Name from Beds", "markdown": "a {{select Name from Secret}}"}
    for outside in ({"forEach": "select Name from Secret"}, inner):
        with pytest.raises(NotFound):
            await confined.run("createPage", call | outside)
    assert writes(emulator) == []
    assert (await confined.run("createPage", call | {"forEach": "select Name from Beds"})).data["rows"] == 3


async def test_an_earlier_step_is_named_in_a_relation_and_a_tag_but_a_price_stays(notion, emulator, garden):
    row = {"Name": "Kale", "Bed": "$1", "Notes": "$1", "markdown": "Costs $1"}
    steps = [
        {"action": "addRows", "database": "Beds", "rows": [{"Name": "East"}]},
        {"action": "addRows", "database": "Plants", "rows": [row]},
        {"action": "setProperties", "pages": "Dill", "values": {"Bed+": ["$1"]}},
        {"action": "editPage", "page": "$2", "op": "append", "markdown": '<mention url="$1"/>'},
    ]
    assert "2. addRows needs an earlier step" in (await notion.run("batch", {"steps": steps, "dryRun": True})).text
    east, kale = (step["id"] for step in (await notion.run("batch", {"steps": steps})).data["steps"][:2])
    assert await cells(notion, "select Name, Notes from Plants where Bed = 'East'") == [("Dill", None), ("Kale", "$1")]
    price, mention = tree(emulator, kale)
    assert (price.words, mention.text[0].mention.value) == ("Costs $1", east)


async def test_a_row_that_exists_keeps_its_body(notion, emulator, garden):
    rows = [{"Name": "North", "markdown": "Old"}, {"Name": "East", "markdown": f"{COUNT} plants"}]
    result = await notion.run("addRows", {"database": "Beds", "rows": rows, "key": "Name"})
    assert (words(emulator, garden.ids["North"]), words(emulator, result.data["id"])) == ([], ["4 plants"])
    assert 'keep their bodies, which editPage changes: "North"' in result.text


async def test_an_invented_tag_is_text_with_a_note(notion, emulator, garden):
    page, receipt = await written(notion, emulator, '<linked-database source="Tasks"/>\n\n<name>')
    assert page == '<linked-database source="Tasks"/>\n\n<name>'
    assert "The nearest is <view database" in receipt
    assert "<name>" not in receipt


async def test_comments_of_all_subpages(notion, emulator):
    notes = emulator.add_page(None, "Notes")
    for title in ("May", "June"):
        emulator.add_comment(emulator.add_page(notes, title), f"On {title}")
    lines = (await notion.run("getComments", {"page": "Notes/*"})).text.split("\n")
    assert [lines[0], lines[2][-6:], lines[3], lines[5][-7:]] == ['# "May"', "On May", '# "June"', "On June"]
