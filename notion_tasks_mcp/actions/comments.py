"""Reading and writing comments."""

from functools import partial
from typing import Any, Self

from pydantic import model_validator

from notion_tasks_mcp.actions.own_comments import is_id_of, own_comment, plan_deletion, plan_edit
from notion_tasks_mcp.actions.reading import MAX_PAGES, pages_named
from notion_tasks_mcp.actions.selection import distinct
from notion_tasks_mcp.api.concurrency import each_in_order
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import LongRead, Write, action, arg
from notion_tasks_mcp.calls.paging import page_of_lines
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.steps import Create
from notion_tasks_mcp.document.blocks import Block, short_ref
from notion_tasks_mcp.document.fitting import fitted_field
from notion_tasks_mcp.document.richtext import Json, fold, plain, text_to_api
from notion_tasks_mcp.drafting.content import looked_up
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.editing.places import chosen, find_blocks, places
from notion_tasks_mcp.errors import Ambiguous, NotFound, counted, listing, shorten
from notion_tasks_mcp.ids import compact, placeholder
from notion_tasks_mcp.markdown import parse_inline
from notion_tasks_mcp.markdown.entities import escape_templates
from notion_tasks_mcp.notion.ahead import with_bodies_ahead
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.people import People
from notion_tasks_mcp.notion.threads import Thread, comment_text, commentable, shown_words, threads_on
from notion_tasks_mcp.result import Result

# Notion lists comments one block at a time, so a whole minute's requests go on a page of this size.
BLOCKS_CHECKED_UNASKED = 150


class GetComments(LongRead):
    page: list[str] = arg(
        'one or several; "Parent/*" is its subpages', min_length=1, max_length=MAX_PAGES, also=("id", "url", "title")
    )
    inline: bool | None = arg(
        f"comments on blocks too, at a request a block; default: up to {BLOCKS_CHECKED_UNASKED} blocks",
        default=None,
        also=("includeInline", "blocks"),
    )


@action(example={"page": "Launch plan"}, listed="getComments(page)", also=("listComments", "readComments"))
async def get_comments(ctx: Context, args: GetComments) -> Result:
    """Read a page's open comment threads, each with the text that it is on."""
    with_blocks = [] if args.inline is False else args.page
    found = await with_bodies_ahead(ctx, with_blocks, lambda: each_in_order(partial(pages_named, ctx), args.page))
    pages = distinct([page for named in found for page in named])
    has_headings = len(pages) > 1 or args.page[0].endswith("/*")
    lines: list[str] = []
    records: list[dict[str, Any]] = []
    unchecked, allowance = 0, BLOCKS_CHECKED_UNASKED
    for page in pages:
        blocks = [] if args.inline is False else commentable(await ctx.trees.whole(page.id))
        checked = blocks if args.inline else blocks[:allowance]
        unchecked, allowance = unchecked + len(blocks) - len(checked), allowance - len(checked)
        own_lines, own_records = await _threads_of(ctx, page, checked)
        lines += [f"# {page.label}", *own_lines] if has_headings and own_lines else own_lines
        records += ({"page": page.id} | record if has_headings else record for record in own_records)
    if unchecked:
        lines.append(f"{counted(unchecked, 'later block')} went unchecked; inline:true checks all.")
    none = "No open comments on the page itself." if args.inline is False else "No open comments."
    return Result(page_of_lines(lines if records else [none, *lines], args), {"threads": records})


async def _threads_of(ctx: Context, page: Page, checked: list[Block]) -> tuple[list[str], list[dict[str, Any]]]:
    """As lines of the reply, and as records."""
    threads = await threads_on(ctx, page, checked)
    unsigned = [comment for thread in threads for comment in thread.comments if not _shown_author(comment)]
    authors = await People(ctx).names_of(comment["created_by"]["id"] for comment in unsigned)
    records = [await _record(ctx, thread, authors) for thread in threads]
    lines = []
    for thread, record in zip(threads, records, strict=True):
        anchor = f'"{shorten(record["anchor"], 80)}"' if thread.block else "the page"
        lines.append(f"Thread {short_ref(thread.id)} on {anchor}")
        lines += (f"- {c['author']}, {c['time'][:10]}: {c['text']}".replace("\n", "\n  ") for c in record["comments"])
    return list(map(escape_templates, lines)), records


async def _record(ctx: Context, thread: Thread, authors: dict[str, str]) -> dict[str, Any]:
    comments = [
        {
            "id": raw["id"],
            "author": _shown_author(raw) or authors[compact(raw["created_by"]["id"])],
            "time": raw["created_time"],
            "text": await comment_text(ctx, raw),
        }
        for raw in thread.comments
    ]
    anchor = thread.block and (thread.block.words or thread.block.type)
    return {"id": thread.id, "block": thread.block and thread.block.id, "anchor": anchor, "comments": comments}


