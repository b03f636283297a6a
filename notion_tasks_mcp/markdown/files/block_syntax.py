"""The block syntax that files have beyond the dialect's own."""

import re
from itertools import islice, pairwise

from notion_tasks_mcp.markdown.block_syntax import BlockSyntax, BlockToken
from notion_tasks_mcp.markdown.containers import indented_body
from notion_tasks_mcp.markdown.files.foreign_tags import DRAWING, FRAME, file_attributes
from notion_tasks_mcp.markdown.files.patterns import (
    CONTENTS,
    DESCRIPTION_START,
    FOOTNOTE_START,
    MODULE_EXPORT,
    MODULE_IMPORT,
)
from notion_tasks_mcp.markdown.files.tex import is_tex
from notion_tasks_mcp.markdown.source import TextState

_RULES = {
    "module_import": rf"^{MODULE_IMPORT}",
    "module_export": rf"^{MODULE_EXPORT}",
    "contents": rf"^ {{0,3}}{CONTENTS}",
    "display_tex": r"^ {0,3}\\\[(?P<tex>(?:[^\\\n]|\\[^\[\]]|\n(?![ \t]*+\n))++)\\\][ \t]*+$",
    "spaced_equation": r"^ {0,3}\$\$[ \t]*+\n(?=(?:[^$\n]*+\n)*?[ \t]*+\n)(?P<spaced_tex>[^$`]++)\$\$[ \t]*+$",
    "environment": r"^ {0,3}\\begin\{(?P<environment_name>[A-Za-z]++\*?)\}",
    "hidden": r"^ {0,3}(?P<hidden_start>%%|\{/\*)",
    "footnote": rf"^ {{0,3}}{FOOTNOTE_START}",
    "description": rf"^ {{0,3}}{DESCRIPTION_START}",
}
_TERMS = ("text", "description", "comment")  # a site may turn a comment into text
_DOLLARS = re.compile(r"(?<![`\\])\$\$(?!`)")
_REST_OF_EQUATION = re.compile(r"(?:[^$`\n]|\n(?![ \t]*+\n))*+\$\$")
_LONGEST_PARAGRAPH_WITH_EQUATION = 5000
_MAX_ENDS_TRIED = 50
_END_OF_STATEMENT = re.compile(r"\n[ \t]*+\n(?![ \t})\]])|\Z")
_INTERRUPTION = re.compile(rf" {{0,3}}(?:{DESCRIPTION_START}|\\\[[ \t]*+$)")
# Docusaurus hides JSX from other tools in such a fence, and its tags may close in a later one.
_MDX_FENCE = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)(.*+)$", re.MULTILINE)


def without_mdx_fences(text: str) -> str:
    """The text with the fence lines of each `mdx-code-block` made blank."""
    if "mdx-code-block" not in text:
        return text
    opener = ""
    is_mdx = False

    def blanked(fence: re.Match[str]) -> str:
        nonlocal opener, is_mdx
        if not opener:
            opener, is_mdx = fence[1], fence[2].strip() == "mdx-code-block"
        elif fence[1].startswith(opener) and not fence[2].strip():
            opener = ""
        else:
            return fence[0]
        return "" if is_mdx else fence[0]

    return _MDX_FENCE.sub(blanked, text)


