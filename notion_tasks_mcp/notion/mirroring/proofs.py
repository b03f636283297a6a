"""What an edit time can vouch for, and what can change without one."""

from typing import assert_never

from notion_tasks_mcp.document.blocks import CREATABLE_TYPES, Block
from notion_tasks_mcp.properties.schema import Field

# The proofs rest on what Notion is reported to do, so a copy is not trusted for ever.
TRUSTED_SECONDS = 24 * 3600
# Any other mention shows a name or title that can change elsewhere.
FIXED_MENTIONS = ("date", "template_mention")


def keeps_its_children(block: Block) -> bool:
    """What is in a synced block can be edited from another page, and meeting notes are written by Notion."""
    return block.type in CREATABLE_TYPES and block.type != "synced_block"


def is_fixed_block(block: Block) -> bool:
    """A subpage can be renamed or moved, a file's link expires, and a synced original can leave the root."""
    mentions = (span.mention for text in block.texts() for span in text if span.mention)
    is_fixed = block.type in CREATABLE_TYPES and block.file_url is None and not block.is_mirror
    return is_fixed and all(mention.kind in FIXED_MENTIONS for mention in mentions)


def is_fixed_property(field: Field) -> bool:
    """The mentions in a text, and the names of people, are looked at in each value."""
    match field.traits.shape:
        case "text" | "string" | "number" | "serial" | "checkbox" | "option" | "options" | "date" | "timestamp":
            return True
        case "people" | "author" | "place" | "page_id":
            return True
        case "relation" | "computed" | "files" | "verification" | "opaque":
            return False
        case unknown:
            assert_never(unknown)
