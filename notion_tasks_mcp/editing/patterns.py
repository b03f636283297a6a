"""A caller's regular expression, which is given only so much time, and the text that replaces its matches."""

import math
import re
from dataclasses import replace
from time import thread_time

import regex

from notion_tasks_mcp.document.richtext import RichText, merged
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.markdown import parse_inline
from notion_tasks_mcp.markdown.entities import decode_values

MAX_SECONDS = 1.0
MAX_LENGTH = 1000
MAX_REPEATS = 10_000
MAX_ADDED_CHARACTERS = 5_000_000

_COUNT = re.compile(r"\{(\d+)")
_GROUP_REPEAT = re.compile(r"\)(?:\+|\{(\d+))")
_VERBOSE_FLAG = re.compile(r"\(\?[\w-]*x[\w-]*[:)]")
_GROUP_REFERENCE = re.compile(r"\\\\|\\(\d\d?)|\\g<(\w{1,40})>")
# It is made of letters and digits, so that markdown takes it for a word, in text and in an address alike.
_GROUP_MARK = re.compile(r"qzgroup(\d+)zq")


class Pattern:
    """All the searches of one edit share `MAX_SECONDS`, on however many pages."""

    def __init__(self, source: str) -> None:
        self._name = f'The pattern "{shorten(source, 40)}"'
        self._seconds_left = MAX_SECONDS
        if len(source) > MAX_LENGTH or _VERBOSE_FLAG.search(source) or _repeats(source) > MAX_REPEATS:
            raise InvalidInput(
                f"{self._name} is too large. It may have {MAX_LENGTH:,} characters, {MAX_REPEATS:,} repeats "
                "and no (?x)."
            )
        try:
            self._compiled = regex.compile(source, regex.MULTILINE)
        except (regex.error, RecursionError, ValueError, KeyError) as error:
            raise InvalidInput(f"{self._name} is not a regular expression: {error}.") from None

    def matches(self, text: str) -> list[regex.Match[str]]:
        """Those that hold at least one character."""
        started = thread_time()
        try:
            found = self._compiled.finditer(text, timeout=max(self._seconds_left, 0), concurrent=True)
            return [match for match in found if match.end() > match.start()]
        except (TimeoutError, MemoryError):
            raise InvalidInput(
                f"{self._name} takes too long. Avoid a repeat inside a repeat, or narrow it with section."
            ) from None
        finally:
            self._seconds_left -= thread_time() - started

    def group_number(self, name: str) -> int:
        number = int(name) if name.isdecimal() else self._compiled.groupindex.get(name)
        if number is None or number > self._compiled.groups:
            raise InvalidInput(f"{self._name} has no group {name}, which the replacement uses.")
        return number


class Replacement:
    """Inline markdown with `\\1` in it. What a group matched is put in as text, and never read as markdown."""

    def __init__(self, pattern: Pattern, markdown: str) -> None:
        def mark(reference: re.Match[str]) -> str:
            name = reference[1] or reference[2]
            return f"qzgroup{pattern.group_number(name)}zq" if name else reference[0]

        if _GROUP_MARK.search(markdown):
            raise InvalidInput("The replacement holds a word that is reserved for the groups of a pattern.")
        self._marked = _GROUP_REFERENCE.sub(mark, markdown)
        self._text = parse_inline(self._marked)
        self._characters_left = MAX_ADDED_CHARACTERS

    def literal(self, match: regex.Match[str]) -> str:
        """For code, in which markdown means nothing."""
        return self._filled(decode_values(self._marked), match)

    def text(self, match: regex.Match[str]) -> RichText:
        return merged(
            replace(
                span,
                text=self._filled(span.text, match),
                link=span.link and self._filled(span.link, match).replace(" ", "%20"),
            )
            for span in self._text
        )

    def _filled(self, marked: str, match: regex.Match[str]) -> str:
        def value(mark: re.Match[str]) -> str:
            matched = match[int(mark[1])] or ""
            self._characters_left -= len(matched)
            if self._characters_left < 0:
                raise InvalidInput(f"The replacement would write over {MAX_ADDED_CHARACTERS:,} characters.")
            return matched

        return _GROUP_MARK.sub(value, marked)


def _repeats(source: str) -> int:
    """At most how often compiling writes out one part. The time limit does not cover compiling."""
    largest = max(map(int, _COUNT.findall(source)), default=1)
    groups = [int(count or 1) + 1 for count in _GROUP_REPEAT.findall(source)]
    return max(largest, 1) * math.prod(groups)
