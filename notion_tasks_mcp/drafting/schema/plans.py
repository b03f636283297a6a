"""The plans of createDatabase and updateDatabase."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.changes.steps import Create, Update
from notion_tasks_mcp.document.fitting import fitted_field
from notion_tasks_mcp.document.identity import is_same_picture
from notion_tasks_mcp.document.richtext import Json, fold, plain, rich, text_from_api, text_to_api
from notion_tasks_mcp.document.wire import is_writable_picture
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.schema.alterations import change_schema, change_summary, schema_steps
from notion_tasks_mcp.drafting.schema.replaced_options import option_summary, replace_options
from notion_tasks_mcp.drafting.schema.resolving import SchemaDraft, with_title
from notion_tasks_mcp.drafting.schema.steps import add_view_steps
from notion_tasks_mcp.drafting.schema.views import ViewDraft
from notion_tasks_mcp.drafting.value_lines import picture_words
from notion_tasks_mcp.drafting.writer import page_parent
from notion_tasks_mcp.errors import InvalidInput, NotFound, counted, listing, shorten
from notion_tasks_mcp.ids import compact, placeholder, url_of
from notion_tasks_mcp.notion.objects import Database, Page, Source
from notion_tasks_mcp.properties.definitions import reverse_name
from notion_tasks_mcp.properties.dependencies import in_waves
from notion_tasks_mcp.properties.schema import Schema
from notion_tasks_mcp.properties.specs import read_specs
from notion_tasks_mcp.result import Lasting
from notion_tasks_mcp.rows.views import views_of
from notion_tasks_mcp.rows.visible_schema import schema_of

Listed = Mapping[str, Any] | list[Any]


@dataclass(frozen=True)
class _NewSource:
    """A data source to be made, alone or with its database."""

    id: str
    database_id: str
    fields: Json
    words: str
    """What the receipt calls it."""
    create: Callable[[Json], Create]
    """The step that makes it, given the properties that can be sent at once."""


async def database_fields(draft: Draft, given: Mapping[str, Any]) -> Json:
    """A database's own fields as a request sets them. None stands for one that is left as it is."""
    fields = {key: value for key, value in given.items() if value is not None}
    if not fields.get("title", "any").strip():
        raise InvalidInput("title is empty. A database is found by its title, so give one.")
    for key in fields.keys() & {"title", "description"}:
        fields[key] = text_to_api(fitted_field(rich(fields[key]), draft.notes))
    for key in fields.keys() & {"icon", "cover"}:
        fields[key] = await draft.picture(key, fields[key])
    return fields


async def plan_database(draft: Draft, parent: Page, fields: Json, properties: Listed, views: Listed) -> None:
    database_id, source_id, title = placeholder(), placeholder(), plain(text_from_api(fields["title"]))
    body = {key: value for key, value in fields.items() if value} | {"parent": page_parent(parent.id)}

    def create(initial: Json) -> Create:
        whole = body | {"initial_data_source": {"properties": initial}}
        return Create(kind="database", id=database_id, first_source=source_id, title=title, body=whole)

    made = f'database "{title}" ({compact(database_id)}) in {parent.label}'
    await _plan_schema(draft, _NewSource(source_id, database_id, fields, made, create), properties, views)


async def plan_source(draft: Draft, item: Database | Source, fields: Json, properties: Listed, views: Listed) -> None:
    """One more data source in a database that exists."""
    database = await _database_of(draft, item)
    source_id, title = placeholder(), plain(text_from_api(fields["title"]))
    if await draft.session.objects.wiki_of(database):
        raise InvalidInput(f"{database.label} is a wiki, and the API documents no way to give one another data source.")
    if any(fold(source["name"]) == fold(title) for source in database.sources):
        raise InvalidInput(f'{database.label} has a data source "{title}" already. updateDatabase changes it.')
    body = {key: value for key, value in fields.items() if value}
    body["parent"] = {"type": "database_id", "database_id": database.id}

    def create(initial: Json) -> Create:
        return Create(kind="data_source", id=source_id, title=title, body=body | {"properties": initial})

    made = f'data source "{title}" ({compact(source_id)}) in {database.label}'
    await _plan_schema(draft, _NewSource(source_id, database.id, fields, made, create), properties, views)
    draft.plan.touches.add(database.id)
    if len(database.sources) == 1:
        draft.notes.append("The database's own id or link no longer picks out one data source: name each by its title.")


