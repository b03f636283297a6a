import pytest

from notion_tasks_mcp.local.state_file import STATE_NAME
from tests.pages import body, ids, text, writes


class Synced:
    """The folder `docs` and the page "Handbook"."""

    def __init__(self, emulator, notion, folder):
        self.emulator, self.notion, self.folder = emulator, notion, folder
        self.top = emulator.add_page(None, "Handbook")

    async def sync(self, **options):
        self.emulator.log.clear()
        return await self.notion.run("sync", {"path": "docs", "page": self.top} | options)

    async def start(self, files):
        self.write(files)
        return await self.sync()

    async def require_idle(self, **options):
        before = self.bytes()
        result = await self.sync(**options)
        assert (writes(self.emulator), self.bytes(), result.change) == ([], before, None)
        return result

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def move(self, old, new):
        (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / old).rename(self.folder / new)

    def bytes(self):
        found = (path for path in self.folder.rglob("*") if path.is_file())
        return {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in found}

    def files(self):
        return {name: content.decode() for name, content in self.bytes().items() if name != STATE_NAME}

    def body(self, title):
        return body(self.emulator, self.emulator.id_of(title))

    def outline(self, page=None):
        subpages = [block for block in self.emulator.tree(page or self.top) if block["type"] == "child_page"]
        return {block["child_page"]["title"]: self.outline(block["id"]) for block in subpages}

    def block(self, title, index):
        return ids(self.emulator, self.emulator.id_of(title))[index]

    def retype(self, title, index, *runs):
        block = self.emulator.tree(self.emulator.id_of(title))[index]
        content = {"rich_text": [text(run) if isinstance(run, str) else run for run in runs]}
        self.emulator.request("PATCH", f"blocks/{block['id']}", {block["type"]: content})

    def retitle(self, title, new):
        properties = {"title": {"title": [text(new)]}}
        self.emulator.request("PATCH", f"pages/{self.emulator.id_of(title)}", {"properties": properties})

    def move_page(self, title, parent):
        parent = {"page_id": self.emulator.id_of(parent)}
        self.emulator.request("POST", f"pages/{self.emulator.id_of(title)}/move", {"parent": parent})

    def trash(self, title):
        self.emulator.request("PATCH", f"pages/{self.emulator.id_of(title)}", {"in_trash": True})


@pytest.fixture
def docs(connect, emulator, tmp_path):
    (tmp_path / "files/docs").mkdir(parents=True)
    return Synced(emulator, connect(files=tmp_path / "files"), tmp_path / "files/docs")
