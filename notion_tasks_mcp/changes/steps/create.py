"""Creating a page, row, database, data source, view or comment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self, assert_never

from notion_tasks_mcp.changes.authorship import OwnWork
from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.readback import ReadBack, ids_in_details, start_of_minute
from notion_tasks_mcp.changes.schema_state import property_in
from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.changes.steps.base import (
    Bound,
    Effect,
    Lane,
    ObjectStep,
    Remark,
    Request,
    Skip,
    Target,
    Title,
    Undoing,
    links_as_saved,
)
from notion_tasks_mcp.changes.steps.trash import Trash, still_there, trash_of
from notion_tasks_mcp.changes.steps.update import Update
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.identity import fingerprint, wording
from notion_tasks_mcp.document.richtext import Json, fold, text_from_api
from notion_tasks_mcp.document.wire import block_to_api
from notion_tasks_mcp.errors import NotionError, UnknownOutcome
from notion_tasks_mcp.notion.content import LiveContent
from notion_tasks_mcp.notion.objects import PATHS, Page, parent_of
from notion_tasks_mcp.notion.scans import only_properties
from notion_tasks_mcp.properties.definitions import reverse_name
from notion_tasks_mcp.properties.values import cleared
from notion_tasks_mcp.rows.comparing import holds_values


@dataclass(kw_only=True)
class Create(ObjectStep):
    body: Json
    children: list[Block] = field(default_factory=list)
    first_source: str | None = None
    """The placeholder of a new database's data source."""
    lookalikes: list[str] = field(default_factory=list)
    """Existing objects that a read-back could mistake for it."""
    thread_on: str | None = None
    """The page or block that holds the thread, if it is a comment."""
    new_thread: str | None = None
    """The placeholder of the thread that a comment starts, for the replies that follow it."""
    key: dict[str, str] = field(default_factory=dict)
    relative: list[str] = field(default_factory=list)
    """In an upsert, these are as in the `Update` that it becomes if someone adds a row with its key."""

    creates = True

    def request(self) -> Request:
        children = {"children": [block_to_api(block) for block in self.children]} if self.children else {}
        return "POST", PATHS[self.kind], self.body | children

    def as_saved(self, reply: Json) -> Self:
        body, remarks = links_as_saved(self.body, reply)
        return replace(self, body=body, remarks=[*self.remarks, *remarks]) if remarks else self

    def effect(self) -> Effect:
        return 1, self.noun, "created"

    def targets(self) -> list[Target]:
        holders: list[Target | None] = [parent_of(self.body.get("parent"))]
        if self.thread_on:
            holders.append(("block", self.thread_on))
        if self.kind == "view":
            holders.append(("data_source", self.body["data_source_id"]))
        return [*filter(None, holders), *super().targets()]

    def bound(self, reply: Json) -> Bound:
        if self.new_thread:
            if "discussion_id" not in reply:
                raise UnknownOutcome("Notion did not name the new comment's thread.", details={"passing": True})
            return {self.id: reply["id"], self.new_thread: reply["discussion_id"]}
        if not self.first_source:
            return {self.id: reply["id"]}
        if not reply.get("data_sources"):
            raise UnknownOutcome("Notion did not name the new database's data source.", details={"passing": True})
        return {self.id: reply["id"], self.first_source: reply["data_sources"][0]["id"]}

    def committed(self, details: Mapping[str, Any]) -> Bound | None:
        ids = ids_in_details(details.get("committed_resource_id"))
        return {self.id: ids[0]} if ids and self.kind == "page" else None

    def titles(self, bound: Bound) -> list[Title]:
        if self.first_source:
            return [("data_source", bound[self.first_source], fold(self.title)), ("database", bound[self.id], "")]
        return super().titles(bound)

    def written_blocks(self) -> list[Block]:
        return self.children

    def record(self, work: OwnWork) -> None:
        super().record(work)
        work.created.add(self.id)
        work.record(self.kind, self.id, self.body)
        if self.first_source:
            work.created.add(self.first_source)
            work.record("data_source", self.first_source, self.body["initial_data_source"])

    def duplicates(self, extra: Bound) -> list[Trash]:
        return [Trash(kind=self.kind, id=extra[self.id])]

    @property
    def lane(self) -> Lane | None:
        """An upsert's new rows share a lane, to keep their order. One with a link could change a row beside it."""
        if not (self.key and self.source_id):
            return None
        has_links = any(value.get("relation") for value in self.body["properties"].values())
        return None if has_links else Lane("upserts", self.source_id, self.id)

    @property
    def can_overwrite(self) -> bool:
        return bool(self.key)

    async def confirm(self, now: Now, *, in_doubt: bool) -> "Create | Update | Skip":
        if self.key and self.source_id and (row := await now.row_with_key(self.source_id, self.key)):
            return await self._as_update_of(now, row)
        anchor = self.body.get("position", {}).get("after_block", {}).get("id")
        if anchor and not await now.present.block(self.body["parent"]["page_id"], anchor):
            remark = Remark("At the end, because the block that it was to follow is gone", self.label)
            body = {name: value for name, value in self.body.items() if name != "position"}
            return replace(self, body=body, remarks=[*self.remarks, remark])
        return self

    async def _as_update_of(self, now: Now, row: Page) -> Update:
        """Whatever that row holds is newer than the plan, so `Update` treats it as it does any such value."""
        values = {name: value for name, value in self.body["properties"].items() if name not in (*self.key, "title")}
        empty = {name: cleared(value) for name, value in values.items()}
        step = Update(kind="page", id=row.id, title=row.title, source_id=row.source_id, seen=Seen.of(row),
                      body={"properties": values}, before={"properties": empty}, relative=self.relative)  # fmt: skip
        step.remarks.append(Remark("Added by someone meanwhile, so updated instead", row.label))
        reworked = await step.confirm(now, in_doubt=False)
        return reworked if isinstance(reworked, Update) else replace(step, body={"properties": {}}, before={})

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        found = await _Search(self, look, start_of_minute(sent_at)).matches()
        return [self.bound(raw) for raw in await look.by_this_token(found)]

    async def inverse(self, undoing: Undoing) -> Sequence[Update | Trash]:
        if not self.has_trash:
            return await self._deletion(undoing)
        item = await still_there(self, undoing)
        if item is None:
            return []
        if not await undoing.authorship.owns(self.kind, self.id):
            undoing.left_alone.append(f"the {self.noun} {item.label}")
            return []
        return [*await self._far_side_removals(undoing), trash_of(self, item)]

    async def _far_side_removals(self, undoing: Undoing) -> list[Update]:
        """A relation's far side is undone by the step that names it, but the change may have stopped before that."""
        work, source_id = undoing.authorship.work, self.first_source or self.id
        steps = []
        for definition in work.definitions.get(source_id, {}).values():
            relation = definition.get("relation", {})
            reverse, target_id = reverse_name(relation), relation.get("data_source_id")
            if not reverse or target_id in work.created or work.definitions[target_id].get(reverse):
                continue
            target = await undoing.present.session.objects.source(target_id)
            far_side = property_in(target, reverse) if target else None
            if far_side and far_side.target == source_id:
                steps.append(Update(kind="data_source", id=target_id, body={"properties": {reverse: None}}, before={}))
        return steps

    async def _deletion(self, undoing: Undoing) -> list[Trash]:
        try:
            if await undoing.present.session.objects.get(self.kind, self.id) is None:
                return []
            is_ours = await undoing.authorship.owns(self.kind, self.id)
        except NotionError as error:
            if not (error.status == 403 and error.code):
                raise
            is_ours = True  # a token may add comments and not read them
        if not is_ours:
            undoing.left_alone.append(f'the {self.kind} "{self.title}"')
        return [Trash(**self.subject())] if is_ours else []