class FileSyntax(BlockSyntax):
    def __init__(self, *, runs_queries: bool) -> None:
        super().__init__()
        if not runs_queries:
            self.rules.remove("query")
        self._runs_queries = runs_queries
        for name, pattern in _RULES.items():
            self.register(name, pattern, getattr(FileSyntax, f"_{name}"), before="definition")

    def _query_first(self, source: TextState) -> int | None:
        return super()._query_first(source) if self._runs_queries else None

    def _module_import(self, found: re.Match[str], source: TextState) -> int:
        source.append_token({"type": "module_import", "raw": found[0]})
        return found.end()

    def _module_export(self, found: re.Match[str], source: TextState) -> int:
        end = _end_of_statement(source.src, found.start())
        source.append_token({"type": "module_export", "raw": source.src[found.start() : end].rstrip()})
        return end

    def _contents(self, found: re.Match[str], source: TextState) -> int:
        source.append_token({"type": "tag", "name": "table-of-contents", "attributes": {}, "children": []})
        return found.end()

    def _display_tex(self, found: re.Match[str], source: TextState) -> int | None:
        expression = found["tex"]
        has_own_lines = expression.lstrip(" ").startswith("\n")
        if not (has_own_lines or (is_tex(expression) and len(expression.strip()) > 1)):
            return None
        source.append_token({"type": "equation", "raw": expression.strip()})
        return found.end()

    def _spaced_equation(self, found: re.Match[str], source: TextState) -> int | None:
        """Obsidian lets one hold blank lines."""
        if not is_tex(found["spaced_tex"]):
            return None
        source.append_token({"type": "equation", "raw": found["spaced_tex"].strip()})
        return found.end()

    def _environment(self, found: re.Match[str], source: TextState) -> int | None:
        end = _end_of(f"\\end{{{found['environment_name']}}}", source, found.end())
        if end:
            source.append_token({"type": "equation", "raw": source.src[found.start() : end].strip()})
        return end

    def _hidden(self, found: re.Match[str], source: TextState) -> int | None:
        """A comment of Obsidian's or of MDX, which may hold blank lines."""
        closer = "%%" if found["hidden_start"] == "%%" else "*/}"
        end = _end_of(closer, source, found.end())
        if end:
            source.append_token({"type": "hidden", "raw": source.src[found.end() : end - len(closer)].strip()})
        return end

    def _description(self, found: re.Match[str], source: TextState) -> int | None:
        """What a definition list says of the term above it. mistune's `def_list` needs its own paragraphs."""
        if not source.tokens or source.tokens[-1]["type"] not in _TERMS:
            return None
        return self._hanging({"type": "description"}, found, source)

    def _footnote(self, found: re.Match[str], source: TextState) -> int:
        """Its further paragraphs are indented, and must not be taken for code."""
        return self._hanging({"type": "footnote", "label": found[0].strip()}, found, source)

    def _hanging(self, token: BlockToken, marker: re.Match[str], source: TextState) -> int:
        """Adds a token that holds the rest of a marker's line, and the indented lines below it."""
        line = source.line_at(marker.start())
        body, end = indented_body(source, marker.start(), line)
        inner = source.nested(f"{line[len(marker[0]) :].lstrip()}\n{body}", marker.start())
        source.append_token(token | {"children": self.tokens_of(inner)})
        return end

    def _ends_paragraph(self, source: TextState, position: int, line: str) -> bool:
        would_end = _INTERRUPTION.match(line) is not None or super()._ends_paragraph(source, position, line)
        return would_end and not _is_inside_equation(source, position)

    def _tag(self, found: re.Match[str], source: TextState) -> int | None:
        end = super()._tag(found, source)
        if end:
            element = source.elements[found.end()]
            source.tokens[-1] |= {
                "attributes": file_attributes(element.attributes),
                "raw": source.src[found.end() : end],
            }
        return end

    def _tag_body(self, name: str, inner: TextState, first_line: str) -> list[BlockToken]:
        return [] if name in (DRAWING, FRAME, "CodeBlock") else super()._tag_body(name, inner, first_line)


def _end_of_statement(text: str, start: int) -> int:
    """The first blank line, above text at the margin, at which no brace is open; or else the very first."""
    ends = [found.start() for found in islice(_END_OF_STATEMENT.finditer(text, start), _MAX_ENDS_TRIED)]
    open_braces = 0
    for last, end in pairwise([start, *ends]):
        open_braces += text.count("{", last, end) - text.count("}", last, end)
        if open_braces <= 0:
            return end
    return ends[0]


def _is_inside_equation(source: TextState, position: int) -> bool:
    """Whether a `$$` in the paragraph above is closed from here on, before any blank line."""
    is_near = position - source.cursor < _LONGEST_PARAGRAPH_WITH_EQUATION
    if not (is_near and len(_DOLLARS.findall(source.src, source.cursor, position)) % 2):
        return False
    return _REST_OF_EQUATION.match(source.src, position - 1, position + _LONGEST_PARAGRAPH_WITH_EQUATION) is not None


def _end_of(closer: str, source: TextState, start: int) -> int | None:
    close = source.src.find(closer, start, source.last_end_of(closer))
    return close + len(closer) if close >= 0 else None
