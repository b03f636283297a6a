"""Setting the properties of rows."""

from collections.abc import Sequence
from typing import Any

from notion_tasks_mcp.actions.expression_hints import call_for, expressions_among
from notion_tasks_mcp.actions.selection import TITLES_SHOWN, Selection, condition_of, named, selected
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.page_properties import update_page
from notion_tasks_mcp.drafting.value_lines import ValueLines
from notion_tasks_mcp.errors import InvalidInput, counted, listing, shorten
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.notion.objects import Item, Page, Source
from notion_tasks_mcp.rows.page_values import ValueWriter
from notion_tasks_mcp.rows.visible_schema import schema_of

PREVIEWED = 30


class SetProperties(Selection):
    values: dict[str, Any] = arg(
        'plain values by property; null clears; "Tags+" adds to a list and "Tags-" removes',
        min_length=1,
        also=("properties", "set", "fields", "updates", "changes"),
    )


@action(
    example={"database": "Tasks", "where": "Due < today()", "values": {"Status": "Blocked", "Tags+": "late"}},
    listed="setProperties(pages,values)",
    also=("setProperty", "updateRows", "updateRow", "updateProperties", "updatePageProperties", "bulkUpdate"),
)
async def set_properties(ctx: Context, args: SetProperties) -> Plan:
    """Set the same values on rows, named or matched by a condition.

    Every row is checked before the first write, and those that already hold the values are skipped.
    People and related rows go by name. For different values in each row, use addRows with key or changeRows.
    """
    draft = Draft(ctx, dry_run=args.dry_run)
    source = await ctx.names.source(args.database) if args.database else None
    writers: dict[str | None, ValueWriter] = {source.id: ValueWriter(ctx, source)} if source else {}
    columns = await _columns(ctx, source, writers[source.id], args.values) if source else ()
    rows = await selected(ctx, args, source, draft.notes, columns)
    draft.plan.condition = condition_of(args, source)
    expressions, call = await _as_statement(ctx, args, source, rows)
    try:
        await _set(draft, args, source, rows, writers)
    except InvalidInput as error:
        if expressions:
            error.args = (f"{error} Values are not computed here; for that, send {call}",)
        raise
    if expressions and draft.plan.steps:
        draft.notes.append(
            f"{listing(expressions)} is taken as text, not computed. To compute it, undo any change and send {call}"
        )
    return draft.finished()


async def _as_statement(
    ctx: Context, args: SetProperties, source: Source | None, rows: Sequence[Item]
) -> tuple[list[str], str]:
    """The keys of the values that look like expressions, and the call that would work them out."""
    if source is None and rows and isinstance(rows[0], Page):
        source = await ctx.objects.source_of(rows[0])
    expressions = expressions_among(args.values, await schema_of(ctx, source)) if source else []
    if not (source and expressions):
        return [], ""
    return expressions, call_for(args.database or compact(source.id), args.values, expressions, args.where, rows)


async def _set(
    draft: Draft,
    args: SetProperties,
    source: Source | None,
    rows: Sequence[Item],
    writers: dict[str | None, ValueWriter],
) -> None:
    ctx = draft.session
    changed: list[Page] = []
    names: dict[str, None] = {}
    first_changes: dict[ValueWriter, list[tuple[Page, Json]]] = {}
    for row in rows:
        if not isinstance(row, Page):
            raise InvalidInput(f"{row.label} is a database. Give it as database, with where; or use updateDatabase.")
        own_source = source or await ctx.objects.source_of(row)
        key = own_source.id if own_source else None
        if key not in writers:
            writers[key] = ValueWriter(ctx, own_source)
        properties = await _prepared(writers[key], args.values, row, is_alone=len(rows) == 1)
        if await update_page(draft, row, properties, relative=writers[key].relative(args.values)):
            changed.append(row)
            names |= dict.fromkeys(properties)
            if len(changed) <= TITLES_SHOWN:
                first_changes.setdefault(writers[key], []).append((row, properties))
    if not rows and source:
        await writers[source.id].prepare(args.values)  # a wrong value is wrong whether or not a row matches
        draft.plan.say("", "No row matches, so nothing changed.")
    elif changed:
        what = listing(_with_sign(name, args.values) for name in names)
        draft.plan.say("set", f"{what} on {named(changed, PREVIEWED if args.dry_run else TITLES_SHOWN)}.")
        lead = f"In the first {TITLES_SHOWN}: " if len(changed) > TITLES_SHOWN else ""
        draft.plan.show([lead + await ValueLines(writer).of_several(each) for writer, each in first_changes.items()])
        draft.notes += (note for writer in writers.values() for note in writer.notes)
    if skipped := len(rows) - len(changed):
        draft.plan.say("", f"{counted(skipped, 'row')} already had that{'' if changed else ', so nothing changed'}.")
    draft.plan.data |= {"ids": [row.id for row in changed], "updated": len(changed), "unchanged": skipped}


def _with_sign(name: str, values: Json) -> str:
    """So that adding to a list does not read as replacing it."""
    keys = {fold(key) for key in values}
    deeds = [deed for sign, deed in (("+", "added to"), ("-", "taken from")) if fold(name + sign) in keys]
    return f"{name} ({' and '.join(deeds)}; the rest kept)" if deeds else name


async def _columns(ctx: Context, source: Source, writer: ValueWriter, values: Json) -> list[str]:
    """The properties to read. A page's own id or creation time may be among values that were read."""
    schema = await schema_of(ctx, source)
    return [writer.property_named(key) for key in values if not (fact := schema.column(key)) or fact.id]


async def _prepared(writer: ValueWriter, values: Json, row: Page, *, is_alone: bool) -> Json:
    try:
        return await writer.prepare(values, row)
    except InvalidInput as error:
        if not is_alone:
            error.args = (f'At "{shorten(row.title, 40)}": {error} No row was changed.',)
        raise
