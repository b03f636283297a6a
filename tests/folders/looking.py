"""Looking at what an import made."""

from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.ids import compact, parse_link
from tests.pages import tree


def titles_under(emulator, page_id):
    """Each subpage's title, followed by a list of those in it, if any."""
    titles = []
    for block in tree(emulator, page_id):
        if block.type in ("child_page", "child_database"):
            inner = titles_under(emulator, block.id) if block.type == "child_page" else []
            titles += [block.words, inner] if inner else [block.words]
    return titles


def links_in(emulator, page_id):
    """Where each link and mention leads: a title, with the words of the block there after a `#`."""
    found = []
    for span in (span for block in walk(tree(emulator, page_id)) for text in block.texts() for span in text):
        if span.mention:
            found.append(span.text)
        elif span.link:
            link = parse_link(span.link)
            blocks = (b.words for b in walk(tree(emulator, link.id)) if compact(b.id) == compact(link.block or ""))
            found.append("#".join([_title(emulator, link.id), *blocks]))
    return found


def _title(emulator, node_id):
    block = emulator.request("GET", f"blocks/{node_id}")
    return block[block["type"]]["title"]


def source_of(emulator, database):
    return emulator.request("GET", f"databases/{emulator.id_of(database)}")["data_sources"][0]["id"]
