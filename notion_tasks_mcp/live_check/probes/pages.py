"""Pages that are in the trash, locked or archived, and comments on them."""

from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.live_check.comparing import Comparison
from notion_tasks_mcp.live_check.lab import Lab, is_refused, paragraph, text
from notion_tasks_mcp.live_check.probes.declaration import Met, probe


@probe("marked", "unmarked", "not_found")
async def blocks_of_a_trashed_page(lab: Lab) -> Met:
    page = await lab.page("Trashed", paragraph("a"))
    [block] = await lab.children(page)
    await lab.api.write("PATCH", f"pages/{page}", {"in_trash": True})

    async def a_trashed_page_comes_back_whole() -> Comparison:
        other = await lab.page("Back", paragraph("one"))
        await lab.act_and_undo("trashPages", pages=[other])
        return await lab.lines(other), ["one"]

    try:
        is_marked = (await lab.api.get(f"blocks/{block['id']}"))["in_trash"]
    except NotionError as error:
        if error.status != 404:
            raise
        return Met("not_found", a_trashed_page_comes_back_whole)
    return Met("marked" if is_marked else "unmarked", a_trashed_page_comes_back_whole)


@probe("writable", "refused")
async def locked_page(lab: Lab) -> Met:
    page = await lab.page("Locked")
    await lab.api.write("PATCH", f"pages/{page}", {"is_locked": True})
    appending = lab.api.write("PATCH", f"blocks/{page}/children", {"children": [paragraph("a")]})
    outcome = "refused" if await is_refused(appending) else "writable"
    await lab.api.write("PATCH", f"pages/{page}", {"is_locked": False})
    return Met(outcome)


@probe("archives", "ignored", "refused")
async def archiving_a_row(lab: Lab) -> Met:
    row = await lab.row(await lab.table("Archiving"), "Dill")
    if await is_refused(lab.api.write("PATCH", f"pages/{row}", {"is_archived": True})):
        return Met("refused", harm="The restore of a backup with archived rows stops at its last steps.")
    if not (await lab.api.get(f"pages/{row}")).get("is_archived"):
        return Met("ignored", harm="The archived rows of a backup are restored as active ones, unannounced.")
    return Met("archives")


@probe("shown", "ignored", "refused")
async def comment_author_names(lab: Lab) -> Met:
    body = {"parent": {"page_id": await lab.page("Signed")}, "rich_text": text("a")}
    signed = body | {"display_name": {"type": "custom", "custom": {"name": "Ada"}}}
    try:
        comment = await lab.api.write("POST", "comments", signed)
    except NotionError as error:
        if error.status != 400:
            raise
        return Met("refused", harm="The restore of a backup stops at its comments.")
    if (comment.get("display_name") or {}).get("resolved_name") != "Ada":
        return Met("ignored", harm="Restored comments do not show who wrote them.")
    return Met("shown")


@probe("replies_stay", "replies_go")
async def deleting_a_first_comment(lab: Lab) -> Met:
    page = await lab.page("Discussed")
    first = await lab.api.write("POST", "comments", {"parent": {"page_id": page}, "rich_text": text("a")})
    reply = await lab.api.write("POST", "comments", {"discussion_id": first["discussion_id"], "rich_text": text("b")})
    await lab.api.write("DELETE", f"comments/{first['id']}", None)
    listed = await lab.api.results("GET", "comments", query={"block_id": page})
    if reply["id"] in (comment["id"] for comment in listed):
        return Met("replies_stay")
    return Met("replies_go", harm="Deleting a comment that opens a thread loses the replies to it.")
