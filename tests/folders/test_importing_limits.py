"""Zips, and what an import refuses before it writes."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from notion_tasks_mcp import NotAllowed
from tests.databases import refusal
from tests.folders.looking import links_in, titles_under
from tests.pages import words

pytestmark = pytest.mark.anyio

PAGES = {"a.md": "[b](Bäume/b.md) ![](x.png)", "Bäume/b.md": "b", "x.png": "png"}


def zipped(contents):
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "contents",
    [
        PAGES,
        {f"notes/{name}": content for name, content in PAGES.items()} | {"__MACOSX/notes/._a.md": "\0"},
        {name.replace("/", "\\"): content for name, content in PAGES.items()},
        {f"Part-{number}.zip": zipped(dict([entry])) for number, entry in enumerate(PAGES.items())},
    ],
    ids=["plain", "macOS", "Windows", "in parts"],
)
async def test_a_zip_is_read_as_its_folder(imported, emulator, home, contents):
    result = await imported({"notes.zip": zipped(contents)}, path="in/notes.zip")
    assert titles_under(emulator, home) == ["notes", ["a", "Bäume", ["b"]]]
    assert (links_in(emulator, emulator.id_of("a")), result.data["files"]) == (["b"], 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *((zipped({"a.md": "a", name: "x"}), "leaves its folder") for name in ("../x", "/x", "a\\..\\..\\x", "C:/x")),
        (zipped({"part.zip": zipped({"../x.md": "x"})}), "leaves its folder"),
        (zipped({"a/" * 41 + "a.md": "a"}), "over 40 deep"),
        (zipped({"a.png": "png"}), "holds nothing to import"),
        (zipped(PAGES)[:-30], "not a zip"),
    ],
    ids=range(8),
)
async def test_a_bad_zip_is_refused(notion, emulator, home, save, content, message):
    save({"a.zip": content})
    assert message in await refusal(notion, emulator, "importPages", {"path": "in/a.zip", "parent": home})


@pytest.mark.parametrize(
    ("limit", "path", "message"),
    [
        ("local.file_tree.MAX_FILES", "in", "over 1 files"),
        ("local.file_tree.MAX_FILES", "in/a.zip", "over 1 files"),
        ("local.file_tree.MAX_UNPACKED_BYTES", "in/a.zip", "unpacks to over"),
        ("folders.importing.tree_reader.MAX_FILES", "in", "over 1 documents"),
        ("folders.importing.tree_reader.MAX_TEXT_BYTES", "in", "MiB of documents"),
        ("folders.importing.tree_reader.MAX_BLOCKS", "in", "over 1 blocks"),
    ],
)
async def test_past_a_limit_nothing_is_written(notion, emulator, home, save, monkeypatch, limit, path, message):
    monkeypatch.setattr(f"notion_tasks_mcp.{limit}", 1)
    save(PAGES | {"a.zip": zipped(PAGES)})
    assert message in await refusal(notion, emulator, "importPages", {"path": path, "parent": home})


async def test_only_what_is_under_files_is_read(imported, connect, emulator, files, home):
    (files.parent / "secret.md").write_text("secret")
    (files / "in").mkdir()
    (files / "in" / "link.md").symlink_to(files.parent / "secret.md")
    (files / "in" / "loop").symlink_to(files / "in")
    result = await imported({"index.md": "a"})
    assert words(emulator, result.data["id"]) == ["a"]
    assert "Not followed, since they lead outside --files or cannot be opened: link.md" in result.text
    for path in ("..", str(files.parent), "in/link.md"):
        with pytest.raises(NotAllowed, match="outside"):
            await imported({}, path=path)
    with pytest.raises(NotAllowed, match="--files"):
        await connect().run("importPages", {"path": "in", "parent": home})


async def test_a_folder_given_as_a_file_names_the_action(notion, emulator, home, save):
    assert "importPages" in await refusal(notion, emulator, "createPage", {"parent": home, "file": save(PAGES)})
