"""New words for a rich text, keeping its formatting."""

import re
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from notion_tasks_mcp.document.richtext import RichText, Span, merged

_WORD = r"\w+|\W"


def reworded(old: RichText, new: str) -> RichText:
    """A word that stays, in any case, keeps its style, link or mention. One that replaces another takes its style."""
    before = [word for span in old for word in _words(span)]
    labels = sorted({span.text for span in old if span.text and not span.is_text}, key=len, reverse=True)
    after = re.findall("|".join([*(rf"{re.escape(label)}(?!\w)" for label in labels), _WORD]), new, re.IGNORECASE)
    spans: list[Span] = []
    for run in Levenshtein.opcodes([word.text.lower() for word in before], [word.lower() for word in after]):
        olds, news = before[run.src_start : run.src_end], after[run.dest_start : run.dest_end]
        if run.tag == "insert":
            spans += map(Span, news)
        elif run.tag != "delete":
            spans += map(_in_place_of, olds, news)
    return merged(spans)


def _words(span: Span) -> list[Span]:
    return [replace(span, text=word) for word in re.findall(_WORD, span.text)] if span.is_text else [span]


def _in_place_of(old: Span, word: str) -> Span:
    if not old.is_text and old.text.lower() == word.lower():
        return old
    return replace(old, text=word, mention=None, equation=False)
