import pytest

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown import decode_text, markdown_table, split_table_row, table_row

TEXT = "# Café – “menu”\n\nsoup\n"


def test_a_table_escapes_only_what_would_break_it():
    rows = [["two\nlines", "salt | pepper"], ["*a* C:\\b", ""], ["<br>", "c\\"]]
    assert markdown_table(["A", "B"], rows).split("\n") == [
        "|A|B|",
        "|-|-|",
        "|two<br>lines|salt \\| pepper|",
        "|*a* C:\\b||",
        "|\\<br>|c\\ |",
    ]
    assert [split_table_row(table_row(row)) for row in rows] == rows


@pytest.mark.parametrize("line", ["| a | | b |", "a||b", "  |a||b\r\n"])
def test_padding_and_outer_pipes_are_optional(line):
    assert split_table_row(line) == ["a", "", "b"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_files_as_editors_save_them(encoding, newline):
    assert decode_text(TEXT.replace("\n", newline).encode(encoding)) == TEXT


def test_unmarked_utf16_that_is_mostly_not_latin():
    text = "春に種をまく。水をやる。\n一週間待つ。\n芽が出る。\n"
    assert decode_text(text.encode("utf-16-le")) == text


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n", b"%PDF-1.7", bytes(range(256)), bytes(64), b"\xff\xfea"])
def test_binary_data_is_refused(data):
    with pytest.raises(InvalidInput, match="binary"):
        decode_text(data)
