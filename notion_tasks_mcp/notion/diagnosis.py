"""The usual reasons for a first call to fail, checked one by one. Nothing is written."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from uuid import uuid4

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError, NotionTasksError, counted, listing
from notion_tasks_mcp.notion.objects import Page, item_from_api
from notion_tasks_mcp.notion.session import Session

_GRANT = "Grant it under Capabilities at notion.so/profile/integrations."
_SHARE = "In Notion, open a page, then ••• > Connections, and add the integration; its subpages come with it."


@dataclass(frozen=True)
class Finding:
    level: str
    """ok; warn, if some actions will fail; or fail, if none will work."""
    text: str


async def diagnose(session: Session) -> AsyncIterator[Finding]:
    try:
        me = await session.api.get("users/me")
        workspace = (me.get("bot") or {}).get("workspace_name")
        yield Finding("ok", f'The token works, as "{me.get("name")}"' + (f' in "{workspace}".' if workspace else "."))
        if await _is_denied(session, "POST", "search", {"page_size": 1}):
            yield Finding("fail", f"The capability to read content is missing. {_GRANT}")
            return
        reply = await session.api.repeatable("POST", "search", {"page_size": 100})
        seen = [item_from_api(raw) for raw in reply["results"] if _is_readable(raw)]
        if root := await session.reach.root_id():
            seen = [await session.names.page_or_wiki(root)]
            yield Finding("ok", f"Confined to {seen[0].label}.")
        elif seen:
            amount = (
                "over 100 pages and databases"
                if reply["has_more"]
                else counted(len(seen), "page or database", "pages and databases")
            )
            more = ", …" if len(seen) > 3 else ""
            yield Finding("ok", f"It sees {amount}: {listing(item.label for item in seen[:3])}{more}")
        elif reply["has_more"]:
            yield Finding("warn", "The first pages that search gives are all in the trash, or closed to this token.")
        else:
            yield Finding("fail", f"Nothing is shared with it. {_SHARE} A new share can take a minute to show.")
        async for finding in _capabilities(session, next((item.id for item in seen if isinstance(item, Page)), None)):
            yield finding
    except NotionTasksError as error:
        yield Finding("fail", str(error))


def _is_readable(hit: Json) -> bool:
    """Search may give a page that is in the trash, or little more than the id of one that the token cannot open."""
    return "parent" in hit and not hit.get("in_trash")


async def _capabilities(session: Session, page_id: str | None) -> AsyncIterator[Finding]:
    # Writes are tried on a page that does not exist: 403 means no capability, and 404 changes nothing.
    nowhere = str(uuid4())
    words = [{"text": {"content": "check"}}]
    probes: list[tuple[str, str, str, str, Json | None]] = [
        ("read content", "every action", "GET", f"pages/{page_id or nowhere}", None),
        ("read comments", "getComments", "GET", f"comments?block_id={page_id or nowhere}", None),
        ("list users", "getUsers, and naming people not yet seen in a value", "GET", "users", None),
    ]
    if not session.settings.read_only:
        probes += [
            ("insert content", "creating and copying", "POST", "pages", {"parent": {"page_id": nowhere}}),
            ("update content", "editing, trashing and undo", "PATCH", f"pages/{nowhere}", {"in_trash": False}),
            ("insert comments", "addComment", "POST", "comments", {"parent": {"page_id": nowhere}, "rich_text": words}),
        ]
    allowed = []
    for capability, needed_for, method, path, body in probes:
        if await _is_denied(session, method, path, body):
            level = "fail" if capability == "read content" else "warn"
            advice = f"{_GRANT} A personal access token never has it." if capability == "list users" else _GRANT
            yield Finding(level, f"The capability to {capability} is missing; {needed_for} will fail. {advice}")
        else:
            allowed.append(capability)
    if allowed:
        yield Finding("ok", f"Not denied: {listing(allowed)}.")


async def _is_denied(session: Session, method: str, path: str, body: Json | None) -> bool:
    try:
        await session.api.repeatable(method, path, body)
    except NotionError as error:
        if not error.code or error.status not in (400, 403, 404):
            raise
        return error.status == 403
    return False
