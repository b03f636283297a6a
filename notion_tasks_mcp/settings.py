"""What a workspace may do, and where."""

from dataclasses import dataclass
from pathlib import Path

NOTION_URL = "https://api.notion.com"
NOTION_VERSION = "2026-03-11"
DEFAULT_RATE = 180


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
