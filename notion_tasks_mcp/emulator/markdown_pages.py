"""The markdown endpoints, in the v1 dialect."""

import re
from typing import Any

from . import block_requests, envelopes, markdown_merge, markdown_reader, markdown_writer, shapes, times, tree
from .call import Call
from .errors import ApiError, invalid
from .markdown_merge import Outline
from .shapes import Json
from .store import DATABASE, Draft, Node, Source

MAX_NEW_BLOCKS = 5000
_DELETING = ("allow_deleting_content",)
_COMMANDS = {
    "replace_content": (("new_str",), _DELETING),
    "update_content": (("content_updates",), _DELETING),
    "insert_content": (("content",), ("after", "position")),
    "replace_content_range": (("content", "content_range"), _DELETING),
}


def _require_v1(version: Any, at: str) -> None:
    if shapes.choice("v1" if version is None else version, at, ("v1", "v2")) == "v2":
        raise invalid("The emulator does not speak markdown_version v2.")


def parse_new_page(call: Call, parent: Node | Source | None) -> tuple[list[Draft], list[Json]]:
    """The body of a new page, and the heading that is its title if none is given."""
    _require_v1(call.body.get("markdown_version"), "body.markdown_version")
    drafts = markdown_reader.parse(call, shapes.string(call.body["markdown"], "body.markdown"))
    if block_requests.count_blocks(drafts) > MAX_NEW_BLOCKS:
        raise invalid(f"The markdown has more than {MAX_NEW_BLOCKS} blocks.")
    markdown_merge.check(call, drafts, None, parent.database if isinstance(parent, Source) else parent)
    headings = [draft for draft in drafts if draft.type == "heading_1"]
    # A leading heading that is the only one leaves the body, even when the page is given another title.
    if len(headings) == 1 and len(drafts) > 1 and drafts[0] is headings[0] and not headings[0].children:
        del drafts[0]
    return drafts, headings[0].content["rich_text"] if headings else []


def _render(call: Call, node: Node) -> Json:
    outline = Outline(call, node)
    return {
        "object": "page_markdown",
        "id": node.id,
        "markdown": markdown_writer.write(call, outline.drafts),
        "truncated": outline.is_truncated,
        "unknown_block_ids": outline.unknown_ids[: shapes.MAX_ITEMS],
    }


def retrieve(call: Call, page_id: str) -> Json:
    _require_v1(call.parameter("markdown_version"), "query.markdown_version")
    node = call.block(page_id)
    return _render(call, call.page(page_id) if node.type == DATABASE else node)


def update(call: Call, page_id: str) -> Json:
    command = shapes.choice(call.body.get("type", shapes.MISSING), "body.type", _COMMANDS)
    body = shapes.record(call.body, "body", ("type", command), ("allow_async", "markdown_version"))
    _require_v1(body.get("markdown_version"), "body.markdown_version")
    fields = shapes.record(body[command], f"body.{command}", *_COMMANDS[command])
    page = call.page(page_id)
    if not call.flag("allow_async"):
        return _edit(call, page, command, fields)
    task_id = f"task_{call.store.passing_id().replace('-', '')}"
    task = call.store.async_tasks[task_id] = {
        "object": "async_task",
        "id": task_id,
        "status": "queued",
        "status_url": envelopes.api_url(call, f"async_tasks/{task_id}"),
        "created_time": times.precise(call.now),
        "operation": {"surface": "rest", "name": "PATCH /v1/pages/:page_id/markdown"},
    }

    def run() -> None:
        try:
            task.update(status="succeeded", result=_edit(call, page, command, fields))
        except ApiError as error:
            task.update(status="failed", error=error.body())

    call.store.schedule(0, run)
    return {**task, "poll_after_seconds": 2}


def retrieve_task(call: Call, task_id: str) -> Json:
    if task_id not in call.store.async_tasks:
        raise call.not_found("async task", task_id)
    return call.store.async_tasks[task_id]


def _edit(call: Call, page: Node, command: str, fields: Json) -> Json:
    tree.require_editable(page)
    at = f"body.{command}"
    warnings: list[Json] = []
    texts = {
        key: shapes.string(fields[key], f"{at}.{key}")
        for key in ("new_str", "content", "content_range", "after")
        if key in fields
    }
    markdown = _render(call, page)["markdown"]
    if command == "replace_content":
        markdown = texts["new_str"]
    elif command == "update_content":
        markdown, warnings = _updated(markdown, fields["content_updates"], f"{at}.content_updates")
    elif command == "replace_content_range":
        start, end = _selection(markdown, texts["content_range"])
        markdown = markdown[:start] + texts["content"] + markdown[end:]
    else:
        index = _insertion_point(markdown, fields, at)
        markdown = "\n".join((markdown[:index], "", texts["content"], "", markdown[index:]))
    may_delete = shapes.boolean(fields.get("allow_deleting_content", False), f"{at}.allow_deleting_content")
    drafts = markdown_reader.parse(call, markdown)
    markdown_merge.check(call, drafts, page, None)
    markdown_merge.merge(call, page, drafts, may_delete_children=may_delete)
    call.touch(page)
    return {**_render(call, page), **({"warnings": warnings} if warnings else {})}


def _updated(markdown: str, updates: Any, at: str) -> tuple[str, list[Json]]:
    warnings = []
    for entry, where in shapes.array(updates, at, least=1):
        shapes.record(entry, where, ("old_str", "new_str"), ("replace_all_matches",))
        old, new = shapes.string(entry["old_str"], f"{where}.old_str", 1), shapes.string(entry["new_str"], where)
        replaces_all = shapes.boolean(entry.get("replace_all_matches", False), f"{where}.replace_all_matches")
        if (matches := markdown.count(old)) > 1 and not replaces_all:
            raise invalid(f"Found {matches} matches for {old!r}. Give more context, or set replace_all_matches.")
        if not matches:
            warnings.append({"code": "no_match", "message": f"No matches found for {old!r}."})
        markdown = markdown.replace(old, new)
    # An entry that matches nothing is an error only if no other one applies.
    if len(warnings) == len(updates):
        raise invalid(warnings[0]["message"])
    return markdown, warnings


def _selection(markdown: str, selector: str) -> tuple[int, int]:
    """The range of `first words...last words`."""
    first, _, last = (selector, "", "") if selector in markdown else selector.partition("...")
    start = markdown.find(first)
    end = markdown.find(last, start + len(first))
    if not selector or start < 0 or end < 0:
        raise invalid(f"No matches found for {selector!r}.")
    if not last and markdown.count(first) > 1:
        raise invalid(f"Found several matches for {selector!r}. Give more context.")
    return start, end + len(last)


def _insertion_point(markdown: str, fields: Json, at: str) -> int:
    if "after" not in fields:
        position = shapes.record(fields.get("position", {"type": "end"}), f"{at}.position", ("type",))
        return (
            0 if shapes.choice(position["type"], f"{at}.position.type", ("start", "end")) == "start" else len(markdown)
        )
    shapes.record(fields, at, ("content", "after"))
    # After the whole top-level block in which the selection ends.
    end = _selection(markdown, fields["after"])[1]
    if fields["after"].endswith("\n"):
        end -= 1  # a line's break belongs to that line, not to the next block
    following = re.search(r"\n(?!\t|</|<(summary|tr|td)>)", markdown[end:])
    return end + following.start() if following else len(markdown)
