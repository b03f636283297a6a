"""A write whose arguments are a template: filling them in, once or for each row of `forEach`."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from notion_tasks_mcp.actions.rolling_back import failing_as
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Action, Arguments, Write
from notion_tasks_mcp.changes.plan import NOTES_SHOWN, Plan
from notion_tasks_mcp.drafting.templates.arguments import filled_arguments
from notion_tasks_mcp.drafting.templates.filling import Filler
from notion_tasks_mcp.drafting.templates.queries import InnerQueries
from notion_tasks_mcp.drafting.templates.scope import Scope
from notion_tasks_mcp.errors import InvalidInput, counted, listing
from notion_tasks_mcp.notion.mirroring.refresh import require_intact
from notion_tasks_mcp.result import Result

MAX_ROWS = 200
ROWS_SHOWN = 3
_QUERY = re.compile(r"[\s({]*+(?:select|with|from)\b", re.IGNORECASE)


@dataclass
class FilledCall:
    action: Action
    args: Arguments
    report: list[str] = field(default_factory=list)
    """What its receipt says about the templates."""

    async def plan(self, ctx: Context) -> Plan | Result:
        outcome = await self.action.handler(ctx, self.args)
        require_intact(ctx.api.activity)
        if isinstance(outcome, Plan):
            outcome.notes[:0] = self.report
        return outcome

    async def plan_afresh(self, ctx: Context) -> Plan | Result:
        return await self.plan(ctx.fresh())


@dataclass(frozen=True)
class Row:
    """A row of `forEach`. All rows of one call share their queries."""

    scope: Scope
    queries: InnerQueries
    number: int

    @property
    def label(self) -> str:
        return f'Row {self.number} ("{self.scope.label}")'


async def filled_call(ctx: Context, action: Action, args: Arguments, row: Row | None = None) -> FilledCall:
    given = args.model_dump(by_alias=True, exclude_unset=True, exclude={"for_each"})
    is_template = action.writes and action.name != "api" and "{{" in json.dumps(given, default=str, skipkeys=True)
    if not (row or is_template):
        return FilledCall(action, args)
    filler = Filler(ctx, row.queries if row else InnerQueries(ctx))
    params = await filled_arguments(filler, given, row.scope if row else Scope())
    filled = args if params == given and not row else ctx.catalog.read_call(action.name, params)[1]
    return FilledCall(action, filled, filler.report())


async def filled_calls(ctx: Context, action: Action, args: Arguments, rows: Sequence[Row]) -> list[FilledCall]:
    """All are filled before the first is written, so that a fault in any changes nothing."""
    calls = []
    for row in rows:
        with failing_as(row.label):
            calls.append(await filled_call(ctx, action, args, row))
    return calls


async def rows_for(ctx: Context, sql: str, outer: Row | None) -> tuple[list[Row], list[str]]:
    """The rows of a `forEach`, and the notes on its query."""
    queries, scope = (outer.queries, outer.scope) if outer else (InnerQueries(ctx), Scope())
    if not _QUERY.match(sql):
        raise InvalidInput('forEach takes a query, such as: select Name from "Clients" where Active.')
    filler = Filler(ctx, queries)
    try:
        table = await filler.rows(sql[2:-2] if sql.startswith("{{") and sql.endswith("}}") else sql, scope)
    except InvalidInput as error:
        raise type(error)(f"forEach: {error}") from None
    require_intact(ctx.api.activity)
    if len(table.rows) > MAX_ROWS:
        raise InvalidInput(
            f"forEach gives {len(table.rows):,} rows, and one call takes {MAX_ROWS}. Narrow it with WHERE, or with "
            "LIMIT and OFFSET. changeRows sets values on any number of rows."
        )
    return [Row(each, queries, number) for number, each in enumerate(scope.rows_of(table), 1)], table.notes


async def with_names_settled(ctx: Context, args: Write) -> Write:
    """What every row names alike is looked up once, so a page that an earlier row made cannot be mistaken for it."""
    ids = {}
    for key in ("parent", "database", "page"):
        name = getattr(args, key, None)
        if isinstance(name, str) and "{{" not in name and not ctx.names.link(name):
            with suppress(InvalidInput):  # the action has better words for what is wrong with a name
                ids[key] = (await ctx.names.find(name, prefer={"database": "database", "page": "page"}.get(key))).id
    return args.model_copy(update=ids)


def joined_receipt(name: str, rows: Sequence[Row], results: Sequence[Result], notes: Sequence[str]) -> Result:
    """The first rows in full. Of the others, whatever did not go as planned, and the notes that are new."""
    if not rows:
        return Result("\n".join(["forEach matched no rows, so nothing changed.", *notes]), {"rows": 0, "ids": []})
    lines = [f"{name} for {counted(len(rows), 'row')}:"]
    unshown: list[str] = []
    further: list[str] = []
    for number, (row, result) in enumerate(zip(rows, results, strict=True), 1):
        if number <= ROWS_SHOWN or result.data.get("leftAlone") or result.data.get("mayBeTwice"):
            lines.append(f"{number}. {result.text}")
        else:
            unshown.append(row.scope.label)
            further += (line for line in result.text.split("\n")[1:] if not line.startswith("Generated:"))
    if unshown:
        lines.append(f"And for {len(unshown)} more: {listing(unshown, 5, '; ')}.")
    shown = "\n".join(lines)
    if new_notes := [note for note in dict.fromkeys([*notes, *further]) if note not in shown]:
        lines.append(listing(new_notes, NOTES_SHOWN, "\n"))
    made = ([r.data["id"]] if r.data.get("id") else r.data.get("ids", []) for r in results)
    data = {"rows": len(rows), "ids": [key for ids in made for key in ids], "each": [r.data for r in results]}
    if left_alone := [what for result in results for what in result.data.get("leftAlone", ())]:
        data["leftAlone"] = left_alone
    if any(result.data.get("mayBeTwice") for result in results):
        data["mayBeTwice"] = True
    return Result("\n".join(lines), data)
