"""What a preset is given, and what it reads back."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from benchmarks.agents.records import Usage

SERVER_NAME = "notion"
_RATE_WINDOW = re.compile(r"(rate|usage)[ _-]?limit|too many requests|\b429\b|hit your( \w+)? limit", re.IGNORECASE)


@dataclass(frozen=True)
class Launch:
    prompt: str
    folder: Path
    mcp_config: Path
    server: list[str]
    evidence: Path


@dataclass
class Transcript:
    answer: str = ""
    usage: Usage = field(default_factory=Usage)
    error: str | None = None
    identity: str | None = None
    other_routes: list[str] = field(default_factory=list)
    rate_limited: bool = False
    retry_at: float | None = None


def speaks_of_rate_window(error: str) -> bool:
    return _RATE_WINDOW.search(error) is not None


def usage_from(**reported: Any) -> Usage:
    """A figure that makes no sense is unknown."""
    try:
        return Usage(**reported)
    except ValidationError as error:
        return Usage(**reported | {str(problem["loc"][0]): None for problem in error.errors()})
