"""The comment endpoints."""

from operator import attrgetter
from typing import Any

from . import envelopes, files, markdown_inline, rich_text, shapes, tree
from .call import Call
from .errors import restricted
from .shapes import Json
from .store import Comment, Node

_TEXT_KEYS = ("rich_text", "markdown")


def render(call: Call, comment: Comment) -> Json:
    authorship = envelopes.authorship(comment)
    del authorship["last_edited_by"]
    uploads = [call.store.uploads[upload_id] for upload_id in comment.attachments]
    attachments = [
        {"category": _category(upload.content_type or ""), "file": files.signed_link(call, upload)}
        for upload in uploads
    ]
    return {
        "object": "comment",
        "id": comment.id,
        "parent": envelopes.parent_of(comment),
        "discussion_id": comment.discussion_id,
        **authorship,
        "rich_text": rich_text.render(call, comment.rich_text),
        "display_name": comment.display_name,
        **({"attachments": attachments} if attachments else {}),
    }


def _category(content_type: str) -> str:
    return next((kind for kind in ("image", "audio", "video", "pdf") if kind in content_type), "productivity")


def _parse_text(call: Call, required: tuple[str, ...] = (), optional: tuple[str, ...] = ()) -> list[Json]:
    key = shapes.one_key(call.body, "body", _TEXT_KEYS)
    value = shapes.record(call.body, "body", (key, *required), optional)[key]
    if key == "markdown":
        return markdown_inline.parse(call, shapes.string(value, "body.markdown"))
    return rich_text.parse(call, value, "body.rich_text")


def _parse_display_name(call: Call, value: Any) -> Json:
    at, author = "body.display_name", call.store.users[call.user_id]
    if value is None:
        return {"type": "integration" if author["type"] == "bot" else "user", "resolved_name": author["name"]}
    shapes.record(value, at, ("type",), ("custom",))
    kind, name = shapes.choice(value["type"], f"{at}.type", ("integration", "user", "custom")), author["name"]
    if kind == "custom":
        name = shapes.record(value.get("custom", shapes.MISSING), f"{at}.custom", ("name",))["name"]
    return {"type": kind, "resolved_name": shapes.string(name, f"{at}.custom.name", 1)}


def _comments_on(call: Call, block: Node) -> list[Comment]:
    return [comment for comment in call.store.comments.values() if comment.parent is block]


def _parse_thread(call: Call, key: str) -> tuple[Node, str]:
    if key == "parent":
        kind, parent_id = shapes.variant(call.body[key], "body.parent", ("page_id", "block_id"))
        parent = (call.page if kind == "page_id" else call.block)(shapes.uuid(parent_id, f"body.parent.{kind}"))
        # A comment on a page joins the discussion that the page already has.
        earlier = _comments_on(call, parent) if kind == "page_id" else []
        return parent, earlier[-1].discussion_id if earlier else call.store.new_id()
    discussion_id = shapes.uuid(call.body[key], "body.discussion_id")
    threads = {comment.discussion_id: comment for comment in call.store.comments.values()}
    anchor = call.find(threads, "discussion", discussion_id).parent
    assert isinstance(anchor, Node)
    return anchor, discussion_id


def create(call: Call) -> Json:
    key = shapes.one_key(call.body, "body", ("parent", "discussion_id"))
    text = _parse_text(call, (key,), ("attachments", "display_name"))
    parent, discussion_id = _parse_thread(call, key)
    tree.require_editable(parent)
    attachments = []
    for item, at in shapes.array(call.body.get("attachments", []), "body.attachments", most=3):
        upload_id = shapes.record(item, at, ("file_upload_id",), ("type",))["file_upload_id"]
        attachments.append(shapes.uuid(upload_id, f"{at}.file_upload_id"))
        files.attach(call, attachments[-1])
    comment = Comment(
        **call.stamp(),
        parent=parent,
        discussion_id=discussion_id,
        rich_text=text,
        display_name=_parse_display_name(call, call.body.get("display_name")),
        attachments=attachments,
    )
    call.store.comments[comment.id] = comment
    return render(call, comment)


def list_all(call: Call) -> Json:
    block = call.block(shapes.uuid(call.parameter("block_id") or shapes.MISSING, "query.block_id"))
    shown, cursor = envelopes.one_page(call, _comments_on(call, block), attrgetter("id"))
    return envelopes.listing("comment", [render(call, comment) for comment in shown], cursor)


def retrieve(call: Call, comment_id: str) -> Json:
    return render(call, call.find(call.store.comments, "comment", comment_id))


def _own_comment(call: Call, comment_id: str) -> Comment:
    comment = call.find(call.store.comments, "comment", comment_id)
    if comment.created_by != call.user_id:
        raise restricted("A connection can change only the comments that it made.")
    return comment


def update(call: Call, comment_id: str) -> Json:
    comment = _own_comment(call, comment_id)
    comment.rich_text, comment.edited = _parse_text(call), call.now
    return render(call, comment)


def delete(call: Call, comment_id: str) -> Json:
    return render(call, call.store.comments.pop(_own_comment(call, comment_id).id))
