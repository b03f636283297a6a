"""The values that a write gives a row, beside those that it had, as a line of a receipt."""

from collections.abc import Mapping

from rapidfuzz.distance import Prefix

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import listing, shorten
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.properties.values import ids_in, plain_value
from notion_tasks_mcp.rows.comparing import title_among
from notion_tasks_mcp.rows.labels import Labels

VALUES_SHOWN = 8
VALUE_LENGTH = 60
# So much of what two long values have in common is shown before their first difference.
LEAD_IN = 15


class ValueLines:
    def __init__(self, session: Session, schema: Schema) -> None:
        self._schema = schema
        self._labels = Labels(session)

    def expect(self, titles: Mapping[str, str]) -> None:
        """By placeholder, the rows that are yet to be created, to which values may link."""
        self._labels.known |= {compact(key): title for key, title in titles.items()}

    async def line(self, row: Page | None, properties: Json) -> str:
        """`properties` are in the shape of a request. With no `row`, they are those of a new one."""
        parts = []
        for name, value in properties.items():
            field = self._schema.require(name)
            after = await self._text(field, {"type": field.type, **value})
            if row:
                parts.append(f"{name} {_before_and_after(await self._text(field, row.value(field)), after)}")
            elif field.type != "title":
                parts.append(f"{name} {_shown(after)}")
        title = shorten(row.title if row else title_among(properties) or "", 40) or "Untitled"
        return f"- {title}: {listing(parts, VALUES_SHOWN, '; ')}" if parts else f"- {title}"

    async def _text(self, field: Field, value: Json) -> str:
        if field.holds_ids:
            self._labels.see(value)
            await self._labels.learn(field, ids_in(value))
        return cell_text(plain_value(value, self._labels.known))


def _before_and_after(before: str, after: str) -> str:
    hidden = Prefix.similarity(before, after) - LEAD_IN
    if hidden > 0 and max(len(before), len(after)) > VALUE_LENGTH:
        before, after = f"…{before[hidden:]}", f"…{after[hidden:]}"
    return f"{_shown(before)} → {_shown(after)}"


def _shown(text: str) -> str:
    return shorten(text, VALUE_LENGTH) or "(empty)"
