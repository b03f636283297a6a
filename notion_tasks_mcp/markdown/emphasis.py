"""CommonMark's pairing of `*`, `_` and `~~`, in linear time.

mistune's own pairing leaves `**注意：**这是` as text, ends `~~` inside a code span or a link, and takes quadratic
time on markers nested thousands deep. Rich text is flat, so no tree is built here: each run only learns which marks
it opens and closes. The writer asks the same code whether its markers will be read as it means them.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

DELIMITER_RUN = re.compile(r"\*+|_+|~+")
CJK = "\u1100-\u11ff\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff"
_IS_CJK = re.compile(f"[{CJK}]")


@dataclass(slots=True)
class Run:
    """Adjacent markers of one character. Those still `unpaired` at the end are text."""

    character: str
    length: int
    can_open: bool
    can_close: bool
    unpaired: int
    opens: list[str] = field(default_factory=list)
    closes: list[str] = field(default_factory=list)


def run_between(before: str, markers: str, after: str, *, strict: bool = False) -> Run:
    """Unless `strict`, punctuation beside CJK text does not stop a marker, so `**注意：**这是` is bold."""
    before, after = before or " ", after or " "
    character = markers[0]
    lenient = not strict and character != "_" and _IS_CJK.search(before + after) is not None
    can_open = not after.isspace() and (after.isalnum() or not before.isalnum() or lenient)
    can_close = not before.isspace() and (before.isalnum() or not after.isalnum() or lenient)
    is_inside_word = before.isalnum() and after.isalnum()
    if (character == "_" and is_inside_word) or (character == "~" and len(markers) != 2):
        can_open = can_close = False
    return Run(character, len(markers), can_open, can_close, len(markers))


def run_at(found: re.Match[str]) -> Run:
    text, (start, end) = found.string, found.span()
    return run_between(text[start - 1 : start], found[0], text[end : end + 1])


def pair_runs(runs: Iterable[Run]) -> None:
    """Fill in what each run opens and closes, by matching each closer with the nearest opener that suits it."""
    openers: list[Run] = []
    searched: dict[tuple[str, bool, int], int] = {}  # below this height, no opener suits that kind of closer
    for run in runs:
        kind = (run.character, run.can_open, run.length % 3)
        while run.can_close and run.unpaired:
            heights = range(len(openers) - 1, searched.get(kind, 0) - 1, -1)
            height = next((height for height in heights if _suits(openers[height], run)), None)
            if height is None:
                searched[kind] = len(openers)
                break
            opener = openers[height]
            _pair(opener, run)
            del openers[height + 1 :]
            if not opener.unpaired:
                openers.pop()
            searched = {key: min(value, len(openers)) for key, value in searched.items()}
        if run.can_open and run.unpaired:
            openers.append(run)


def _suits(opener: Run, closer: Run) -> bool:
    if opener.character != closer.character:
        return False
    # CommonMark's "rule of three" keeps the middle of `*a**b*` from closing the first marker.
    is_ambiguous = opener.can_close or closer.can_open
    breaks_rule_of_three = (opener.length + closer.length) % 3 == 0 and closer.length % 3 != 0
    return not (is_ambiguous and breaks_rule_of_three)


def _pair(opener: Run, closer: Run) -> None:
    used = min(opener.unpaired, closer.unpaired, 2)
    mark = "strikethrough" if opener.character == "~" else "bold" if used == 2 else "italic"
    opener.unpaired -= used
    closer.unpaired -= used
    opener.opens.append(mark)
    closer.closes.append(mark)
