"""Setting the fields of a page, database, data source or view."""

from dataclasses import dataclass, replace
from urllib.parse import unquote

from notion_tasks_mcp.changes import schema_state
from notion_tasks_mcp.changes.authorship import OwnWork
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.steps.base import Bound, Effect, ObjectStep, Request, Undoing
from notion_tasks_mcp.document.richtext import Json, plain, text_from_api
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.rows.comparing import is_same_value, title_among


@dataclass(kw_only=True)
class Update(ObjectStep):
    body: Json
    before: Json
    """The same fields as they were."""

    def request(self) -> Request:
        return "PATCH", self.path, self.body

    def effect(self) -> Effect:
        return 1, self.noun, "updated"

    def record(self, work: OwnWork) -> None:
        work.values[self.id] |= self.body.get("properties") or {}
        work.changed_a_schema |= self.kind == "data_source"

    @property
    def row_id(self) -> str | None:
        return self.id if self.source_id else None

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        has_landed = self.kind == "data_source" and _has_schema_change(await look.api.get(self.path), self.body)
        return [{}] if has_landed else []

    async def inverse(self, undoing: Undoing) -> list["Update"]:
        return await (self._page_as_before(undoing) if self.kind == "page" else self._schema_as_before(undoing))

    async def _page_as_before(self, undoing: Undoing) -> list["Update"]:
        sent = self.body.get("properties", {})
        page = await undoing.present.page(self.id, sent)
        if page is None or page.in_trash:
            undoing.left_alone.append(f'"{self.title}", which is gone')
            return []
        values, body = await self._values_as_before(undoing, page), self._settings_as_before(undoing, page)
        before = {name: self.body[name] for name in body}
        if values:
            body["properties"], before["properties"] = values, {name: sent[name] for name in values}
        title = title_among(values)
        return [replace(self, title=page.title if title is None else title, body=body, before=before)] if body else []

    async def _values_as_before(self, undoing: Undoing, page: Page) -> Json:
        earlier = self.before.get("properties", {})
        held = await undoing.present.values(page, earlier)
        values: Json = {}
        for name, value in earlier.items():
            is_of_another_type = page.properties.get(name, {}).get("type") not in value
            comes_back_empty = undoing.authorship.work.changed_a_schema and is_of_another_type
            if comes_back_empty or is_same_value(self.body["properties"][name], held.get(name)):
                values[name] = value
            elif not is_same_value(value, held.get(name)):
                undoing.left_alone.append(f"{name} of {page.label}")
        return values

    def _settings_as_before(self, undoing: Undoing, page: Page) -> Json:
        settings: Json = {}
        for name in self.before.keys() - {"properties"}:
            now, sent = page.setting(name), self.body[name]
            is_our_upload = now == {"type": "file"} and "file_upload" in (sent or {})
            if now == sent or is_our_upload:
                settings[name] = self.before[name]
            elif now != self.before[name]:
                undoing.left_alone.append(f"the {name.removeprefix('is_')} of {page.label}")
        return settings

    async def _schema_as_before(self, undoing: Undoing) -> list["Update"]:
        session = undoing.present.session
        if not self.before or not await schema_state.is_applied(session, self):
            return []
        if conflict := await schema_state.conflict(session, self):
            undoing.left_alone.append(conflict)
            return []
        title = plain(text_from_api(self.before["title"])) if "title" in self.before else self.title
        return [replace(self, title=title, body=self.before, before=self.body)]


def _has_schema_change(source: Json, body: Json) -> bool:
    """True only if a patch that removes, renames or adds properties shows; any other is safe to send again."""
    if "properties" not in source:
        return False
    names = source["properties"].keys()
    by_key = {key: p for p in source["properties"].values() for key in (p["id"], unquote(p["id"]), p["name"])}
    signs = []
    for key, patch in (body.get("properties") or {}).items():
        if patch is None:
            signs.append(key not in by_key)
        elif key not in by_key:
            signs.append(patch.get("name") in names)
        elif "relation" in patch:
            signs.append(by_key[key]["type"] == "relation")
    return bool(signs) and all(signs)