async def _plan_schema(draft: Draft, new: _NewSource, properties: Listed, views: Listed) -> None:
    source_id, database_id, fields = new.id, new.database_id, new.fields
    title = plain(text_from_api(fields["title"]))
    schema = SchemaDraft(draft.session, Schema(source_id, title, ()), {})
    specs = read_specs(properties)
    await schema.resolve(with_title(specs))
    view_draft = ViewDraft(draft, database_id, schema.future, [])
    view_steps = await view_draft.steps(views)
    definitions = {(source_id, change.name): change.after for change in schema.changes if change.after}
    first, *later = in_waves(definitions, schema.targets, [source_id])
    steps = await schema_steps(draft, schema)
    initial = {key[1]: steps.pairing(*key, definition) for key, definition in first.items()}
    draft.plan.steps.append(new.create(initial))
    steps.name_far_sides()
    for wave in later:
        steps.add(wave)
    add_view_steps(draft.plan, source_id, schema.new_ids, view_steps)

    size = counted(len(schema.future.fields), "property", "properties")
    if view_steps:
        size += f", {counted(len(view_steps), 'view')}"
    size += "".join(f", {picture_words(key, fields[key])}" for key in ("icon", "cover") if fields.get(key))
    draft.plan.say("create", f"{new.words}: {size}.")
    if not any(spec.type == "title" for spec in specs):
        draft.plan.say("", f"Its title property is {schema.future.title_field.name}.")
    if view_steps:
        draft.plan.say("add", f"{(await view_draft.summary(view_steps)).removeprefix('added ')}.")
    for definition in definitions.values():
        relation = definition.get("relation", {})
        if (reverse := reverse_name(relation)) and relation["data_source_id"] != source_id:
            draft.plan.say("add", f'{reverse} to "{steps.titles[relation["data_source_id"]]}", as the other side.')
    draft.plan.data |= {"id": database_id, "dataSourceId": source_id, "url": url_of(database_id)}


async def plan_update(
    draft: Draft, item: Database | Source, fields: Json, properties: Listed, views: Listed, *, drop_data: bool
) -> None:
    session, plan = draft.session, draft.plan
    said: list[str] = []
    if properties or views:
        source = await session.names.only_source(item)
        schema = SchemaDraft(session, await schema_of(session, source), source.properties)
        await schema.resolve(read_specs(properties))
        carried = await replace_options(draft, source, schema.present, schema.option_changes)
        present = [carried.get(view["id"], view) for view in (await views_of(session, source))[0]] if views else []
        view_draft = ViewDraft(draft, source.database_id, schema.future, present)
        view_steps = await view_draft.steps(views)
        await change_schema(draft, source, schema, drop_data=drop_data)
        add_view_steps(plan, source.id, schema.new_ids, view_steps)
        said += (option_summary(schema.option_changes), change_summary(schema.changes))
        said.append(await view_draft.summary(view_steps))
        if schema.absent:
            draft.notes.append(f"Not there to remove: {listing(schema.absent)}.")
        plan.touches.add(source.id)
    if fields:
        said += await _set_fields(draft, item, fields)
    if plan.steps:
        plan.summary.insert(0, ("update", f"{item.label}: {'; '.join(filter(None, said))}."))
    else:
        plan.say("", f"{item.label} is already so; nothing changed.")
    plan.data["id"] = item.page_or_database_id


async def _database_of(draft: Draft, item: Database | Source) -> Database:
    database = await draft.session.objects.database(item.database_id) if isinstance(item, Source) else item
    if database is None:
        raise NotFound(f"The database that holds {item.label} is not shared with this integration.")
    return database


async def _set_fields(draft: Draft, item: Database | Source, fields: Json) -> list[str]:
    database = await _database_of(draft, item)
    # One of several data sources has a title and an icon of its own.
    is_one_of_several = isinstance(item, Source) and len(database.sources) > 1
    own = {key: value for key, value in fields.items() if is_one_of_several and key in ("title", "icon")}
    shared = {key: value for key, value in fields.items() if key not in own}
    steps = [step for step in (_update(draft, item, own), _update(draft, database, shared)) if step]
    draft.plan.steps += steps
    draft.plan.touches |= {step.id for step in steps}
    return [_field_words(key, value) for step in steps for key, value in step.body.items()]


def _field_words(key: str, value: Any) -> str:
    if key in ("icon", "cover"):
        return picture_words(key, value)
    if isinstance(value, bool):
        return f"{'now' if value else 'no longer'} {key.removeprefix('is_')}"
    text = shorten(plain(text_from_api(value)), 200)
    return f'titled "{text}"' if key == "title" else f"set {key}"


def _update(draft: Draft, item: Database | Source, fields: Json) -> Update | None:
    body: Json = {}
    before: Json = {}
    for key, value in fields.items():
        if isinstance(value, list):
            text = item.rich_title if key == "title" else item.description
            if plain(text) != plain(text_from_api(value)):
                body[key], before[key] = value, text_to_api(text)
            continue
        old = item.setting(key)
        is_upload = isinstance(old, dict) and not is_writable_picture(old)
        if old == value or (isinstance(value, dict) and not is_upload and is_same_picture(value, old)):
            continue
        if value is None and isinstance(item, Database):
            raise InvalidInput(f"Notion's API can replace a database's {key}, but not remove it.")
        body[key] = value
        if is_writable_picture(old) if isinstance(old, dict) else old is not None or isinstance(item, Source):
            before[key] = old
        else:
            draft.notes.append(
                Lasting(f"undo cannot take the new {key} back: the API can only replace it with a link or emoji.")
            )
    if not body:
        return None
    title = plain(text_from_api(body["title"])) if "title" in body else item.title
    if isinstance(item, Source):
        return Update(kind="data_source", id=item.id, title=title, body=body, before=before)
    sources = [source["id"] for source in item.sources] if len(item.sources) == 1 else []
    return Update(kind="database", id=item.id, title=title, sources=sources, body=body, before=before)
