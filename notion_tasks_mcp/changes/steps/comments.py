"""Rewording and deleting a comment of this connection's. A new one is made by `Create`."""

from dataclasses import dataclass, replace
from typing import Self

from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.steps.base import Bound, Effect, ObjectStep, Request, Skip, Target, Undoing
from notion_tasks_mcp.changes.steps.create import Create
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.identity import is_unchanged
from notion_tasks_mcp.document.richtext import Json, text_from_api, text_to_api
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.ids import placeholder
from notion_tasks_mcp.notion.objects import get_if_there, is_absent

AT_THE_END = "A comment comes back as a new one, dated now and last in its thread."


def text_of(comment: Json) -> list[Json]:
    """As a request would give it."""
    return text_to_api(text_from_api(comment["rich_text"]))


def says(comment: Json, text: list[Json]) -> bool:
    sent, held = (Block("paragraph", text=text_from_api(runs)) for runs in (text, comment["rich_text"]))
    return is_unchanged(sent, held)


@dataclass(kw_only=True)
class _OnComment(ObjectStep):
    thread_on: str
    """The page or block that holds its thread."""
    before: list[Json]
    """Its text as the plan read it."""

    @property
    def _name(self) -> str:
        return f"the comment {self.label}"

    def targets(self) -> list[Target]:
        return [("block", self.thread_on)]

    async def _open_comments(self, api: Api) -> dict[str, Json] | None:
        """By id, or None if their holder is gone. No recording shows how a deleted comment answers by its own id."""
        try:
            listed = await api.results("GET", "comments", query={"block_id": self.thread_on})
        except NotionError as error:
            if not is_absent(error):
                raise
            return None
        return {raw["id"]: raw if "rich_text" in raw else await api.get(f"comments/{raw['id']}") for raw in listed}

    async def _present(self, api: Api) -> Json | None:
        return (await self._open_comments(api) or {}).get(self.id)


@dataclass(kw_only=True)
class EditComment(_OnComment):
    after: list[Json]

    def request(self) -> Request:
        return "PATCH", self.path, {"rich_text": self.after}

    def effect(self) -> Effect:
        return 1, self.noun, "edited"

    async def confirm(self, now: Now, *, in_doubt: bool) -> "EditComment | Skip":
        comment = await self._present(now.session.api)
        if comment is None:
            return Skip.gone(self._name, in_doubt=in_doubt)
        return self if says(comment, self.before) or says(comment, self.after) else Skip(self._name)

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        comment = await self._present(look.api)
        return [{}] if comment and says(comment, self.after) else []

    async def inverse(self, undoing: Undoing) -> list["EditComment"]:
        comment = await self._present(undoing.present.session.api)
        if comment and says(comment, self.after):
            return [EditComment(**self.subject(), thread_on=self.thread_on, before=self.after, after=self.before)]
        if comment is None or not says(comment, self.before):
            undoing.left_alone.append(self._name if comment else f"{self._name}, which is deleted or resolved")
        return []


@dataclass(kw_only=True)
class DeleteComment(_OnComment):
    thread: str
    parent: Json
    """Where it starts a new thread, if an undo finds its own gone."""
    signed_as: str | None = None
    """The name that it bears in place of the integration's."""

    def request(self) -> Request:
        return "DELETE", self.path, None

    def effect(self) -> Effect:
        return 1, self.noun, "deleted"

    def as_saved(self, reply: Json) -> Self:
        """The reply has its last text, so even an edit that came just before can be brought back."""
        return replace(self, before=text_of(reply)) if "rich_text" in reply else self

    async def confirm(self, now: Now, *, in_doubt: bool) -> "DeleteComment | Skip":
        comment = await self._present(now.session.api)
        if comment is None:
            return Skip.gone(self._name, in_doubt=in_doubt)
        return self if says(comment, self.before) else Skip(self._name)

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        comments = await self._open_comments(look.api)
        return [{}] if comments is not None and self.id not in comments else []

    async def inverse(self, undoing: Undoing) -> list[Create]:
        api = undoing.present.session.api
        holder = await get_if_there(api, f"blocks/{self.thread_on}")
        comments = await self._open_comments(api) if holder and not holder.get("in_trash") else None
        if comments is None:
            undoing.left_alone.append(f"{self._name}, whose page or block is gone")
            return []
        if self.id in comments:
            return []
        has_thread = any(comment.get("discussion_id") == self.thread for comment in comments.values())
        body: Json = {"discussion_id": self.thread} if has_thread else {"parent": self.parent}
        body["rich_text"] = self.before
        if self.signed_as:
            body["display_name"] = {"type": "custom", "custom": {"name": self.signed_as}}
        step = Create(
            kind="comment",
            id=placeholder(),
            title=self.title,
            body=body,
            thread_on=self.thread_on,
            lookalikes=list(comments),
        )
        undoing.remade[self.id] = step.id
        undoing.notes.append(AT_THE_END)
        return [step]
