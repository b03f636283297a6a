"""`--root` and `--read-only`."""

import json

import pytest

from notion_tasks_mcp import InvalidInput, NotAllowed, NotFound, Toolbox
from notion_tasks_mcp.workspace import dispatcher_of
from tests.pages import add_page, block, ids, mention, text, words, writes

pytestmark = pytest.mark.anyio


class Site:
    """Everything outside the root has SECRET in its title or its text."""

    def __init__(self, emulator):
        self.top = add_page(emulator, "SECRET top", "SECRET body")
        self.page = emulator.add_page(self.top, "SECRET page", [block("synced_block", children=["SECRET synced"])])
        emulator.add_comment(self.page, "SECRET comment")
        self.table = emulator.add_database(self.top, "SECRET table", {"Name": "title", "Note": "rich_text"})
        [self.row] = emulator.add_rows(self.table.data_source_id, [{"Name": "SECRET row", "Note": "SECRET note"}])
        self.root = add_page(emulator, "Root", parent=self.top)
        mentions = [text("See "), mention("page", id=self.page), mention("database", id=self.table.id)]
        mirror = block("synced_block", synced_from={"block_id": ids(emulator, self.page)[0]})
        link = block("link_to_page", type="page_id", page_id=self.page)
        self.doc = emulator.add_page(
            self.root, "Doc", [mirror, block("heading_1", "Head"), block("paragraph", mentions), link]
        )
        emulator.request("POST", "comments", {"parent": {"page_id": self.doc}, "rich_text": mentions})
        relation = {"relation": {"data_source_id": self.table.data_source_id, "single_property": {}}}
        rollup = {
            "rollup": {"relation_property_name": "Link", "rollup_property_name": "Note", "function": "show_original"}
        }
        schema = {"Name": "title", "Note": "rich_text", "Files": "files", "Link": relation, "Roll": rollup}
        self.tasks = emulator.add_database(self.root, "Tasks", schema)
        emulator.add_rows(
            self.tasks.data_source_id, [{"Name": "Task", "Link": [self.row], "Note": {"rich_text": mentions}}]
        )
        emulator.add_linked_database(self.root, self.table.data_source_id)
        titled = emulator.add_page(self.root, "Titled")
        emulator.request("PATCH", f"pages/{titled}", {"properties": {"title": {"title": mentions}}})
        self.titled = titled
        self.outside = [
            self.top,
            self.page,
            self.row,
            self.table.id,
            self.table.data_source_id,
            *ids(emulator, self.page),
        ]


@pytest.fixture
def site(emulator):
    return Site(emulator)


@pytest.fixture
def confined(connect, site, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "a.txt").write_text("a")
    (tmp_path / "files" / "notes").mkdir()
    pointers = [
        f'<mention url="page://{site.page}">There</mention> and <mention>secret page</mention>',
        f'<link-to-page page="{site.page}"/>',
        f'<synced-block source="{site.outside[-1]}"/>',
    ]
    (tmp_path / "files" / "notes" / "Out.md").write_text("\n\n".join(pointers))
    exported = f"Name,Link\nOne,Far (https://www.notion.so/Far-{site.row.replace('-', '')})"
    (tmp_path / "files" / "notes" / "Linked.csv").write_text(exported)
    return connect(root=site.root, files=tmp_path / "files")


def calls_on(page, database):
    """Every action that can be aimed at a page or a database."""
    edit = [{"op": "append", "markdown": "x"}]
    return {
        "search": {"under": page, "query": "e", "content": True},
        "getTree": {"page": page},
        "getPage": {"page": page},
        "diffPages": {"pages": [page, "Root"]},
        "queryDatabase": {"database": database},
        "getDatabase": {"database": database},
        "getComments": {"page": page},
        "getFiles": {"page": page},
        "audit": {"under": page},
        "createPage": {"parent": "Root", "title": "Report", "markdown": f'{{{{select * from "{database}"}}}}'},
        "editPage": {"page": page, "edits": edit},
        "copyAndModify": {"page": page, "parent": "Root", "title": "Copy"},
        "mergePages": {"pages": [page], "parent": "Root", "title": "Merged"},
        "splitPage": {"page": page},
        "movePages": {"pages": [page], "parent": "Root"},
        "trashPages": {"database": database, "where": "1=1"},
        "restorePages": {"pages": [page]},
        "setProperties": {"database": database, "where": "1=1", "values": {"Note": "x"}},
        "changeRows": {"sql": f"""update Tasks set Name = (select upper(Name || Note) from "{database}")"""},
        "importTable": {"parent": page, "title": "T", "table": "a\n1"},
        "importPages": {"path": "notes", "parent": page},
        "sync": {"path": "notes", "page": page},
        "addRows": {"database": "Tasks", "sql": f'select Name from "{database}"'},
        "createDatabase": {
            "parent": "Root",
            "title": "D",
            "properties": {"R": {"type": "relation", "database": database}},
        },
        "updateDatabase": {"database": database, "properties": {"New": "number"}},
        "addComment": {"page": page, "text": "x"},
        "uploadFile": {"file": "a.txt", "page": page},
        "export": {"database": database, "path": "out.csv"},
        "batch": {"steps": [{"action": "editPage", "page": page, "edits": edit}]},
    }


ACTIONS = list(calls_on("", ""))


async def test_every_action_is_covered(confined):
    others = {action.name for action in dispatcher_of(confined).catalog.actions} - set(ACTIONS)
    assert others == {"getUsers", "getChanges", "undo", "resume"}


