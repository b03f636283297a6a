"""The plan that reverts one stage of a change, leaving alone whatever someone has changed since."""

from collections.abc import Sequence
from dataclasses import replace

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.changes import schema_state
from notion_tasks_mcp.changes.authorship import Authorship
from notion_tasks_mcp.changes.executor import Execution
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.present import BULK_ROWS, Present, require_reach
from notion_tasks_mcp.changes.steps import Create, Move, ObjectStep, Restore, Step, Trash, Update
from notion_tasks_mcp.document.identity import wording
from notion_tasks_mcp.document.richtext import Json, plain, text_from_api
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import NotionError, listing
from notion_tasks_mcp.notion.objects import Database, Page, is_absent, parent_of
from notion_tasks_mcp.rows.comparing import is_same_value
from notion_tasks_mcp.undo.block_reversal import BlockReversal

AT_THE_END = "Notion returns a page, a database or a block that cannot be rebuilt at the end of its parent"


async def plan_reversal(draft: Draft, execution: Execution) -> Plan:
    # A step in doubt that is safe to repeat is judged, like any other, by what is there now.
    taken = [(entry, execution.step(entry)) for entry in execution.entries if entry.state in ("done", "sent")]
    steps = [step for entry, step in taken if entry.state == "done" or not step.creates]
    await require_reach(draft.session, steps)
    present = Present(draft.session, set(execution.renames.values()))
    await present.load_rows(steps, min((entry.sent_at for entry, _ in taken if entry.sent_at), default=None))
    await _Reversal(draft, present, steps).build()
    draft.plan.touches |= {*execution.stage.about["touches"], execution.stage.change}
    return draft.plan


