"""Rich text as a string: `**bold**`, `__italic__`, `~~struck~~`, `[link](url)`, `<red>colour</>` and `@[mention]`."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from benchmarks.suite.tasks.notation import Json, plain

Mention = Callable[[str], Json]

_MARKS = {"code": "`", "bold": "**", "italic": "__", "strikethrough": "~~", "underline": "++"}
_STYLED = re.compile(r"(@\[.+?\]|\*\*.+?\*\*|__.+?__|~~.+?~~|`.+?`|\[[^\]]+\]\(.+?\)|<\w+>.+?</>)")


def to_runs(text: str, mention: Mention) -> list[Json]:
    return [_run(part, mention) for part in _STYLED.split(text) if part]


def _run(part: str, mention: Mention) -> Json:
    if part.startswith("@["):
        return mention(part[2:-1])
    if link := re.fullmatch(r"\[(.+)\]\((.+)\)", part):
        return {"text": {"content": link[1], "link": {"url": link[2]}}}
    if coloured := re.fullmatch(r"<(\w+)>(.+)</>", part):
        return {"text": {"content": coloured[2]}, "annotations": {"color": coloured[1]}}
    for style, mark in _MARKS.items():
        if part.startswith(mark):
            return {"text": {"content": part.strip(mark)}, "annotations": {style: True}}
    return {"text": {"content": part}}


def to_text(runs: Sequence[Json], ambient: str = "default") -> str:
    """The colour `ambient` is not marked."""
    return "".join(_marked(list(group), ambient) for _, group in groupby(runs, _style)).strip()


def _style(run: Json) -> object:
    return run["annotations"], run["href"], run.get("mention")


def _marked(runs: Sequence[Json], ambient: str) -> str:
    first = runs[0]
    # Text that merely looks like markup must not pass for it.
    text = re.sub(r"(\*\*|__|~~|`|\]\(|@\[|</>)", r"\\\1", plain(runs))
    if first["type"] == "mention":
        text = f"@[{text.removeprefix('@')}]"
    elif first["href"]:
        text = f"[{text}]({first['href']})"
    marks = [mark for style, mark in _MARKS.items() if first["annotations"][style]]
    text = "".join([*marks, text, *reversed(marks)])
    colour = first["annotations"]["color"]
    return text if colour in ("default", ambient) else f"<{colour}>{text}</>"


def bare(text: str) -> str:
    """Without markup, case, currency signs, thousands separators or zero cents."""
    return re.sub(r"\]\(\S+?\)|</?\w*>|[*_~`@\[\]$]|(?<=\d),(?=\d{3})|(?<=\d)\.00?(?!\d)", "", text).casefold().strip()
