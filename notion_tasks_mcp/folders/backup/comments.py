"""Restoring comments. Each is the integration's own, under the name of whoever wrote it."""

from notion_tasks_mcp.changes.steps import Create
from notion_tasks_mcp.document.fitting import fitted_field
from notion_tasks_mcp.document.richtext import Json, plain, text_from_api, text_to_api
from notion_tasks_mcp.document.wire import hosted_url
from notion_tasks_mcp.drafting.copy.copier import Copier
from notion_tasks_mcp.errors import NotionError, shorten
from notion_tasks_mcp.folders.backup.format import Manifest, Record
from notion_tasks_mcp.folders.backup.gaps import Gaps
from notion_tasks_mcp.ids import placeholder
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.notion.session import Session

MAX_ATTACHMENTS = 3
ON_THE_PAGE = "Comments on a block that is not restored are on its page"


async def may_comment(session: Session, parent: Page | Source) -> bool:
    """Only reading can be tried. A comment whose outcome is unknown could not be looked for without it either."""
    try:
        await session.api.get("comments", {"block_id": parent.id, "page_size": 1})
    except NotionError as error:
        if not error.code or error.status not in (400, 403, 404):
            raise
        return error.status != 403
    return True


async def comment_steps(record: Record, manifest: Manifest, copier: Copier, gaps: Gaps) -> list[Create]:
    """Call it before anything is written, so that the ids of the blocks that they are on are learnt."""
    steps = []
    threads: dict[str, str] = {}
    for comment in record.comments if record.id in copier.copies else ():
        text = fitted_field(copier.relinked(text_from_api(comment["rich_text"])), copier.draft.notes)
        body: Json = {"rich_text": text_to_api(text)}
        if author := _author(comment, manifest):
            body["display_name"] = {"type": "custom", "custom": {"name": author}}
        if attachments := await _attachments(comment, record, copier):
            body["attachments"] = attachments
        key, holder = _holder(comment, record, copier, gaps)
        step = Create(
            kind="comment", id=placeholder(), title=shorten(plain(text)), body=body, thread_on=holder, inside_new=True
        )
        if thread := threads.get(comment["discussion_id"]):
            body["discussion_id"] = thread
        else:
            body["parent"] = {key: holder}
            step.new_thread = threads[comment["discussion_id"]] = placeholder()
        steps.append(step)
    return steps


def _holder(comment: Json, record: Record, copier: Copier, gaps: Gaps) -> tuple[str, str]:
    """The key by which a request names what the comment is on, and its id."""
    block_id = comment["parent"].get("block_id")
    if block_id != record.id and block_id in copier.copies:
        copier.draft.writer.wanted.add(copier.copies[block_id])
        return "block_id", copier.copies[block_id]
    if block_id not in (None, record.id):
        gaps.add(ON_THE_PAGE, f'"{record.title}"')
    return "page_id", copier.copies[record.id]


def _author(comment: Json, manifest: Manifest) -> str | None:
    person = manifest.people.get((comment.get("created_by") or {}).get("id", ""))
    return (comment.get("display_name") or {}).get("resolved_name") or (person.name if person else None)


async def _attachments(comment: Json, record: Record, copier: Copier) -> list[Json]:
    what, attachments = f'an attachment of a comment in "{record.title}"', comment.get("attachments") or []
    for _ in attachments[MAX_ATTACHMENTS:]:
        copier.lose(f"{what} (the API takes {MAX_ATTACHMENTS})")
    holder = f"comments/{comment['id']}"
    uploads = [await copier.upload(hosted_url(attached), holder, what) for attached in attachments[:MAX_ATTACHMENTS]]
    return [{"type": "file_upload", "file_upload_id": upload} for upload in uploads if upload]
