"""`:rocket:` as GitHub and MkDocs read it."""

from emoji import emojize

_ICON_SETS = ("material-", "fontawesome-", "octicons-", "simple-", "lucide-")


def emoji_named(name: str) -> str | None:
    written = f":{name}:"
    return emoji if (emoji := emojize(written, language="alias")) != written else None


def is_shortcode(name: str) -> bool:
    """An emoji, or an icon of Material for MkDocs, which Notion lacks."""
    return name.startswith(_ICON_SETS) or emoji_named(name) is not None
