"""What getDatabase tells of a database."""

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.richtext import Json, plain
from notion_tasks_mcp.errors import listing, shorten
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.notion.objects import Database, Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.summary import property_data, property_line
from notion_tasks_mcp.rows.labels import Labels
from notion_tasks_mcp.rows.linked_views import view_in_words
from notion_tasks_mcp.rows.views import templates_of, unless_refused, views_of
from notion_tasks_mcp.rows.visible_schema import related_titles, schema_of, visible_title

MAX_VIEWS = 10


async def overview(session: Session, item: Database | Source) -> tuple[str, Json]:
    """The text, and the same as plain values. `properties` is given at the top where there is one data source."""
    if isinstance(item, Database) and len(item.sources) > 1:
        found = await each(session.objects.source, [source["id"] for source in item.sources])
        parts = [await _source(session, source, source.id) for source in found if source]
        title = await visible_title(session, item)
        heading = f"{title} {compact(item.id)} has {len(parts)} data sources; name one by its id."
        data = {"id": item.id, "title": title, "dataSources": [data for _, data in parts]}
        return "\n\n".join([heading, *(text for text, _ in parts)]), data
    source = await session.names.only_source(item)
    database = await session.objects.database(source.database_id)
    others = [other for other in (database.sources if database else ()) if other["id"] != source.id]
    text, data = await _source(session, source, source.id if others else source.database_id)
    if others:
        text += "\nOther data sources: " + listing(f"{other['name']} {compact(other['id'])}" for other in others)
    return text, data | {"id": source.database_id, "dataSourceId": source.id, "dataSources": [data]}


async def _source(session: Session, source: Source, shown_id: str) -> tuple[str, Json]:
    schema, title = await schema_of(session, source), await visible_title(session, source)
    targets = await related_titles(session, schema)
    properties = {field.name: property_data(schema, field, targets) for field in schema.fields}
    description = plain(await session.reach.concealed(source.description))
    lines = [f"{title} {compact(shown_id)}", *filter(None, [shorten(description, 300)])]
    if source.is_wiki:
        lines.append("A wiki: its rows are its pages at every depth. getPage reads its home.")
    lines += [property_line(each.name, properties[each.name], source.description_of(each)) for each in schema.fields]
    if schema.hidden:
        lines.append(f"Hidden, as drawing on data outside the root: {listing(field.name for field in schema.hidden)}")
    listed = await unless_refused(templates_of(session, source)) or []
    templates = [{"id": each["id"], "name": each["name"], "default": each["is_default"]} for each in listed]
    found, view_count = await unless_refused(views_of(session, source, MAX_VIEWS)) or ([], 0)
    views = [{"id": view["id"], "name": view.get("name") or "Untitled", "type": view["type"]} for view in found]
    if views:
        rest = f", and {view_count - len(views)} more" if view_count > len(views) else ""
        labels = Labels(session)
        lines.append("Views: " + ", ".join([await view_in_words(labels, schema, view) for view in found]) + rest)
    if templates:
        names = (f"{each['name']} (default)" if each["default"] else each["name"] for each in templates)
        lines.append(f"Templates: {listing(names, 30)}")
    data = {"id": source.id, "title": title, "properties": properties, "views": views, "templates": templates}
    return "\n".join(lines), data
