"""Creating databases, and changing their properties and views."""

from typing import Any, Self

from pydantic import model_validator

from notion_tasks_mcp.actions.placed import Placed
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Write, action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.placing import find_spot
from notion_tasks_mcp.drafting.schema.plans import database_fields, plan_database, plan_source, plan_update
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.notion.objects import Page

_SCHEMA_NAMES = ("schema", "columns", "fields", "addProperties")
_PROPERTIES = (
    "by name: a type (text, number, date, checkbox, person, url, multi_select, status…), a list of options, or "
    "{type, options|format|expression}; relation {database, twoWay?: true or a name}; "
    "rollup {relation, property, function}"
)
_VIEWS = "[{name, type: table|board|calendar|timeline|list|gallery|chart, where, sort, groupBy, date, columns}]"


class CreateDatabase(Placed):
    parent: str = arg("a page", also=("parentPage", "page", "under", "in"))
    title: str = arg(also=("name",))
    properties: dict[str, Any] | list[Any] = arg(_PROPERTIES, default={}, also=_SCHEMA_NAMES)
    views: list[Any] | dict[str, Any] = arg(_VIEWS, default=[])
    inline: bool = arg("shown within the parent page", default=False, also=("isInline",))
    description: str | None = arg(default=None)
    icon: str | None = arg(default=None, also=("emoji",))
    cover: str | None = arg(default=None)
    as_source: bool = arg("parent is a database, which gains this as another data source", default=False)

    @model_validator(mode="after")
    def _fits_a_source(self) -> Self:
        of_databases = [key for key in ("inline", "description", "cover", "after", "before") if getattr(self, key)]
        if self.as_source and of_databases:
            raise ValueError(f"{of_databases[0]} belongs to a whole database, so it cannot be given with asSource")
        return self

    @classmethod
    def rearranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        initial = given.get("initial_data_source")
        if isinstance(initial, dict) and list(initial) == ["properties"] and "properties" not in given:
            given["properties"] = given.pop("initial_data_source")["properties"]
        return given


@action(
    example={
        "parent": "Team",
        "title": "Bugs",
        "properties": {"Size": ["S", "M"], "Due": "date", "Project": {"type": "relation", "database": "Projects"}},
        "views": [{"name": "By size", "type": "board", "groupBy": "Size"}],
    },
    also=("newDatabase", "addDatabase", "createTable", "createDataSource", "addDataSource"),
)
async def create_database(ctx: Context, args: CreateDatabase) -> Plan:
    """Create a database with its properties and views.

    A title property, Name, is added if none is given. To make one from rows of data, use importTable.
    """

    draft = Draft(ctx, dry_run=args.dry_run)
    if args.as_source:
        fields = await database_fields(draft, {"title": args.title, "icon": args.icon})
        await plan_source(draft, await ctx.names.database(args.parent), fields, args.properties, args.views)
        return draft.finished()
    parent = await ctx.names.find(args.parent, prefer="page")
    if not isinstance(parent, Page):
        raise InvalidInput(
            f"{parent.label} is a database, and a database's parent must be a page. "
            "To give it another data source, add asSource:true."
        )
    spot = await find_spot(draft, parent, args.place)
    await plan_database(draft, parent, await database_fields(draft, _own_fields(args)), args.properties, args.views)
    if spot:
        draft.plan.say("", spot.put_new_database(draft.plan.data["id"], args.title))
    return draft.finished()


class UpdateDatabase(Write):
    database: str = arg(also=("dataSource", "db", "table", "id", "url"))
    properties: dict[str, Any] | list[Any] = arg(
        f"{_PROPERTIES}. {{name}} renames, null removes. "
        "Options: {renameOptions: {old: new}, colors: {option: colour}, removeOptions}",
        default={},
        also=_SCHEMA_NAMES,
    )
    views: list[Any] | dict[str, Any] = arg(f"{_VIEWS}; rename: a new name; remove: true", default=[])
    drop_data: bool = arg("allow losing values", default=False, also=("force", "allowDataLoss"))
    title: str | None = arg(default=None, also=("name", "newTitle"))
    description: str | None = arg(default=None)
    icon: str | None = arg(default=None, also=("emoji",))
    cover: str | None = arg(default=None)
    inline: bool | None = arg(default=None, also=("isInline",))
    locked: bool | None = arg(default=None, also=("isLocked",))

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.properties or self.views) and all(value is None for value in _own_fields(self).values()):
            raise ValueError("Give properties, views or title")
        return self


@action(
    example={"database": "Bugs", "properties": {"Size": ["XL"], "Cost": "number", "Notes": {"name": "Details"}}},
    listed="updateDatabase(database,properties:{Name:type|[options]|null|{renameOptions,removeOptions}},"
    "views:[{name,type,where,sort,groupBy}])",
    also=("updateDataSource", "updateSchema", "editDatabase", "alterDatabase", "addProperty", "createView", "addView"),
)
async def update_database(ctx: Context, args: UpdateDatabase) -> Plan:
    """Change a database's properties, options and views.

    Whatever is not named stays; options are merged, and views matched by name. Rows and views follow a renamed option.
    """

    draft = Draft(ctx, dry_run=args.dry_run)
    item = await ctx.names.database(args.database)
    fields = await database_fields(draft, _own_fields(args))
    await plan_update(draft, item, fields, args.properties, args.views, drop_data=args.drop_data)
    return draft.finished()


def _own_fields(args: CreateDatabase | UpdateDatabase) -> dict[str, Any]:
    fields = {key: getattr(args, key) for key in ("title", "description", "icon", "cover")}
    return fields | {"is_inline": args.inline, "is_locked": getattr(args, "locked", None)}
