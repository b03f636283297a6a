"""Text that is retyped as a relation: the rows that its titles name, and the steps that link them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from notion_tasks_mcp.changes.steps import Update
from notion_tasks_mcp.document.fitting import MAX_ITEMS
from notion_tasks_mcp.errors import shorten
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.cells import split_items
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.properties.values import plain_value
from notion_tasks_mcp.rows.titles import Titles


@dataclass
class TextLinks:
    by_row: dict[str, list[str]] = field(default_factory=dict)
    """The ids that each row is to link to."""
    unmatched: list[str] = field(default_factory=list)
    """The texts that name no single row, each with the reason."""


async def links_from_text(session: Session, rows: Sequence[Page], text_field: Field, target_id: str) -> TextLinks:
    """A text is one title if a row has it, and otherwise a list, parted by commas or lines."""
    texts = {row.id: str(plain_value(row.value(text_field), {})).strip() for row in rows}
    parts = {text: [part for line in text.splitlines() for part in split_items(line)] for text in texts.values()}
    titles = Titles(session, target_id)
    found = await titles.matches([text for text in parts if text])
    found |= await titles.matches([part for text in parts if parts[text] and not found[text] for part in parts[text]])
    links = TextLinks()
    for row_id, text in texts.items():
        ids: list[str] = []
        for name in [text] if found.get(text) else parts[text]:
            candidates = [key for key in found[name] if titles.by_id[key] == name] or found[name]
            if len(candidates) == 1 and len(ids) < MAX_ITEMS:
                ids.append(str(UUID(candidates[0])))
            else:
                links.unmatched.append(f'"{shorten(name, 40)}" ({_why_not(len(candidates))})')
        if ids:
            links.by_row[row_id] = list(dict.fromkeys(ids))
    links.unmatched = list(dict.fromkeys(links.unmatched))
    return links


def _why_not(candidates: int) -> str:
    if candidates == 1:
        return f"past the {MAX_ITEMS} links of one write"
    return f"{candidates} rows" if candidates else "no such row"


def linking_steps(name: str, rows: Sequence[Page], links: TextLinks) -> list[Update]:
    return [
        Update(
            kind="page",
            id=row.id,
            title=row.title,
            source_id=row.source_id,
            body={"properties": {name: {"relation": [{"id": key} for key in links.by_row[row.id]]}}},
            before={"properties": {name: {"relation": []}}},
            only_fills=True,
        )
        for row in rows
        if row.id in links.by_row
    ]
