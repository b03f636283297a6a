"""A page's properties: changing them, and carrying them to a copy."""

from collections.abc import Mapping, Sequence
from typing import Any

from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.changes.steps import Update
from notion_tasks_mcp.document.fitting import MAX_ITEMS, fitted_field
from notion_tasks_mcp.document.identity import is_same_picture
from notion_tasks_mcp.document.richtext import Json, text_from_api, text_to_api
from notion_tasks_mcp.document.wire import hosted_url, is_writable_picture, upload_to_api
from notion_tasks_mcp.drafting.copy.copier import Copier
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import InvalidInput, listing
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.properties.values import body_of, is_filled_in, traits_in, type_of
from notion_tasks_mcp.result import Lasting
from notion_tasks_mcp.rows.comparing import title_among, why_not_restorable
from notion_tasks_mcp.rows.page_values import ValueWriter, plain_values, stored_values


async def writer_for(draft: Draft, page: Page) -> ValueWriter:
    return ValueWriter(draft.session, await draft.session.objects.source_of(page))


async def update_page(
    draft: Draft,
    page: Page,
    properties: Json,
    fields: Mapping[str, Any] | None = None,
    *,
    relative: Sequence[str] = (),
) -> list[str]:
    """Add the step that sets what differs, and return its keys. `fields` may hold icon, cover and is_locked.

    `relative` is as in `Update`.
    """
    body: Json = {}
    before: Json = {}
    if properties:
        body["properties"] = properties
        before["properties"] = await restorable_values(draft, page, properties)
    for field, value in (fields or {}).items():
        old = page.setting(field)
        is_upload = isinstance(old, dict) and not is_writable_picture(old)
        if not is_upload and is_same_picture(value, old):
            continue
        body[field] = value
        if is_upload:
            draft.notes.append(Lasting(f"undo cannot bring back the old {field}, which was an upload."))
        else:
            before[field] = old
    if body:
        title = title_among(properties)
        step = Update(kind="page", id=page.id, title=page.title if title is None else title, body=body, before=before)
        step.source_id, step.seen = page.source_id, Seen.of(page)
        step.relative = [name for name in relative if name in properties]
        draft.plan.steps.append(step)
    draft.plan.touches.add(page.id)
    return list(body)


async def restorable_values(draft: Draft, page: Page, replacements: Mapping[str, Json]) -> Json:
    """The present values of the properties about to be replaced, for undo. Those that it could not write are named."""
    values = await stored_values(draft.session, page, replacements)
    for name in list(values):
        if why := why_not_restorable(values[name], replacements.get(name, {})):
            del values[name]
            draft.notes.append(Lasting(f"undo cannot bring back the old {name}: {why}."))
    return values


async def warn_of_leaving_wiki(draft: Draft, page: Page, to: Page | Source) -> None:
    """For a page whose subpages are about to go under `to`. Their values are not kept in the journal."""
    objects = draft.session.objects
    wiki = await objects.source_of(page) if page.is_in_wiki else None
    if wiki is None or ((destination := await objects.source_under(to)) and destination.id == wiki.id):
        return
    if any(block.type == "child_page" for block in await draft.session.trees.subpages(page.id)):
        loss = f"The subpages of {page.label} may lose the wiki's values, which undo cannot bring back."
        draft.notes.append(Lasting(loss))


def filled_properties(page: Page) -> list[str]:
    """The names of a row's own values that are set, the title aside."""
    own = {name: value for name, value in page.properties.items() if type_of(value) not in ("title", "button")}
    return [name for name, value in own.items() if is_filled_in(value) and not _is_derived(value)]


def _is_derived(value: Json) -> bool:
    return traits_in(value).filled_by in ("notion", "computation")


async def carried_properties(copier: Copier, page: Page, to: Page | Source) -> Json:
    """A row's values for its copy. Those with no place there are named."""
    session = copier.draft.session
    names = filled_properties(page)
    destination = await session.objects.source_under(to)
    if destination is None:
        if names:
            copier.draft.notes.append(f"A page outside a database has no properties, so left out: {listing(names)}.")
        return {}
    if verified := [name for name in names if name in page.bodies("verification")]:
        copier.lose("the verification of a page, which vouches only for the original")
    values = await stored_values(session, page, [name for name in names if name not in verified])
    origin = None if page.source_id == destination.id else await session.objects.source_of(page)
    if destination.id not in (page.source_id, origin and origin.id):
        values = await _for_another_schema(copier, page, destination, values)
    for name, value in values.items():
        if "files" in value:
            value["files"] = await copied_files(copier, page, value["files"])
        elif "rich_text" in value:
            text = copier.variables.in_text(text_from_api(value["rich_text"]))
            value["rich_text"] = text_to_api(fitted_field(text, copier.draft.notes))
        elif isinstance(held := body_of(value), list) and len(held) > MAX_ITEMS:
            copier.lose(f"{len(held) - MAX_ITEMS} items of {name} in {page.label}, past the {MAX_ITEMS} of one write")
            value[type_of(value)] = held[:MAX_ITEMS]
    return values


async def copied_files(copier: Copier, page: Page, entries: list[Json]) -> list[Json]:
    copies = []
    for entry in entries:
        if not (url := hosted_url(entry)):
            copies.append(entry)
        elif upload := await copier.upload(url, f"pages/{page.id}", f'the file "{entry["name"]}" of {page.label}'):
            copies.append({"name": entry["name"], **upload_to_api(upload)})
    return copies


async def _for_another_schema(copier: Copier, page: Page, to: Source, stored: Json) -> Json:
    writer = ValueWriter(copier.draft.session, to)
    shown = await plain_values(copier.draft.session, page)
    values: Json = {}
    for name, value in stored.items():
        kind = type_of(value)
        if kind in ("rich_text", "files", "people") and to.properties.get(name, {}).get("type") == kind:
            values[name] = value
            continue
        try:
            values |= await writer.prepare({name: shown[name]})
        except InvalidInput:
            copier.lose(f"the property {name}, which does not fit {to.label}")
    copier.draft.notes += writer.notes
    return values
