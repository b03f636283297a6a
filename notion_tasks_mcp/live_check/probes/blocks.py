"""What Notion does to blocks beyond what was asked."""

from notion_tasks_mcp.live_check.comparing import Comparison, Trial
from notion_tasks_mcp.live_check.lab import Lab, dashed, holds_id, is_refused, paragraph, text
from notion_tasks_mcp.live_check.probes.declaration import Met, probe
from notion_tasks_mcp.mirror.records import SETTLED_SECONDS


def _appending_and_undoing(lab: Lab, markdown: str) -> Trial:
    """If Notion alters what we wrote, an undo may take that for a person's work and leave it."""

    async def trial() -> Comparison:
        page = await lab.page("Undone")
        await lab.act_and_undo("editPage", page=page, edits=[{"op": "append", "markdown": markdown}])
        return await lab.lines(page), []

    return trial


@probe("bumps_page", "leaves_page")
async def nested_block_edit(lab: Lab) -> Met:
    table = await lab.table("Nested")
    made = await lab.notion.run("createPage", {"parent": table.id, "title": "Row", "markdown": "- outer\n  - inner"})
    row = dashed(made.data["id"])
    [outer] = await lab.children(row)
    [inner] = await lab.children(outer["id"])

    async def is_found_by(word: str) -> bool:
        found = await lab.act("search", query=word, under=table.id, content=True)
        return holds_id(found, row)

    before = (await lab.api.get(f"pages/{row}"))["last_edited_time"]
    await lab.clock.sleep(SETTLED_SECONDS + 1)
    await is_found_by("inner")  # a content search keeps the row's text for as long as its edit time stays
    await lab.api.write("PATCH", f"blocks/{inner['id']}", {"bulleted_list_item": {"rich_text": text("later")}})
    await lab.let_queries_catch_up()
    after = (await lab.api.get(f"pages/{row}"))["last_edited_time"]

    async def the_edit_is_seen() -> Comparison:
        is_found = await is_found_by("later")
        await lab.act("undo", change=made.change)
        is_spared = not (await lab.api.get(f"pages/{row}"))["in_trash"]
        return {"found": is_found, "spared by undo": is_spared}, {"found": True, "spared by undo": True}

    return Met("leaves_page" if after == before else "bumps_page", the_edit_is_seen)


@probe("refused", "accepted")
async def append_after_trashed_block(lab: Lab) -> Met:
    page = await lab.page("Anchor", paragraph("a"), paragraph("b"), paragraph("c"))
    anchor = (await lab.children(page))[1]["id"]
    await lab.api.write("DELETE", f"blocks/{anchor}")
    body = {"children": [paragraph("new")], "position": {"type": "after_block", "after_block": {"id": anchor}}}
    if await is_refused(lab.api.write("PATCH", f"blocks/{page}/children", body)):
        return Met("refused")
    lines = await lab.lines(page)
    harm = "If someone deletes a block just as we insert after it, the text is misplaced and the receipt is silent."
    remark = f'After the deleted "b", the page reads {lines}.'
    return Met("accepted", harm=None if lines == ["a", "new", "c"] else harm, remark=remark)


@probe("at_end", "in_place")
async def restored_block_place(lab: Lab) -> Met:
    async def a_deleted_block_returns_to_its_place() -> Comparison:
        other = await lab.page("Returned", paragraph("one"), paragraph("two"), paragraph("three"))
        await lab.act_and_undo("editPage", page=other, edits=[{"op": "delete", "block": "two"}])
        return await lab.lines(other), ["one", "two", "three"]

    page = await lab.page("Restored", paragraph("a"), paragraph("b"))
    first = (await lab.children(page))[0]["id"]
    await lab.api.write("DELETE", f"blocks/{first}")
    await lab.api.write("PATCH", f"blocks/{first}", {"in_trash": False})
    outcome = "in_place" if (await lab.lines(page)).index("a") == 0 else "at_end"
    return Met(outcome, a_deleted_block_returns_to_its_place)


@probe("none", "added")
async def callout_icon(lab: Lab) -> Met:
    page = await lab.page("Callout", {"type": "callout", "callout": {"rich_text": text("Mind")}})
    [block] = await lab.children(page)
    outcome = "added" if block["callout"].get("icon") else "none"
    return Met(outcome, _appending_and_undoing(lab, "<callout>Mind</callout>"))


@probe("slash_added", "kept")
async def bare_host_links(lab: Lab) -> Met:
    url = "https://example.com"
    run = {"type": "text", "text": {"content": "link", "link": {"url": url}}}
    [block] = await lab.children(await lab.page("Link", {"type": "paragraph", "paragraph": {"rich_text": [run]}}))
    saved = block["paragraph"]["rich_text"][0]["text"]["link"]["url"]
    return Met({f"{url}/": "slash_added", url: "kept"}[saved], _appending_and_undoing(lab, f"[link]({url})"))
