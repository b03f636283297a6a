"""Guesses which real tag was meant by one that the dialect lacks."""

from notion_tasks_mcp.errors import closest
from notion_tasks_mcp.markdown.tags import BLOCK_TAGS, KNOWN_TAGS, TAG

_DATABASE = '<view database="Title" type where sort groupBy/>'
_BY_WORD = {
    **dict.fromkeys(("database", "db", "view", "board", "chart", "gallery", "calendar", "query"), _DATABASE),
    **dict.fromkeys(("toc", "contents"), "<table-of-contents/>"),
    **dict.fromkeys(("note", "warning", "tip", "info", "alert", "admonition"), "<callout>"),
    **dict.fromkeys(("accordion", "collapse", "collapsible"), "<toggle>"),
    **dict.fromkeys(("divider", "separator"), "<hr/>"),
}


def tag_meant_by(paragraph: str) -> str | None:
    """For a paragraph that is one unknown tag. A bare `<name>` is more likely a placeholder, and is passed over."""
    tag = TAG.fullmatch(paragraph.strip())
    if not tag or not (tag["empty"] or "=" in tag["attributes"]):
        return None
    name = tag["name"].lower().replace("_", "-")
    if name in KNOWN_TAGS and name != "view":  # that one is text unless it names a database
        return None
    by_word = next((_BY_WORD[word] for word in name.split("-") if word in _BY_WORD), None)
    near = closest(name, sorted(BLOCK_TAGS))
    return by_word or (f"<{near}>" if near else "in the topic markdown")