@pytest.mark.parametrize("action", ACTIONS)
async def test_nothing_outside_can_be_named(confined, emulator, site, action):
    with pytest.raises(NotAllowed, match="--root") as by_id:
        await confined.run(action, calls_on(site.page, site.table.id)[action])
    with pytest.raises(NotFound) as by_title:
        await confined.run(action, calls_on("secret page", "secret table")[action])
    assert "SECRET" not in f"{by_id.value}{by_title.value}"
    assert writes(emulator) == []


@pytest.mark.parametrize("action", ACTIONS)
async def test_nothing_outside_shows_or_changes_through_what_is_inside(confined, emulator, site, tmp_path, action):
    before = emulator.snapshot()
    result = await confined.run(action, calls_on(site.doc, "Tasks")[action])
    exported = "".join(path.read_text() for path in (tmp_path / "files").rglob("*.*"))
    assert "SECRET" not in json.dumps(
        [result.text, result.data, exported, [e.body for e in writes(emulator)]], default=str
    )
    assert all(emulator.snapshot()[key] == before[key] for key in site.outside)


@pytest.mark.parametrize(
    ("action", "params"),
    [
        ("search", {}),
        ("search", {"query": "secret"}),
        ("search", {"query": "see", "content": True}),
        ("getTree", {}),
        ("audit", {}),
        ("getPage", {"page": ["Root", "Task"]}),
        ("copyAndModify", {"page": "Root", "parent": "Root"}),
        ("export", {"page": "Root", "path": "out"}),
        ("export", {"format": "backup", "path": "out"}),
    ],
)
async def test_the_whole_root_shows_nothing_outside(confined, emulator, tmp_path, action, params):
    result = await confined.run(action, params)
    exported = "".join(f"{path}{path.read_text()}" for path in (tmp_path / "files").rglob("*.*") if path.is_file())
    assert "SECRET" not in json.dumps(
        [result.text, result.data, exported, [e.body for e in writes(emulator)]], default=str
    )


async def test_a_backup_is_neither_taken_of_nor_restored_to_the_outside(confined, connect, emulator, site, tmp_path):
    backup = {"format": "backup", "path": "saved"}
    for subject in ({"page": site.page}, {"database": site.table.id}):
        with pytest.raises(NotAllowed, match="--root"):
            await confined.run("export", backup | subject)
    await connect(files=tmp_path / "files").run("export", backup | {"page": site.root})
    with pytest.raises(NotAllowed, match="--root"):
        await confined.run("importPages", {"path": "saved", "parent": site.page})
    await confined.run("importPages", {"path": "saved", "parent": "Doc"})
    sent = json.dumps([entry.body for entry in writes(emulator)])
    assert "Tasks" in sent
    assert not any(outside in sent for outside in site.outside)


async def test_nothing_inside_can_be_pointed_or_moved_outside(confined, emulator, site):
    original = ids(emulator, site.page)[0]
    for action, params in [
        ("movePages", {"pages": ["Doc"], "parent": site.top}),
        ("trashPages", {"pages": ["Root"]}),
        ("setProperties", {"pages": ["Task"], "values": {"Link+": site.row}}),
        ("editPage", {"database": site.table.id, "where": "1=1", "op": "append", "markdown": "x"}),
        ("editPage", {"page": "Doc", "op": "move", "block": "Head", "toPage": site.page}),
        (
            "editPage",
            {"page": "Doc", "op": "append", "markdown": f'<mention url="https://notion.so/{site.page}">x</mention>'},
        ),
        ("editPage", {"page": "Doc", "op": "append", "markdown": f'<synced-block source="{original}"/>'}),
    ]:
        with pytest.raises((NotAllowed, NotFound)):
            await confined.run(action, params)
    with pytest.raises(InvalidInput, match="Give parent"):
        await confined.run("copyAndModify", {"page": "Root"})
    assert writes(emulator) == []


async def test_undo_stays_inside(notion, confined, emulator, site):
    wide = await notion.run("editPage", {"page": site.page, "op": "append", "markdown": "x"})
    assert (await confined.run("getChanges")).data["changes"] == []
    with pytest.raises(NotFound) as refusal:
        await confined.run("undo", {"change": wide.change})
    assert "SECRET" not in str(refusal.value)

    narrow = await confined.run("editPage", {"page": "Doc", "op": "append", "markdown": "Added"})
    emulator.request("POST", f"pages/{site.doc}/move", {"parent": {"page_id": site.top}})
    with pytest.raises(NotAllowed):
        await confined.run("undo", {"change": narrow.change})
    assert words(emulator, site.doc)[-1] == "Added"


async def test_read_only_lists_and_runs_no_write(connect, emulator, site):
    notion = connect(read_only=True, allow_api=True)
    tools = Toolbox(notion)
    assert [tool["name"] for tool in tools.definitions()] == ["notion_read", "notion_describe"]
    assert "createPage" not in notion.describe()
    for tool in ("notion_read", "notion_write"):
        for action in ("editPage", "undo", "api"):
            reply = await tools.call(tool, {"action": action})
            assert (reply.is_error, "read-only" in reply.text) == (True, True)
    assert emulator.log == []


async def test_raw_requests_cannot_be_allowed_beside_a_root(connect):
    with pytest.raises(InvalidInput, match="--allow-api"):
        connect(root="Root", allow_api=True)
