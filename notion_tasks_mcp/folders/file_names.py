"""What the name of a file or folder says about its page."""

import re
import unicodedata
from pathlib import PurePosixPath

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
HTML_SUFFIXES = (".html", ".htm", ".xhtml")
DOCUMENT_SUFFIXES = (*MARKDOWN_SUFFIXES, *HTML_SUFFIXES)
TABLE_SUFFIX = ".csv"
INDEX_NAMES = ("index", "_index", "readme")
"""Of a file that is its folder's page, the first choice first."""
ALL_ROWS = "_all"
"""Notion exports a database twice: as its view shows it, and under this ending with every row and column."""

_NOTION_ID = re.compile(rf"(?:^| )([0-9a-f]{{32}})(?:{ALL_ROWS})?\Z")
_ID_IN_PATH = re.compile(r" [0-9a-f]{32}(?=[/._])|\AExport-[0-9a-f-]{36}/")
_NUMBER = re.compile(r"(\d{1,18})")
# Not before another number, so that 2027-03-04 and 1.2 stay whole.
_NUMBER_PREFIX = re.compile(r"\A\d{1,3} ?[-_.] ?(?=[^\W\d_])")


def is_document(path: PurePosixPath) -> bool:
    return path.suffix.lower() in DOCUMENT_SUFFIXES


def is_table(path: PurePosixPath) -> bool:
    return path.suffix.lower() == TABLE_SUFFIX


def notion_id(stem: str) -> str | None:
    """The compact id that Notion's export puts at the end of a name."""
    found = _NOTION_ID.search(stem)
    return found[1] if found else None


def title_from_name(stem: str) -> str:
    """A name without the id of an export."""
    return unicodedata.normalize("NFC", as_text(_NOTION_ID.sub("", stem))).strip() or "Untitled"


def without_notion_ids(text: str) -> str:
    """For showing paths."""
    return _ID_IN_PATH.sub("", text)


def as_text(name: str) -> str:
    """A name may hold bytes that are no letters, which JSON cannot carry."""
    return name.encode(errors="replace").decode()


def without_number_prefix(name: str) -> str:
    """`02-setup` is only second in order: Docusaurus links to it as `setup`."""
    return _NUMBER_PREFIX.sub("", name)


def name_key(name: str) -> str:
    """The form in which names are compared, since macOS and Windows mind neither case nor composition."""
    return unicodedata.normalize("NFC", name).casefold()


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts `2-dig` before `10-sow`."""
    return [int(part) if index % 2 else part for index, part in enumerate(_NUMBER.split(name_key(name)))]
