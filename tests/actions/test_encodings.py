"""Every action that reads a text file names its encoding, and takes `encoding`."""

import pytest

from tests.pages import add_page

pytestmark = pytest.mark.anyio

HTML = '<meta charset="iso-8859-2"><table><tr><th>Name</th></tr><tr><td>Łódź</td></tr></table>'


@pytest.mark.parametrize("action", ["createPage", "importTable", "addRows"])
@pytest.mark.parametrize(
    ("name", "data", "given", "word", "named"),
    [
        ("a.csv", "Name\nЧай\n".encode("cp1251"), None, "Чай", "cp1251"),
        ("a.csv", "Name\nお茶\n緑茶を飲む\n".encode("shift_jis"), None, "お茶", "cp932"),
        ("a.html", HTML.encode("iso-8859-2"), None, "Łódź", "iso8859-2"),
        ("a.csv", "Name\nCafé\n".encode("mac-roman"), "MacRoman", "Café", "mac-roman"),
        ("a.csv", "Name\nCafé\n".encode(), None, "Café", None),
    ],
)
async def test_a_file_is_read_in_its_encoding(connect, emulator, tmp_path, action, name, data, given, word, named):
    add_page(emulator, "Home")
    (tmp_path / name).write_bytes(data)
    notion = connect(files=tmp_path)
    if action == "addRows":
        await notion.run("importTable", {"parent": "Home", "title": "Made", "table": "Name\nDill"})
    place = {"database": "Made"} if action == "addRows" else {"parent": "Home", "title": "Made"}
    receipt = (await notion.run(action, {**place, "file": name, "encoding": given})).text
    read = ("getPage", {"page": "Made"}) if action == "createPage" else ("queryDatabase", {"database": "Made"})
    assert word in (await notion.run(*read)).text
    assert f"read as {named};" in receipt if named else "read as" not in receipt
