"""Rich text to and from the inline syntax of Notion's v1 markdown."""

import html
import re
from dataclasses import dataclass, field

from . import envelopes, rich_text, shapes, times
from .call import Call
from .shapes import Json

ATTRIBUTES = r'(?:\s+[\w-]+="[^"]*")*'
_SPECIAL = re.compile(r"[\\`|*~$\[\]<>{}^]")
_ID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}(?![0-9a-f])")
_TOKEN = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|\$`(?P<equation>.+?)`\$"
    r"|(?P<ticks>`+)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
    r"|(?P<line_break><br\s*/?>)"
    rf"|<mention-(?P<mention>user|page|database|date)(?P<target>{ATTRIBUTES})\s*(?:/>|>.*?</mention-(?P=mention)>)"
    rf"|<span(?P<style>{ATTRIBUTES})\s*>(?P<span>(?:<span\b.*?</span>|.)*?)</span>"
    r"|(?<!!)\[(?P<label>(?:\\.|`[^`]*`|[^\]\\])*)\]\((?P<url>(?:[^\s()]|\([^\s()]*\))*)\)"
    r"|:(?P<emoji>[\w-]+):"
    r"|(?P<marks>\*+|~~|_{1,3})"
)
_MARKS = {"**": "bold", "*": "italic", "__": "bold", "_": "italic", "~~": "strikethrough"}


def attributes(text: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in re.findall(r'([\w-]+)="([^"]*)"', text)}


def write_attributes(values: Json) -> str:
    """Those that are empty or false are left out."""
    texts = {name: "true" if value is True else str(value) for name, value in values.items() if value}
    return "".join(f' {name}="{text.replace(chr(34), "&quot;")}"' for name, text in texts.items())


def id_in(url: str) -> str:
    """The last id in a URL, which for a link to a block is the block's."""
    found = _ID.findall(re.sub(r"\?[^#]*", "", url))
    return shapes.uuid(found[-1] if found else url, "body.markdown.url")


def read_color(name: str | None) -> str:
    color = (name or "").replace("_bg", "_background")
    return color if color in shapes.TEXT_COLORS else "default"


def write_color(color: str | None) -> str | None:
    return None if color in (None, "default") else str(color).replace("_background", "_bg")


@dataclass
class _Piece:
    """Some runs, or a mark that stays as text unless it finds its partner."""

    runs: list[Json]
    mark: str = ""
    styles: set[str] = field(default_factory=set)


def parse(call: Call, text: str) -> list[Json]:
    pieces: list[_Piece] = []
    opened: list[int] = []
    position = 0
    for token in _TOKEN.finditer(text):
        pieces.append(_Piece(rich_text.from_text(text[position : token.start()])))
        position = token.end()
        if token["marks"]:
            before, after = text[token.start() - 1 : token.start()] or " ", text[position : position + 1] or " "
            _pair_marks(pieces, opened, token["marks"], before, after)
        else:
            pieces.append(_Piece(_runs_of(call, token)))
    pieces.append(_Piece(rich_text.from_text(text[position:])))
    styled = [_styled(run, dict.fromkeys(piece.styles, True)) for piece in pieces for run in piece.runs]
    return rich_text.merged(styled)


def _pair_marks(pieces: list[_Piece], opened: list[int], marks: str, before: str, after: str) -> None:
    is_underscore = marks[0] == "_"  # which, unlike a star, is plain text inside a word
    can_close = not before.isspace() and not (is_underscore and after.isalnum())
    can_open = not after.isspace() and not (is_underscore and before.isalnum())
    while can_close and opened and marks.startswith((opener := pieces[opened[-1]]).mark):
        if len(marks) == 2 and len(opener.mark) == 1 and can_open and after.isalnum():
            break  # bold that begins inside italics
        for piece in pieces[opened.pop() :]:
            piece.styles.add(_MARKS[opener.mark])
        opener.runs, marks = [], marks[len(opener.mark) :]
    for mark in re.findall("..?", marks):
        if can_open:
            opened.append(len(pieces))
        pieces.append(_Piece(rich_text.from_text(mark), mark))


def _styled(run: Json, annotations: Json) -> Json:
    return {**run, "annotations": {**run["annotations"], **annotations}}


