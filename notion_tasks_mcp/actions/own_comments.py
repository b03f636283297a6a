"""Editing and deleting the comments that this connection wrote."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.changes.steps import DeleteComment, EditComment
from notion_tasks_mcp.changes.steps.comments import says, text_of
from notion_tasks_mcp.document.blocks import short_ref
from notion_tasks_mcp.document.richtext import Json, RichText, fold, plain, text_to_api
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import Ambiguous, NotAllowed, NotFound, counted, listing, shorten
from notion_tasks_mcp.ids import parse_id
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.people import People
from notion_tasks_mcp.notion.threads import Thread, shown_words
from notion_tasks_mcp.result import Lasting


@dataclass(frozen=True)
class Comment:
    raw: Json
    words: str
    thread: Thread
    page: Page

    @property
    def quoted(self) -> str:
        return f'"{shorten(self.words)}"'

    def subject(self) -> dict[str, Any]:
        """The arguments that every step on it takes."""
        holder = self.thread.block or self.page
        named = {"kind": "comment", "id": self.raw["id"], "title": shorten(self.words)}
        return named | {"thread_on": holder.id, "before": text_of(self.raw)}


def is_id_of(name: str, item_id: str) -> bool:
    return parse_id(name) == item_id or name.strip() == short_ref(item_id)


async def own_comment(ctx: Context, page: Page, threads: Sequence[Thread], name: str) -> Comment:
    """By its id, by all of its text, or by words from it."""
    comments = [
        Comment(raw, await shown_words(ctx, raw), thread, page) for thread in threads for raw in thread.comments
    ]
    own = [comment for comment in comments if await _is_ours(ctx, comment.raw)]
    found = _matching(own, name)
    if len(found) == 1:
        return found[0]
    known = listing((f"{short_ref(comment.raw['id'])} {comment.quoted}" for comment in found or own), 6, "; ")
    if found:
        raise Ambiguous(f'{len(found)} of your comments match "{shorten(name)}". Name one by its id: {known}')
    if theirs := _matching(comments, name):
        raise NotAllowed(f"{theirs[0].quoted} is someone else's comment. Only this connection's own can be changed.")
    hint = f"Yours: {known}" if own else "This connection has none there."
    raise NotFound(f'No open comment "{shorten(name)}" on {page.label}. {hint}')


def _matching(comments: Sequence[Comment], name: str) -> list[Comment]:
    return (
        [comment for comment in comments if is_id_of(name, comment.raw["id"])]
        or [comment for comment in comments if fold(name) == fold(comment.words)]
        or [comment for comment in comments if fold(name) in fold(comment.words)]
    )


async def _is_ours(ctx: Context, comment: Json) -> bool:
    """A personal token acts as its creator, so only the journal tells its comments from those that they typed."""
    me = await People(ctx).bot()
    is_the_bots = me.get("type") == "bot" and comment["created_by"]["id"] == me["id"]
    return is_the_bots or ctx.runner.journal.knows(comment["id"])


def plan_edit(draft: Draft, comment: Comment, text: RichText) -> None:
    plan, after = draft.plan, text_to_api(text)
    plan.data["comment"] = comment.raw["id"]
    if says(comment.raw, after):
        plan.say("", f"The comment on {comment.page.label} says that already; nothing changed.")
        return
    plan.steps.append(EditComment(**comment.subject(), after=after))
    plan.touches.add(comment.page.id)
    plan.say("edit", f'a comment on {comment.page.label}: {comment.quoted} is now "{shorten(plain(text))}".')


def plan_deletion(draft: Draft, comment: Comment) -> None:
    plan, block, signature = draft.plan, comment.thread.block, comment.raw.get("display_name") or {}
    step = DeleteComment(
        **comment.subject(),
        thread=comment.thread.id,
        parent={"block_id": block.id} if block else {"page_id": comment.page.id},
        signed_as=signature.get("resolved_name") if signature.get("type") == "custom" else None,
    )
    plan.steps.append(step)
    plan.touches.add(comment.page.id)
    plan.data["comment"] = step.id
    plan.say("delete", f"the comment {comment.quoted} on {comment.page.label}.")
    if attachments := comment.raw.get("attachments"):
        draft.notes.append(
            Lasting(f"undo can post its text again, but not its {counted(len(attachments), 'attachment')}.")
        )
