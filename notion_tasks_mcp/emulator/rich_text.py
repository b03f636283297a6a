"""Rich text: checked and merged on the way in, with mentions filled in on the way out."""

import re
from typing import Any

from . import shapes, times, users
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import DATABASE, Node

PLAIN: Json = {
    "bold": False,
    "italic": False,
    "strikethrough": False,
    "underline": False,
    "code": False,
    "color": "default",
}
MAX_TEXT = 2000
MAX_EQUATION = 1000
MENTIONS = ("user", "date", "page", "database", "template_mention", "custom_emoji")
_TEMPLATE_MENTIONS = {"template_mention_date": ("today", "now"), "template_mention_user": ("me",)}
_BARE_HOST = re.compile(r"https?://[^/?#]+")


def text_run(content: str, annotations: Json = PLAIN, url: str | None = None) -> Json:
    text = {"content": content, "link": {"url": url} if url else None}
    return {"type": "text", "text": text, "annotations": annotations, "plain_text": content, "href": url}


def from_text(content: str) -> list[Json]:
    return [text_run(content)] if content else []


def parse(call: Call, value: Any, at: str) -> list[Json]:
    if call.is_seeding and isinstance(value, str):
        return from_text(value)
    items = shapes.array(value, at, most=call.limit(shapes.MAX_ITEMS))
    return merged([parse_run(call, item, where) for item, where in items])


def merged(runs: list[Json]) -> list[Json]:
    """Notion joins neighbouring runs of one style, so what is read can be too long to write back."""
    result: list[Json] = []
    for run in runs:
        last = result[-1] if result else None
        is_text = last is not None and last["type"] == run["type"] == "text"
        if last and is_text and (last["annotations"], last["href"]) == (run["annotations"], run["href"]):
            result[-1] = text_run(last["plain_text"] + run["plain_text"], run["annotations"], run["href"])
        else:
            result.append(run)
    return result


def parse_run(call: Call, item: Any, at: str) -> Json:
    kind, content = shapes.variant(item, at, ("text", "mention", "equation"), ("annotations", "plain_text", "href"))
    annotations = _annotations(item["annotations"], f"{at}.annotations") if "annotations" in item else PLAIN
    at = f"{at}.{kind}"
    if kind == "text":
        fields = shapes.record(content, at, ("content",), ("link",))
        text = shapes.string(fields["content"], f"{at}.content", most=call.limit(MAX_TEXT))
        return text_run(text, annotations, _link(call, fields.get("link"), f"{at}.link"))
    if kind == "equation":
        expression = shapes.record(content, at, ("expression",))["expression"]
        label = shapes.string(expression, f"{at}.expression", 1, call.limit(MAX_EQUATION))
        return {"type": kind, kind: content, "annotations": annotations, "plain_text": label, "href": None}
    mention = _seeded_mention(call, content, at) if call.is_seeding else _mention(call, content, at)
    shown = {key: item.get(key) if call.is_seeding else None for key in ("plain_text", "href")}
    return {"type": kind, kind: mention, "annotations": annotations, **shown}


def _annotations(value: Any, at: str) -> Json:
    for key, setting in shapes.record(value, at, optional=PLAIN).items():
        if key == "color":
            shapes.choice(setting, f"{at}.color", shapes.TEXT_COLORS)
        else:
            shapes.boolean(setting, f"{at}.{key}")
    return {**PLAIN, **value}


def _link(call: Call, value: Any, at: str) -> str | None:
    if value is None:
        return None
    url = shapes.record(value, at, ("url",), ("type",))["url"]
    if call.is_seeding:
        return str(url)
    url = shapes.link(url, f"{at}.url")
    return f"{url}/" if _BARE_HOST.fullmatch(url) else str(url)


def _mention(call: Call, value: Any, at: str) -> Json:
    kind, content = shapes.variant(value, at, MENTIONS)
    at = f"{at}.{kind}"
    if kind == "date":
        content = times.parse_date(content, at)
    elif kind == "user":
        content = {"id": users.require(call, shapes.reference(content, at, ("object",)))}
    elif kind == "custom_emoji":
        content = custom_emoji(call, content, at)
    elif kind == "template_mention":
        name, setting = shapes.variant(content, at, _TEMPLATE_MENTIONS)
        content = {"type": name, name: shapes.choice(setting, f"{at}.{name}", _TEMPLATE_MENTIONS[name])}
    else:
        content = {"id": (call.page if kind == "page" else call.database)(shapes.reference(content, at)).id}
    return {"type": kind, kind: content}


def _seeded_mention(call: Call, value: Json, at: str) -> Json:
    kind = value.get("type") or next(iter(value))
    content = value[kind]
    if kind in ("user", "page", "database"):
        content = {**content, "id": shapes.uuid(content["id"], f"{at}.{kind}.id")}
    elif kind in MENTIONS:
        return _mention(call, value, at)
    return {"type": kind, kind: content}


def custom_emoji(call: Call, value: Any, at: str) -> Json:
    emoji_id, known = shapes.reference(value, at, ("name", "url")), call.store.custom_emojis
    if call.is_seeding:
        known.setdefault(emoji_id, {"name": "custom", "url": "https://example.com/emoji.png", **value, "id": emoji_id})
    if emoji_id not in known:
        raise invalid(f"Could not find custom emoji with ID: {emoji_id}.")
    return known[emoji_id]


def title_of(node: Node) -> list[Json]:
    runs: list[Json] = (node.content if node.type == DATABASE else node.values).get("title", [])
    return runs


def plain(call: Call, runs: list[Json]) -> str:
    return "".join(run["plain_text"] for run in render(call, runs))


def render(call: Call, runs: list[Json]) -> list[Json]:
    return [_render_mention(call, run) if run["type"] == "mention" else run for run in runs]


def _render_mention(call: Call, run: Json) -> Json:
    kind = run["mention"]["type"]
    content, label, href = run["mention"][kind], run["plain_text"], run["href"]
    if kind == "user" and (content["id"] in call.store.users or not label):
        content, label = users.render(call, content["id"]), f"@{users.name_of(call, content['id'])}"
    elif kind in ("page", "database"):
        href = f"https://www.notion.so/{content['id'].replace('-', '')}"
        if target := call.store.nodes.get(content["id"]):
            # Mentions inside the title are left as they are, since two titles can mention each other.
            label = "".join(part["plain_text"] or "" for part in title_of(target)) if call.can_see(target) else ""
    elif kind == "date":
        label = " → ".join(filter(None, (content["start"], content["end"])))
    elif kind == "custom_emoji":
        label = f":{content['name']}:"
    elif kind == "template_mention":
        label = f"@{content[content['type']].title()}"
    elif kind in ("link_preview", "link_mention"):
        href = href or content.get("url") or content.get("href")
        label = label or href
    return {**run, "mention": {"type": kind, kind: content}, "plain_text": label or "Untitled", "href": href}
