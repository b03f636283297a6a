"""A relation as Notion's export writes it: `North (https://www.notion.so/North-ID), South (../Beds/South%20ID.md)`."""

import re
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.ids import url_of

_END_OF_LINK = re.compile(r"([0-9a-f]{32})(?:\.md|\.html|\.csv|\?[\w=&-]*+)?(\))?(?:, ?|\s*+\Z)")
_URL = re.compile(r"https://(?:[\w-]++\.)?notion\.(?:so|com|site)/\S*+")
_FILE_SUFFIXES = (".md", ".html", ".csv")


@dataclass(frozen=True)
class ExportedLink:
    title: str
    """Empty in the older form, which is the address alone."""
    id: str

    @property
    def written(self) -> str:
        return f"{self.title} ({url_of(self.id)})".lstrip()


def exported_links(value: Any) -> list[ExportedLink]:
    """Of a text, or a list of texts. Empty unless it consists of such links alone."""
    texts = value if isinstance(value, list) else [value]
    links = [_links_in(text) if isinstance(text, str) else [] for text in texts]
    return [link for each in links for link in each] if all(links) else []


def _links_in(text: str) -> list[ExportedLink]:
    links, start = [], 0
    for end in _END_OF_LINK.finditer(text):
        title, address = "", text[start : end.end()].strip(" ,\n")
        if end[2]:
            title, opens, address = f" {address[:-1]}".rpartition(" (")
            if not opens:
                return []
        is_file = address.endswith(_FILE_SUFFIXES) and "://" not in address
        if not (is_file or _URL.fullmatch(address)):
            return []
        links.append(ExportedLink(title.strip(), end[1]))
        start = end.end()
    return links if start == len(text) else []
