"""Escapes for what is syntax only in a file. A read needs none: the `markdown` argument takes it as text."""

import re
from collections.abc import Iterator

from notion_tasks_mcp.markdown.files import patterns

_PAIRED = re.compile(r"={2,}+|\^{2,}+")
_ALWAYS = re.compile(
    rf"\[\[++|%%++|\{{(?=/\*)|<(?=/?[A-Za-z])|\+(?=\+[a-z0-9+-]+\+\+)|:(?={patterns.SHORTCODE_NAME}:)"
    rf"|\^(?=[A-Za-z0-9-]++\Z)|(?={patterns.ATTRIBUTE_LIST})\{{"
    rf"|(?={patterns.SCRIPT})."
    rf"|\A(?:\\(?=begin)|(?={patterns.CONTENTS}|{patterns.FOOTNOTE_START})\[|(?={patterns.DESCRIPTION_START}):)"
)
_STATEMENT = re.compile(rf"{patterns.MODULE_IMPORT}|{patterns.MODULE_EXPORT}")


def file_syntax(line: str) -> Iterator[int]:
    """The positions at which a file's text would be read as a wikilink, a highlight, a comment and so on."""
    paired = list(_PAIRED.finditer(line))
    for found in (*_ALWAYS.finditer(line), *(paired if len(paired) > 1 else ())):
        yield from range(*found.span())


def without_statement(line: str) -> str:
    """A line that reads as JavaScript gets its first letter as a character reference."""
    return f"&#{ord(line[0])};{line[1:]}" if _STATEMENT.match(line) else line