def _runs_of(call: Call, token: re.Match[str]) -> list[Json]:
    if token["equation"]:
        return [rich_text.parse_run(call, {"equation": {"expression": token["equation"]}}, "body.markdown")]
    if token["code"]:
        code = token["code"][1:-1] if re.fullmatch(r" .*`.* ", token["code"]) else token["code"]
        return [rich_text.text_run(code.replace("<br>", "\n"), {**rich_text.PLAIN, "code": True})]
    if token["mention"]:
        return [_mention_run(call, token["mention"], attributes(token["target"]))]
    if token["span"] is not None:
        given = attributes(token["style"])
        style: Json = {"underline": True} if given.get("underline") == "true" else {}
        style |= {"color": read_color(given["color"])} if "color" in given else {}
        return [_styled(run, style) for run in parse(call, token["span"])]
    if token["url"] is not None:
        url = token["url"] if shapes.is_link(token["url"]) or token["url"].startswith("/") else None
        return [
            rich_text.text_run(run["plain_text"], run["annotations"], url) if run["type"] == "text" else run
            for run in parse(call, token["label"])
        ]
    for emoji in call.store.custom_emojis.values():
        if emoji["name"] == token["emoji"]:
            return [rich_text.parse_run(call, {"mention": {"custom_emoji": emoji}}, "body.markdown")]
    return rich_text.from_text("\n" if token["line_break"] else token["escaped"] or token[0])


def _mention_run(call: Call, kind: str, given: dict[str, str]) -> Json:
    if kind != "date":
        # The target is not looked up: a page that mentions an unshared one must still be editable.
        mention = {"type": kind, kind: {"id": id_in(given.get("url", ""))}}
        return {"type": "mention", "mention": mention, "annotations": rich_text.PLAIN, "plain_text": None, "href": None}
    target: Json = {
        key: "T".join(filter(None, (given[key], given.get(f"{key}Time")))) for key in ("start", "end") if key in given
    }
    if "timeZone" in given and all(map(times.has_time, target.values())):
        target["time_zone"] = given["timeZone"]
    return rich_text.parse_run(call, {"mention": {kind: target}}, "body.markdown")


def escape(text: str) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", text).replace("\n", "<br>")
    return re.sub(r"(?<![^\W_])_+(?=\S)", lambda marks: r"\_" * len(marks[0]), text)


def write(call: Call, runs: list[Json]) -> str:
    return "".join(map(_write_run, rich_text.render(call, runs)))


def _write_run(run: Json) -> str:
    style, kind = run["annotations"], run["mention"]["type"] if run["type"] == "mention" else run["type"]
    if kind == "equation":
        text = f"$`{run['plain_text']}`$"
    elif kind == "date":
        text = f"<mention-date{write_attributes(_date_attributes(run['mention']['date']))}/>"
    elif kind == "user":
        text = f'<mention-user url="user://{run["mention"]["user"]["id"]}"/>'
    elif kind in ("page", "database"):
        url = envelopes.app_url(run["mention"][kind]["id"])
        text = f'<mention-{kind} url="{url}">{escape(run["plain_text"])}</mention-{kind}>'
    elif style["code"] and run["plain_text"]:
        code = run["plain_text"].replace("\n", "<br>")
        ticks = "`" * (max(map(len, re.findall("`+", code)), default=0) + 1)
        text = f"{ticks} {code} {ticks}" if len(ticks) > 1 else f"`{code}`"
    else:
        text = escape(run["plain_text"])
    for mark in ("*", "**", "~~"):
        if style[_MARKS[mark]]:
            text = re.sub(r"\S(.*\S)?", rf"{mark}\g<0>{mark}", text, count=1)
    if span := write_attributes({"underline": style["underline"], "color": write_color(style["color"])}):
        text = f"<span{span}>{text}</span>"
    is_link = run["href"] and kind not in ("page", "database")
    return f"[{text}]({run['href'].replace(' ', '%20')})" if is_link else text


def _date_attributes(date: Json) -> Json:
    written: Json = {}
    for key in ("start", "end"):
        day, _, time = (date[key] or "").partition("T")
        written |= {key: day, f"{key}Time": time.replace(":00.000", "").removesuffix("+00:00")}
    return written