def _shown_author(comment: Json) -> str | None:
    return (comment.get("display_name") or {}).get("resolved_name")


class AddComment(Write):
    page: str = arg(also=("id", "url"))
    text: str = arg("inline markdown", default="", also=("comment", "markdown", "content", "body", "message"))
    block: str | None = arg("start a thread on this block: first words or id", default=None, also=("on", "anchor"))
    thread: str | None = arg(
        "reply in this thread: its id from getComments, or words from it", default=None, also=("discussion", "replyTo")
    )
    edit: str | None = arg(
        "give text to this comment of yours: words from it, or its id", default=None, also=("update", "replace")
    )
    delete: str | None = arg("delete this comment of yours; give no text", default=None, also=("remove",))

    @model_validator(mode="after")
    def _has_words(self) -> Self:
        if not all(name.strip() for name in (self.edit, self.delete) if name is not None):
            raise ValueError("Name the comment by words from it, or by its id")
        if self.delete and (self.text or self.edit):
            raise ValueError("delete takes neither text nor edit")
        if not (self.delete or self.text.strip()):
            raise ValueError("text is empty" if "text" in self.model_fields_set else "text is missing")
        return self


@action(
    example={"page": "Launch plan", "text": "<mention>@Ada</mention> is this still true?", "block": "We ship in May"},
    listed="addComment(page,text)",
    also=("createComment", "comment", "replyToComment"),
)
async def add_comment(ctx: Context, args: AddComment) -> Plan:
    """Comment on a page or a block, reply in a thread, or edit or delete a comment of yours."""
    draft = Draft(ctx, dry_run=args.dry_run)
    page = await with_bodies_ahead(ctx, [args.page] if args.block else [], lambda: ctx.names.page(args.page))
    text = fitted_field(await looked_up(draft, parse_inline(args.text.strip())), draft.notes)
    block = None
    if args.block:
        found = find_blocks(list(places(await ctx.trees.whole(page.id))), args.block)
        block = chosen(found, args.block, every=False, notes=draft.notes)[0].block
    thread = await _thread(ctx, page, block, args.thread) if args.thread else None
    if name := args.edit or args.delete:
        threads = [thread] if thread else await _threads_for(ctx, page, block, name)
        comment = await own_comment(ctx, page, threads, name)
        if args.edit:
            plan_edit(draft, comment, text)
        else:
            plan_deletion(draft, comment)
        return draft.plan
    block = thread.block if thread else block
    place: Json = {"parent": {"block_id": block.id} if block else {"page_id": page.id}}
    step = Create(
        kind="comment",
        id=placeholder(),
        title=shorten(plain(text)),
        body=({"discussion_id": thread.id} if thread else place) | {"rich_text": text_to_api(text)},
        thread_on=block.id if block else page.id,
        lookalikes=[comment["id"] for comment in thread.comments] if thread else [],
    )
    draft.plan.steps.append(step)
    where = f'"{shorten(block.words or block.type, 40)}" in {page.label}' if block else page.label
    draft.plan.say("add", f"a {'reply in the thread' if thread else 'comment'} on {where}.")
    draft.plan.data["comment"] = step.id
    return draft.plan


async def _threads_for(ctx: Context, page: Page, block: Block | None, name: str) -> list[Thread]:
    """Those among which to look for a thread or comment. Every block is asked only if that is needed."""
    threads = await threads_on(ctx, page, [block] if block else [])
    if block:
        return [thread for thread in threads if thread.block]
    ids = [item_id for thread in threads for item_id in (thread.id, *(raw["id"] for raw in thread.comments))]
    if any(is_id_of(name, item_id) for item_id in ids):
        return threads
    return await threads_on(ctx, page, commentable(await ctx.trees.whole(page.id)))


async def _thread(ctx: Context, page: Page, block: Block | None, name: str) -> Thread:
    threads = await _threads_for(ctx, page, block, name)
    words = {}
    for thread in threads:
        said = [await shown_words(ctx, comment) for comment in thread.comments]
        words[thread.id] = " ".join([*said, thread.block.words if thread.block else ""])
    found = [t for t in threads if is_id_of(name, t.id)] or [t for t in threads if fold(name) in fold(words[t.id])]
    if len(found) == 1:
        return found[0]
    known = listing((f'{short_ref(t.id)} "{shorten(words[t.id], 40)}"' for t in found or threads), 6, "; ")
    if found:
        raise Ambiguous(f'{len(found)} threads match "{shorten(name)}". Name one by its id: {known}')
    hint = f" Threads: {known}" if threads else ""
    raise NotFound(f'No open thread "{shorten(name)}" on {page.label}.{hint}')
