import pytest

from notion_tasks_mcp.markdown import markdown_table, split_table_row, table_row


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
