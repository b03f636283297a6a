"""What a workspace may do, and where."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from notion_tasks_mcp.errors import InvalidInput

NOTION_URL = "https://api.notion.com"
# The sample workspace answers in process, so nothing is ever sent to this port.
DEMO_URL = "http://127.0.0.1:1"
NOTION_VERSION = "2026-03-11"
DEFAULT_RATE = 180
# Claude Code shows a model only the names of MCP tools until it searches for them, unless a tool carries this mark.
ALWAYS_LOAD_KEY = "anthropic/alwaysLoad"

MirrorPlace = Literal["disk", "memory", "off"]


def default_state_folder() -> Path:
    from platformdirs import user_state_path

    return user_state_path("notion-tasks-mcp", appauthor=False)


@dataclass(frozen=True)
class Settings:
    base_url: str = NOTION_URL
    rate: int = DEFAULT_RATE
    """Requests a minute; 0 turns all pacing off."""
    read_only: bool = False
    root: str | None = None
    files: Path | None = None
    allow_api: bool = False
    state_dir: Path | None = None
    mirror: MirrorPlace = "memory"

    @property
    def state_folder(self) -> Path:
        return self.state_dir or default_state_folder()

    @property
    def is_demo(self) -> bool:
        return self.base_url == DEMO_URL

    def __post_init__(self) -> None:
        if not re.match(r"https?://[^\s/]+", self.base_url):
            raise InvalidInput("The base URL must start with https:// or http://.")
        if self.rate < 0:
            raise InvalidInput("The rate is requests a minute, or 0 for no pacing; it cannot be negative.")
        if self.mirror not in get_args(MirrorPlace):
            raise InvalidInput(f"The mirror is kept on disk, in memory, or is off; {self.mirror!r} is none of these.")
        if self.root is not None and not self.root.strip():
            raise InvalidInput("--root is empty. Name a page by id, URL or title.")
        if self.allow_api and self.root:
            raise InvalidInput("--allow-api cannot be used with --root: a raw request could reach any page.")
        if self.files and not self.files.is_dir():
            raise InvalidInput(f"--files must name a folder that exists, and {self.files} is not one.")