def _words(comment: Json) -> str:
    return wording(text_from_api(comment.get("rich_text")))


@dataclass(frozen=True)
class _Search:
    """Looks for what a create that got no clear answer may have made."""

    step: Create
    look: ReadBack
    earliest: str

    async def matches(self) -> list[Json]:
        match self.step.kind:
            case "page":
                return await self._pages()
            case "database":
                return await self._databases()
            case "data_source":
                return await self._data_sources()
            case "view":
                return await self._views()
            case "comment":
                return await self._comments()
            case "block" | "user":
                raise ValueError(f"A {self.step.kind} is not made by this step.")
            case unknown:
                assert_never(unknown)

    def _is_new(self, raw: Json) -> bool:
        made = raw.get("created_time")
        in_time = made is None or datetime.fromisoformat(made) >= datetime.fromisoformat(self.earliest)
        return in_time and raw["id"] not in self.step.lookalikes and not self.look.is_known(raw["id"])

    async def _new_children(self) -> list[Json]:
        blocks = await self.look.children(self.step.body["parent"]["page_id"])
        return [block for block in blocks if block.get("type") == f"child_{self.step.kind}" and self._is_new(block)]

    async def _pages(self) -> list[Json]:
        if self.step.source_id:
            candidates = list(filter(self._is_new, await self._recent_rows()))
        else:
            candidates = [await self.look.api.get(f"pages/{block['id']}") for block in await self._new_children()]
        candidates = await self.look.whole(candidates, "pages", "properties")
        pages = [raw for raw in candidates if holds_values(Page(raw), self.step.body["properties"])]
        return [raw for raw in pages if await self._starts_with_children(raw["id"])]

    async def _recent_rows(self) -> list[Json]:
        values = self.step.body["properties"]
        conditions: list[Json] = [{"timestamp": "created_time", "created_time": {"on_or_after": self.earliest}}]
        title = next(value["title"] for value in values.values() if "title" in value)
        if words := [word for item in title if "text" in item for word in item["text"]["content"].split()]:
            conditions.append({"property": "title", "title": {"contains": max(words, key=len)[:100]}})
        columns = only_properties(["title", *values])
        path = f"data_sources/{self.step.source_id}/query"
        rows = await self.look.api.results("POST", path, {"filter": {"and": conditions}}, columns)
        self.look.rows_seen.update(row["id"] for row in rows)
        return [row for row in rows if row["object"] == "page"]

    async def _starts_with_children(self, page_id: str) -> bool:
        sent = self.step.children
        if not sent:
            return True
        first = (await LiveContent(self.look.api).children(page_id))[: len(sent)]
        return list(map(fingerprint, first)) == list(map(fingerprint, sent))

    async def _databases(self) -> list[Json]:
        title = self.step.title.strip()
        titled = [block for block in await self._new_children() if block["child_database"]["title"].strip() == title]
        return [await self.look.api.get(f"databases/{block['id']}") for block in titled]

    async def _data_sources(self) -> list[Json]:
        database = await self.look.api.get(f"databases/{self.step.body['parent']['database_id']}")
        return [raw for raw in database["data_sources"] if self._is_new(raw) and raw["name"] == self.step.title]

    async def _views(self) -> list[Json]:
        api, body = self.look.api, self.step.body
        listed = await api.results("GET", "views", query={"data_source_id": body["data_source_id"]})
        views = [await api.get(f"views/{view['id']}") for view in listed if self._is_new(view)]
        return [view for view in views if self._is_new(view) and all(view[k] == body[k] for k in ("name", "type"))]

    async def _comments(self) -> list[Json]:
        parent = self.step.body.get("parent") or {}
        holder = self.step.thread_on or parent.get("page_id") or parent.get("block_id")
        listed = await self.look.api.results("GET", "comments", query={"block_id": holder})
        comments = await self.look.whole(listed, "comments", "rich_text")
        return [raw for raw in comments if self._is_new(raw) and _words(raw) == _words(self.step.body)]
