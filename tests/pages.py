"""Setting pages up on the emulator, and looking at them afterwards."""

from notion_tasks_mcp.document.wire import block_from_api, block_to_api
from notion_tasks_mcp.markdown import parse_markdown, to_markdown


def block(kind, text=None, children=(), **fields):
    content = fields | ({} if text is None else {"rich_text": text})
    return {"type": kind, kind: content, "children": list(children)}


def text(content, link=None, **annotations):
    return {"type": "text", "text": {"content": content, "link": link and {"url": link}}, "annotations": annotations}


def mention(kind, **target):
    return {"type": "mention", "mention": {"type": kind, kind: target}}


def uploaded(emulator, name="photo.png", content=b"png bytes", kind="image", **fields):
    return block(kind, type="file_upload", file_upload={"id": emulator.add_file(name, content)}, **fields)


def add_page(emulator, title, markdown="", parent=None, **options):
    return emulator.add_page(parent, title, [block_to_api(b) for b in parse_markdown(markdown).blocks], **options)


def tree(emulator, page_id):
    return [block_from_api(raw) for raw in emulator.tree(page_id)]


def body(emulator, page_id):
    return to_markdown(tree(emulator, page_id)).strip("\n")


def words(emulator, page_id):
    return [b.words for b in tree(emulator, page_id)]


def ids(emulator, page_id):
    return [raw["id"] for raw in emulator.tree(page_id)]


def writes(emulator):
    return [entry for entry in emulator.log if entry.is_write]


def is_trashed(emulator, page_id):
    return emulator.request("GET", f"pages/{page_id}")["in_trash"]


def title_of(page):
    [title] = [value["title"] for value in page["properties"].values() if value["type"] == "title"]
    return "".join(item["plain_text"] for item in title)
