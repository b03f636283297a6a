"""Applying the expressions of an UPDATE again, to a row that someone has changed since the plan."""

from dataclasses import dataclass

from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.rows.comparing import why_not_restorable
from notion_tasks_mcp.rows.page_values import ValueWriter


@dataclass(frozen=True)
class Recomputed:
    values: Json
    """Those of the computed properties that do not hold their result already."""
    replaced: Json


async def recomputed(now: Now, page: Page, seen: Seen, names: list[str]) -> Recomputed | None:
    """None if the expressions cannot be applied to the row as it is, or if an undo could not take that back."""
    try:
        change = await now.change_of(page.id)
        # A query may lag, and a value worked out from an older row would overwrite the newer one.
        if change is None or not Seen.of(change.page, seen.columns).has_all_its_values(page):
            return None
        writer = ValueWriter(now.session, await now.session.objects.source_of(page))
        computed = {key: value for key, value in change.values.items() if writer.property_named(key) in names}
        values = await writer.prepare(computed, change.page)
    except InvalidInput:  # a property has gone, or the result does not fit it
        return None
    replaced = await now.present.values(page, values)
    can_be_undone = all(name in replaced and not why_not_restorable(replaced[name], values[name]) for name in values)
    return Recomputed(values, replaced) if can_be_undone else None
