"""What a restore adds to the copy of a backup, once every page exists: links in values, locks and archiving."""

from copy import deepcopy
from dataclasses import dataclass

from notion_tasks_mcp.changes.steps import Create, Step, Update
from notion_tasks_mcp.document.fitting import fitted_field
from notion_tasks_mcp.document.richtext import Json, RichText, Span, text_from_api, text_to_api
from notion_tasks_mcp.drafting.copy.copier import Copier
from notion_tasks_mcp.folders.backup.contents import Contents
from notion_tasks_mcp.folders.backup.format import Record, mention_in, objects_in
from notion_tasks_mcp.folders.backup.outside import as_text, mentioned
from notion_tasks_mcp.notion.objects import Page


@dataclass
class _Value:
    """A property, or a database's title or description, that may name something in the backup."""

    record: Record
    key: str
    """As a request names it."""
    kind: str
    held: RichText


class LinkedValues:
    """A title may mention a page that is created after it, so it is written as text first, and set again at the end."""

    def __init__(self, contents: Contents) -> None:
        """This turns those mentions into text, in the records."""
        self._values: list[_Value] = []
        for record in contents.records.values():
            self._values += _values_of(record)
            sources = [source.data_source for source in record.data_sources]
            for run in objects_in([record.object, sources]):
                target = mentioned(mention_in(run) or {})
                if target and target[1] in contents.records:
                    as_text(run)

    def relink(self, copier: Copier) -> None:
        """Call it before anything is written, so that the ids of the blocks that they link to are learnt."""
        relinked = (_Value(v.record, v.key, v.kind, copier.relinked(v.held)) for v in self._values)
        self._values = [new for old, new in zip(self._values, relinked, strict=True) if new.held != old.held]

    def steps(self, copier: Copier, created: dict[str, Create]) -> list[Step]:
        updates: dict[str, Update] = {}
        for value in self._values:
            create = created.get(copier.copies.get(value.record.id, ""))
            if create is None:
                continue
            text = text_to_api(fitted_field(value.held, copier.draft.notes))
            if create.kind == "database":
                update = updates.setdefault(create.id, _update(create, {}, {}))
                update.body[value.key], update.before[value.key] = text, create.body[value.key]
            elif value.kind in (old := create.body["properties"].get(value.key, {})):
                update = updates.setdefault(create.id, _update(create, {"properties": {}}, {"properties": {}}))
                update.body["properties"][value.key] = {value.kind: value.held[0].link if value.kind == "url" else text}
                update.before["properties"][value.key] = deepcopy(old)
        return list(updates.values())


def _values_of(record: Record) -> list[_Value]:
    if record.is_page:
        page = Page(record.object)
        values = [_Value(record, "title", "title", page.rich_title)]
        values += (_Value(record, k, "rich_text", text_from_api(held)) for k, held in page.bodies("rich_text").items())
        values += (_Value(record, key, "url", (Span("", link=url),)) for key, url in page.bodies("url").items())
    else:
        values = [_Value(record, key, key, text_from_api(record.object.get(key))) for key in ("title", "description")]
    return [value for value in values if any(span.link or span.mention for span in value.held)]


def closing_steps(contents: Contents, copier: Copier, created: dict[str, Create]) -> list[Step]:
    """Locks and archiving come last, since either may keep Notion from taking a write."""
    steps: list[Step] = []
    for flag in ("is_locked", "is_archived"):
        for record in (record for record in contents.records.values() if record.object.get(flag)):
            if create := created.get(copier.copies.get(record.id, "")):
                steps.append(_update(create, {flag: True}, {flag: False}))
    return steps


def _update(create: Create, body: Json, before: Json) -> Update:
    return Update(**create.subject(), body=body, before=before, inside_new=True)
