"""The steps of an UPDATE, INSERT or DELETE, and a receipt that shows their first values."""

from collections.abc import Mapping

from notion_tasks_mcp.changes.condition import Condition, Queries
from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.changes.steps import Trash, Update
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.new_rows import ROWS_PREVIEWED, ROWS_SHOWN, Row, RowsWritten, write_rows
from notion_tasks_mcp.drafting.value_lines import RowLine, with_rest
from notion_tasks_mcp.errors import NotAllowed, counted, listing, shorten
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.query.changing import RowChanges, changed_rows, new_rows
from notion_tasks_mcp.rows.page_values import ValueWriter
from notion_tasks_mcp.sql.program import Statement
from notion_tasks_mcp.tables.sheet import MAX_ROWS, check_size


class StatementDraft:
    """`source` is the database whose rows change. `sources` are what the statement's tables are known to stand for."""

    def __init__(self, draft: Draft, statement: Statement, source: Source, sources: Mapping[str, Source]) -> None:
        self._draft = draft
        self._plan = draft.plan
        self._statement = statement
        self._source = source
        self._sources = sources
        self._shown = ROWS_PREVIEWED if draft.dry_run else ROWS_SHOWN

    async def update(self) -> None:
        changes = await self._chosen()
        rows = [Row(f'At "{shorten(row.page.title, 40)}"', row.values, row.page) for row in changes.rows]
        written = await self._write(rows)
        steps = [step for step in self._plan.steps if isinstance(step, Update)]
        computed = list(dict.fromkeys(each.field.name for each in changes.assignments if each.is_computed))
        for step in steps:
            step.computed = computed
        if steps:
            self._show("update", "of", written.updated_lines, len(steps))
        if unchanged := len(written.unchanged):
            self._plan.say(
                "", f"{counted(unchanged, 'row')} already had that{'' if steps else ', so nothing changed'}."
            )
        elif not steps:
            self._plan.say("", "No row matches, so nothing changed.")
        self._draft.notes += _notes_on_nulls(changes)
        self._plan.data |= {"ids": written.updated, "updated": len(steps), "unchanged": unchanged}

    async def insert(self) -> None:
        session, statement = self._draft.session, self._statement
        table = await new_rows(session, statement.query, self._source, statement.columns, self._sources, MAX_ROWS)
        check_size(len(table.rows), len(table.columns))
        self._draft.notes += table.notes
        rows = [Row(f"Row {number}", values) for number, values in enumerate(table.records(), 1)]
        written = await self._write(rows)
        if added := written.added:
            only = f"({compact(added[0])}) " if len(added) == 1 else ""
            self._show("add", f"{only}to", written.added_lines, len(added))
        else:
            self._plan.say("", "The query gives no rows, so none was added.")
        self._plan.data |= {"ids": added, "added": len(added)} | ({"id": added[0]} if len(added) == 1 else {})

    async def delete(self) -> None:
        pages = await self._outermost([row.page for row in (await self._chosen()).rows])
        if any(page.id == self._draft.session.shared.root_id for page in pages):
            raise NotAllowed(
                "That is the page that this server is confined to (--root); it cannot be trashed from here."
            )
        for page in pages:
            step = Trash(kind="page", id=page.id, title=page.title, source_id=page.source_id, seen=Seen.of(page))
            self._plan.steps.append(step)
            self._plan.touches.add(page.id)
        if pages:
            titles = listing((shorten(page.title, 40) or "Untitled" for page in pages), self._shown, "; ")
            self._plan.say("trash", f"{counted(len(pages), 'row')} of {self._source.label}: {titles}.")
        else:
            self._plan.say("", "No row matches, so nothing was trashed.")
        self._plan.data["ids"] = [page.id for page in pages]

    async def _outermost(self, pages: list[Page]) -> list[Page]:
        """The pages of a wiki can hold one another, and an inner one goes along with its holder."""
        if not self._source.is_wiki:
            return pages
        ids, objects = {page.id for page in pages}, self._draft.session.objects
        return [page for page in pages if ids.isdisjoint([above.id async for above in objects.ancestors(page)])]

    async def _chosen(self) -> RowChanges:
        statement, source = self._statement, self._source
        sql = f"{statement.query} {statement.order}"
        changes = await changed_rows(self._draft.session, sql, source, statement.columns, self._sources)
        tables = {name: (each.id, each.view_id) for name, each in changes.sources.items()}
        # Once some rows have been written, values that draw on other rows would come out differently.
        computing = None if changes.reads_other_rows else statement.query
        queries = Queries(tables, computing, statement.columns)
        self._plan.condition = Condition(source.id, source.view_id, statement.choosing, queries)
        self._draft.notes += changes.notes
        return changes

    async def _write(self, rows: list[Row]) -> RowsWritten:
        writer = ValueWriter(self._draft.session, self._source)
        return await write_rows(self._draft, self._source, writer, rows)

    def _show(self, verb: str, preposition: str, lines: list[RowLine], total: int) -> None:
        heading = f"{counted(total, 'row')} {preposition} {self._source.label}:"
        self._plan.say(verb, "\n".join([heading, *with_rest(lines, total)]))


def _notes_on_nulls(changes: RowChanges) -> list[str]:
    """One empty value makes a whole expression NULL, which is easily overlooked among many rows."""
    notes = []
    for assignment in changes.assignments:
        nulls = sum(row.values[assignment.key] is None for row in changes.rows)
        if nulls and assignment.is_computed and assignment.key == assignment.field.name:
            notes.append(
                f"{assignment.key} comes to NULL, and so is empty, in {counted(nulls, 'row')}. "
                "coalesce() and concat() stand in for empty values."
            )
    return notes