class _Reversal:
    def __init__(self, draft: Draft, present: Present, steps: Sequence[Step]) -> None:
        self._draft = draft
        self._objects = draft.session.objects
        self._present = present
        self._authorship = Authorship(present, steps)
        self._steps = [step for step in steps if not step.inside_new]
        self._schema_changed = any(isinstance(step, Update) and step.kind == "data_source" for step in steps)
        self._left_alone: list[str] = []
        self._displaced: list[str] = []

    async def build(self) -> None:
        """What was removed comes back first, and what was added goes last."""
        plan = self._draft.plan
        on_objects = [s for s in self._steps if isinstance(s, ObjectStep) and not getattr(s, "parent_id", None)]
        trashed = [step for step in on_objects if isinstance(step, Trash)]
        restores = await each(self._restored, trashed)
        others = await each(self._inverse, [step for step in reversed(on_objects) if not isinstance(step, Trash)])
        inverses = [step for steps in others for step in steps]
        blocks = BlockReversal(self._draft, self._present, self._authorship, self._left_alone, self._displaced)
        plan.steps += filter(None, _outer_first(trashed, restores))
        await blocks.build(self._steps, inverses)
        if self._displaced:
            plan.notes.append(f"{AT_THE_END}: {listing(self._displaced, 8)}.")
        if self._left_alone:
            plan.notes.append(f"Left alone, because changed since: {listing(self._left_alone, 8, '; ')}.")
            plan.data["leftAlone"] = self._left_alone

    def _leave(self, what: str) -> list[Step]:
        self._left_alone.append(what)
        return []

    async def _restored(self, step: Trash) -> Step | None:
        if step.kind in ("view", "comment"):
            self._draft.notes.append(f"Notion cannot bring back a deleted {step.kind}.")
            return None
        if not step.source_id or len(self._steps) <= BULK_ROWS:
            item = await self._objects.get(step.kind, step.id)
            if item is None:
                self._leave(f'"{step.title}", which is deleted for good or no longer shared')
            if item is None or not item.in_trash:
                return None
        else:
            item = await self._objects.source(step.source_id)
        undone_too = {other.id for other in self._steps if isinstance(other, Trash)}
        above = [holder async for holder in self._objects.ancestors(item)] if item else []
        holders = [item, *above] if item and item.id != step.id else above
        if holders and holders[0].in_trash and not undone_too & {holder.id for holder in holders}:
            self._leave(f'"{step.title}", whose parent is in the trash')
            return None
        self._displaced += [f'"{step.title}"'] * (not step.source_id and step.kind != "data_source")
        return Restore(**_subject(step))

    async def _inverse(self, step: ObjectStep) -> list[Step]:
        if isinstance(step, Update):
            return await (self._page_as_before(step) if step.kind == "page" else self._schema_as_before(step))
        if isinstance(step, Move):
            return await self._moved_back(step)
        if step.kind in ("view", "comment"):
            return await self._deleted(step)
        item = await (self._authorship.page(step.id) if step.kind == "page" else self._objects.get(step.kind, step.id))
        if item is None:
            return self._leave(f'"{step.title}", which is deleted for good or no longer shared')
        if item.in_trash:
            return []
        if isinstance(step, Create) and not await self._authorship.owns(step.kind, step.id):
            return self._leave(f"the {step.noun} {item.label}")
        sources = [source["id"] for source in item.sources] if isinstance(item, Database) else []
        return [replace(Trash(**_subject(step)), sources=sources)]

    async def _deleted(self, step: ObjectStep) -> list[Step]:
        try:
            now = await self._draft.session.api.get(step.path)
        except NotionError as error:
            if error.status == 403 and error.code:  # a token may add comments and not read them
                return [Trash(**_subject(step))]
            if is_absent(error):
                return []
            raise
        assert isinstance(step, Create)
        said = [wording(text_from_api(raw.get("rich_text"))) for raw in (now, step.body)]
        if said[0] != said[1] or now.get("name") != step.body.get("name"):
            return self._leave(f'the {step.kind} "{step.title}"')
        return [Trash(**_subject(step))]

    async def _moved_back(self, step: Move) -> list[Step]:
        item = await self._objects.get(step.kind, step.id)
        if item and item.parent == parent_of(step.origin):
            return []
        if step.origin is None:
            self._draft.notes.append(f'"{step.title}" stays where it is: the API cannot write to where it was.')
            return []
        origin = await self._objects.get(*parent_of(step.origin) or ("", ""))
        comes_back = origin and (not origin.in_trash or any(isinstance(s, Trash) for s in self._steps))
        if item is None or item.in_trash or item.parent != parent_of(step.to) or not comes_back:
            return self._leave(f'the place of "{step.title}"')
        self._displaced += [f'"{step.title}"'] * (not step.source_id)
        back: list[Step] = [replace(step, to=step.origin, origin=step.to, values={})]
        if step.values:
            back.append(Update(**_subject(step), body={"properties": step.values}, before={}))
        return back

    async def _page_as_before(self, step: Update) -> list[Step]:
        sent, earlier = step.body.get("properties", {}), step.before.get("properties", {})
        page = await self._present.page(step.id, sent)
        if page is None or page.in_trash:
            return self._leave(f'"{step.title}", which is gone')
        held = await self._present.values(page, earlier)
        values: Json = {}
        for name, value in earlier.items():
            comes_back_empty = self._schema_changed and page.properties.get(name, {}).get("type") not in value
            if comes_back_empty or is_same_value(sent[name], held.get(name)):
                values[name] = value
            elif not is_same_value(value, held.get(name)):
                self._leave(f"{name} of {page.label}")
        fields = self._fields_as_before(step, page)
        if not (values or fields):
            return []
        title = next(
            (plain(text_from_api(value["title"])) for value in values.values() if "title" in value), page.title
        )
        body, before = dict(fields), {field: step.body[field] for field in fields}
        if values:
            body["properties"], before["properties"] = values, {name: sent[name] for name in values}
        return [replace(step, title=title, body=body, before=before)]

    def _fields_as_before(self, step: Update, page: Page) -> Json:
        fields: Json = {}
        for field in step.before.keys() - {"properties"}:
            now, sent = page.setting(field), step.body[field]
            if now == sent or (now == {"type": "file"} and "file_upload" in (sent or {})):
                fields[field] = step.before[field]
            elif now != step.before[field]:
                self._leave(f"the {field.removeprefix('is_')} of {page.label}")
        return fields

    async def _schema_as_before(self, step: Update) -> list[Step]:
        session = self._draft.session
        if not step.before or not await schema_state.is_applied(session, step):
            return []
        if conflict := await schema_state.conflict(session, step):
            return self._leave(conflict)
        title = plain(text_from_api(step.before["title"])) if "title" in step.before else step.title
        return [replace(step, title=title, body=step.before, before=step.body)]


def _subject(step: ObjectStep) -> Json:
    return {name: getattr(step, name) for name in ("kind", "id", "title", "source_id", "sources")}


def _outer_first(trashed: Sequence[Trash], restores: Sequence[Step | None]) -> list[Step | None]:
    """Pages come back in the order that they went, so that siblings keep theirs, but never before their parent."""
    return [restore for _, restore in sorted(zip(trashed, restores, strict=True), key=lambda pair: pair[0].depth)]
