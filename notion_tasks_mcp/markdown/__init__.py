"""Markdown and HTML to and from the block tree.

The readers need mistune, markdownify and yaml, which are slow to import. The `parse_` functions below load them
on first use, and no other module in this folder defers an import.
"""

from notion_tasks_mcp.document.richtext import RichText
from notion_tasks_mcp.markdown.files.document import DocumentFile
from notion_tasks_mcp.markdown.guide import GUIDE
from notion_tasks_mcp.markdown.inline_writer import inline_markdown
from notion_tasks_mcp.markdown.parsed import Parsed
from notion_tasks_mcp.markdown.pipe_tables import markdown_table, split_table_row, table_row
from notion_tasks_mcp.markdown.writer import markdown_chunks, to_markdown

__all__ = [
    "GUIDE",
    "DocumentFile",
    "Parsed",
    "inline_markdown",
    "markdown_chunks",
    "markdown_table",
    "parse_file",
    "parse_html",
    "parse_inline",
    "parse_link_labels",
    "parse_markdown",
    "split_table_row",
    "table_row",
    "to_markdown",
]


def parse_markdown(text: str) -> Parsed:
    """The blocks of a markdown document, with its front matter and warnings about what Notion cannot hold."""
    from notion_tasks_mcp.markdown.reader import read_markdown

    return read_markdown(text)


def parse_html(text: str) -> Parsed:
    """The blocks of an HTML document or fragment. Its `<title>` is the front matter's `title`."""
    from notion_tasks_mcp.markdown.html_reader import read_html

    return read_html(text)


def parse_file(text: str, name: str = "", *, keeps_newlines: bool = False, runs_queries: bool = False) -> DocumentFile:
    """A markdown or HTML file as people write them, with its links to other files left for the caller to resolve.

    `name` tells HTML from markdown. With `keeps_newlines`, a newline in a paragraph breaks the line, as in Obsidian.
    """
    from notion_tasks_mcp.markdown.files.reader import read_file

    return read_file(text, name, keeps_newlines=keeps_newlines, runs_queries=runs_queries)


def parse_inline(text: str) -> RichText:
    """Inline markdown only, with every space and newline kept."""
    from notion_tasks_mcp.markdown.inline_reader import read_fragment

    return read_fragment(text)


def parse_link_labels(text: str) -> set[str]:
    """All that could be the label of a reference link, in the form in which labels are compared."""
    from notion_tasks_mcp.markdown.reader import labels_in

    return labels_in(text)
