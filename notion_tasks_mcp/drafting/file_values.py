"""Front matter as note-taking tools write it, with wikilinks and unfilled templates, as a row's values."""

from collections.abc import Mapping
from typing import Any

from notion_tasks_mcp.errors import InvalidInput, listing, shorten
from notion_tasks_mcp.markdown.files.links import wikilinks_in
from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.rows.value_writer import ValueWriter

_TEMPLATE_STARTS = ("{{", "{%", "<%")


async def usable_values(
    session: Session, source: Source | None, values: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values with each wikilink as the name of its note, and apart from them those that their property refuses.

    Only wikilinks and templates are set apart. Any other wrong value is a mistake to report, and is left for that.
    """
    trial = ValueWriter(session, source)

    async def fits(key: str, value: Any) -> bool:
        try:
            await trial.prepare({key: value})
        except InvalidInput:
            return False
        return True

    usable: dict[str, Any] = {}
    refused: dict[str, Any] = {}
    for key, value in values.items():
        field, links = trial.schema.find(key), wikilinks_in(value)
        if field is None or field.traits.shape == "text":
            usable[key] = value
        elif links and field.traits.is_list:
            fitting = [link for link in links if await fits(key, [link.name])]
            if fitting:
                usable[key] = [link.name for link in fitting]
            if unfit := [link.written for link in links if link not in fitting]:
                refused[key] = unfit
        elif len(links) == 1 and await fits(key, links[0].name):
            usable[key] = links[0].name
        elif links or (any(start in str(value) for start in _TEMPLATE_STARTS) and not await fits(key, value)):
            refused[key] = value
        else:
            usable[key] = value
    return usable, refused


def front_matter_notes(homeless: Mapping[str, Any], refused: Mapping[str, Any]) -> list[str]:
    notes = []
    if homeless:
        notes.append(f"Front matter with no property to go to is kept as a code block: {listing(homeless)}.")
    if refused:
        cases = listing((f"{key}: {shorten(cell_text(value), 40)}" for key, value in refused.items()), 4, "; ")
        notes.append(f"Front matter that names no row or does not fit its property is kept as a code block: {cases}.")
    return notes
