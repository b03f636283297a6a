"""The `set` of an edit: how blocks and text are to look."""

from typing import Annotated

from pydantic import Field

from notion_tasks_mcp.calls.declaration import Arguments, arg
from notion_tasks_mcp.document.richtext import BASE_COLORS, FLAGS, Json
from notion_tasks_mcp.document.wire import is_writable_picture
from notion_tasks_mcp.editing.styling import Style
from notion_tasks_mcp.errors import InvalidInput, did_you_mean, shorten
from notion_tasks_mcp.markdown.appearance import read_color, read_icon
from notion_tasks_mcp.markdown.languages import LANGUAGES, notion_language
from notion_tasks_mcp.markdown.media import web_url
from notion_tasks_mcp.markdown.parsed import Warnings

Ratio = Annotated[float, Field(gt=0, le=1_000_000)]


class StyleSpec(Arguments):
    """Null clears a colour, an icon or a link."""

    color: str | None = arg(default=None, also=("colour",))
    background: str | None = arg(default=None, also=("backgroundColor", "bg", "highlight"))
    text_color: str | None = arg(default=None)
    icon: str | None = arg(default=None, also=("emoji",))
    bold: bool = arg(default=False)
    italic: bool = arg(default=False)
    strikethrough: bool = arg(default=False, also=("strike",))
    underline: bool = arg(default=False)
    code: bool = arg(default=False)
    link: str | None = arg(default=None, also=("href",))
    language: str = arg(default="", also=("lang",))
    ratio: list[Ratio] = arg(default=[], min_length=1, also=("width", "widthRatio"))
    url: str = arg(default="", also=("src",))
    header_row: bool = arg(default=False, also=("hasColumnHeader", "columnHeader", "header"))
    header_column: bool = arg(default=False, also=("hasRowHeader", "rowHeader"))

    def style(self) -> Style:
        given = self.model_fields_set
        if {"color", "background"} <= given:
            raise InvalidInput("A block has a color or a background, not both. textColor colours its text.")
        color = color_named(self.color) if "color" in given else None
        if "background" in given:
            base = color_named(self.background).removesuffix("_background")
            color = base if base == "default" else f"{base}_background"
        marks: Json = {flag: getattr(self, flag) for flag in FLAGS if flag in given}
        if "text_color" in given:
            marks["color"] = color_named(self.text_color)
        if "link" in given:
            marks["link"] = _address(self.link) if self.link else None
        return Style(color, marks, self._settings(), tuple(self.ratio))

    def _settings(self) -> Json:
        given = self.model_fields_set
        settings: Json = {}
        if "icon" in given:
            settings["icon"] = _icon(self.icon) if self.icon else None
        if "language" in given:
            settings["language"] = _language(self.language)
        if "url" in given:
            settings["url"] = _address(self.url)
        if "header_row" in given:
            settings["has_column_header"] = self.header_row
        if "header_column" in given:
            settings["has_row_header"] = self.header_column
        return settings


def color_named(name: str | None) -> str:
    warnings = Warnings()
    color = read_color(None if name == "none" else name, warnings)
    if warnings.sentences():
        raise InvalidInput(
            f'Notion has no colour "{shorten(str(name), 30)}". It has default, {", ".join(BASE_COLORS)}; '
            "add _bg for a background."
        )
    return color


def _icon(name: str) -> Json:
    icon = read_icon(name, Warnings())
    if icon is None or not is_writable_picture(icon):
        raise InvalidInput(f'An icon is one emoji, a URL or icon:NAME:COLOR, and "{shorten(name, 30)}" is not.')
    return icon


def _language(name: str) -> str:
    if language := notion_language(name):
        return language
    raise InvalidInput(f'Notion has no code language "{shorten(name, 30)}".{did_you_mean(name, LANGUAGES)}')


def _address(given: str) -> str:
    if url := web_url(given):
        return url
    raise InvalidInput(f'"{shorten(given)}" is not a URL that Notion accepts.')
