"""Markup that is still in the text after reading, so that the receipt can name it."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.markdown.files.links import WIKILINK
from notion_tasks_mcp.markdown.files.patterns import ATTRIBUTE_LIST
from notion_tasks_mcp.markdown.files.tex import TEX, is_equation
from notion_tasks_mcp.markdown.parsed import Warnings

MAX_EXAMINED = 200
_NOT_PROSE = "\ufffc"

_NOT_CONVERTED = {
    "Templates and includes are not run, so these stay text": (
        r"\{\{[^{}]{1,200}+\}\}|\{%[^{}]{1,200}%\}|<%[^<>]{1,200}%>|-+8<-+(?: \S++)?|\{![^{}]{1,200}!\}"
    ),
    "Markup that was not converted stays text": (
        r"(?:\A|(?<=\n))(?::{3,}+(?: ?\S++)?|/{3,}+(?: \S++)?|(?:!!!|\?\?\?\+?) \S++|=== \S++"
        r"|\[[^\w\s\]\ufffc]\] |\+\+\+)"
        r"|\*\[[^\[\]]{1,60}+\]:|\[![^\[\]\n]{1,200}+\]|\^\[[^\[\]]{1,200}+\]|\{(?:\+\+|--|~~|==|>>)|%%"
        r"|(?<=\w)(?:~[\w+-]{1,20}+~|\^[\w+-]{1,20}+\^)|\]\([^()\s]{1,200}+|\]\[[^\[\]^]{1,200}+\]"
        r"|(?<![\w\]])\[[^\[\]]{1,200}+\]\[\]|\[\[\]\]"
        r"|\*{2,}+[^\s*]{1,20}+|\*{3,}+|(?<=\S)\*\*|\$\$|\| ?:?-{3,}+:? ?\|"
        rf"|</[A-Za-z][\w.-]*+>|<[A-Za-z][\w.-]*+(?= ?/>| [\w:-]++=)|{ATTRIBUTE_LIST}|{WIKILINK.pattern}"
    ),
}
_PATTERNS = {problem: re.compile(pattern) for problem, pattern in _NOT_CONVERTED.items()}
_ONLY_IN_FILES = re.compile(
    r"<(?:sup|sub|picture|iframe|center|figure|Tabs|TabItem)(?=[ >])|(?<![\w=])==\w[^=]{0,80}+=="
)
_HINT_STARTS = re.compile(r"\[\[|==|<|\\[(\[]")


def name_leftovers(blocks: list[Block], source: str, warnings: Warnings) -> None:
    for problem, pattern in _PATTERNS.items():
        for marker in _unescaped(pattern, blocks, source):
            warnings.add(problem, marker)


def hints_on_file_syntax(blocks: list[Block], markdown: str) -> list[str]:
    """For the `markdown` argument, in which a file's syntax may be meant as text, and so stays text."""
    if not _HINT_STARTS.search(markdown):
        return []
    hints = Warnings()
    for link in _unescaped(WIKILINK, blocks, markdown):
        hints.add("To link a page, write <mention>Title</mention>; these stay text", link)
    for marker in _unescaped(_ONLY_IN_FILES, blocks, markdown):
        hints.add("These are converted only in a file or in html, and stay text here", marker)
    equations = [found for found in islice(TEX.finditer(markdown), MAX_EXAMINED) if is_equation(found)]
    prose = "\n".join(_prose(blocks)) if equations else ""
    for found in equations:
        if found[0][1:-2] in prose:
            hints.add("For an equation, write $…$; these stay text", found[0])
    return hints.sentences()


def _unescaped(pattern: re.Pattern[str], blocks: list[Block], source: str) -> Iterator[str]:
    """The matches in the blocks' text. One that the source does not have as it is was escaped there, on purpose."""
    markers = dict.fromkeys(found[0] for text in _prose(blocks) for found in pattern.finditer(text))
    for marker in islice(markers, MAX_EXAMINED):
        if marker.partition(_NOT_PROSE)[0][:12] in source:
            yield marker.replace(_NOT_PROSE, "…")


def _prose(blocks: Iterable[Block]) -> Iterator[str]:
    for block in walk(blocks):
        for text in filter(None, block.texts() if block.type != "code" else ()):
            yield "".join(span.text if span.is_text and not span.code else _NOT_PROSE for span in text)
