"""The order that a site gives to its pages, and the titles that it gives to folders."""

import json
import math
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from notion_tasks_mcp.errors import InvalidInput, NotAllowed
from notion_tasks_mcp.folders.link_index import LinkIndex
from notion_tasks_mcp.folders.outline import TOP
from notion_tasks_mcp.local.file_tree import FileTree
from notion_tasks_mcp.text.decoding import decode_text

POSITION_KEYS = ("sidebar_position", "nav_order", "weight")
"""In front matter: those of Docusaurus, Jekyll and Hugo."""
MAX_SETTINGS_BYTES = 2**20
_MKDOCS_SETTINGS = ("mkdocs.yml", "mkdocs.yaml", "../mkdocs.yml", "../mkdocs.yaml")
_CATEGORY = "_category_.json"


def nav_positions(tree: FileTree, index: LinkIndex) -> dict[PurePosixPath, int]:
    """The place of each file in the `nav` of the `mkdocs.yml` in or beside the folder. It blocks."""
    text = next(filter(None, (_settings(tree, PurePosixPath(name)) for name in _MKDOCS_SETTINGS)), "")
    if not text:
        return {}
    import yaml  # it is slow to import, and most sessions read no folder

    positions: dict[PurePosixPath, int] = {}
    # Events, since the file may hold tags of Python's that a safe loader refuses.
    with suppress(yaml.YAMLError):
        for event in yaml.parse(text[text.find("\nnav:") + 1 :], yaml.BaseLoader):
            name = event.value if isinstance(event, yaml.ScalarEvent) else ""
            if name.endswith(".md") and (path := index.named(TOP, name)):
                positions.setdefault(path, len(positions))
    return positions


def category_of(tree: FileTree, folder: PurePosixPath) -> tuple[str, float]:
    """The label and the position that Docusaurus gives a folder; or nothing and infinity. It blocks."""
    try:
        category = json.loads(_settings(tree, folder / _CATEGORY) if folder / _CATEGORY in tree.sizes else "{}")
        label = category.get("label")
        return label if isinstance(label, str) else "", _as_position(category.get("position"))
    except (ValueError, AttributeError, RecursionError):
        return "", math.inf


def is_site_settings(path: PurePosixPath) -> bool:
    return path.name == _CATEGORY or str(path) in _MKDOCS_SETTINGS


def take_position(front_matter: dict[str, Any]) -> float:
    """Removes it from the front matter. Without one, a page comes last."""
    key = next((key for key in POSITION_KEYS if _as_position(front_matter.get(key)) < math.inf), None)
    return _as_position(front_matter.pop(key)) if key else math.inf


def _as_position(value: Any) -> float:
    return value if isinstance(value, int | float) and not isinstance(value, bool) else math.inf


def _settings(tree: FileTree, path: PurePosixPath) -> str:
    try:
        return decode_text(tree.read(path, MAX_SETTINGS_BYTES)).text
    except (InvalidInput, NotAllowed):
        return ""
