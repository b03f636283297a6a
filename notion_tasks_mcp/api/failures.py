"""Turns Notion's error replies into errors that say what to do, and decides which are worth another try."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from notion_tasks_mcp.errors import AuthError, NotionError, UnknownOutcome, listing, shorten

SHARING_HINT = "If it exists, share it with the integration: in Notion, open the page, then ••• > Connections."
NO_TOKEN = (
    "No Notion token. Create an integration at notion.so/profile/integrations, share pages with it, "
    "and set NOTION_TOKEN to its secret. To try the server without one, start it with --demo."
)
_BAD_TOKEN = (
    "Notion rejected the token: it is wrong, revoked or expired. "
    "Replace NOTION_TOKEN with a current secret from notion.so/profile/integrations."
)
_FIREWALL = (
    "An edge firewall in front of Notion blocked the request (403). Text that looks like shell commands "
    "or a burst of requests can trigger it; reword the content, or try later or from another network."
)
_PROXY_LOGIN = "The proxy wants a user name and password (407). Put USER:PASSWORD@ before its host, percent-encoded."
_CHOICES_FOLLOW = "Fix one:"
_ABSENT_KEY = " should be defined, instead was `undefined`"
_LINES_KEPT = 3


class TooLarge(NotionError):
    """A download was given up at its limit."""


@dataclass(frozen=True)
class Failure:
    """A request that did not succeed. Status 0 means that no reply came."""

    status: int
    code: str = ""
    message: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    retry_after: float | None = None
    never_sent: bool = False
    is_lasting: bool = False
    """Another try would fail in the same way, as with a certificate that is not trusted."""

    @classmethod
    def unconnected(cls, explanation: str, *, may_pass: bool = False) -> "Failure":
        return cls(0, message=explanation, never_sent=True, is_lasting=not may_pass)

    @classmethod
    def from_reply(cls, status: int, headers: Mapping[str, str], text: str) -> "Failure":
        if status == 407:
            return cls.unconnected(_PROXY_LOGIN)
        try:
            body = json.loads(text)
        except ValueError:
            body = None
        body = body if isinstance(body, dict) else {}
        details = body.get("additional_data")
        details = details if isinstance(details, dict) else {}
        wait = _seconds(headers.get("retry-after") or details.get("retry_after"))
        return cls(status, str(body.get("code", "")), str(body.get("message", "")), details, wait)

    @property
    def is_throttled(self) -> bool:
        return self.status in (429, 529) and self.details.get("rate_limit_reason") != "public_api_request_blocked"

    @property
    def is_passing(self) -> bool:
        if self.is_lasting:
            return False
        conflict = self.status == 409 and self.code != "row_limit_exceeded"
        return self.status in (0, 408) or self.status >= 500 or conflict or self.is_throttled

    @property
    def is_refusal(self) -> bool:
        """Notion itself said no, so nothing was saved."""
        return self.never_sent or self.status == 413 or (bool(self.code) and not self.is_passing)

    def error(self, *, of_write: bool) -> NotionError:
        kind: type[NotionError] = NotionError
        if self.status == 401:
            kind = AuthError
        elif of_write and not self.is_refusal:
            kind = UnknownOutcome
        details = {**self.details, "passing": self.is_passing, "throttled": self.is_throttled}
        return kind(self._explanation(), status=self.status, code=self.code, details=details)

    def _explanation(self) -> str:
        if self.status == 0 and self.never_sent:
            return self.message
        said = _relevant_part(self.message)
        if self.status == 0:
            return f"No reply from Notion ({said}). Check the network and try again."
        if self.status == 401:
            return _BAD_TOKEN
        if self.status == 403 and not self.code:
            return _FIREWALL
        if self.status == 403 and "block_limit" in self.details:
            return "This workspace has used up the free plan's blocks, so Notion creates no more until it is upgraded."
        if self.status == 403:
            return f"Notion denied this (403): {said} Grant the capability at notion.so/profile/integrations."
        if self.status == 404 and self.code:
            return f"{said.split('. ')[0].rstrip('.')}. {SHARING_HINT}"
        if self.status == 413:
            return "The request is too large for Notion (413). Send the content in smaller parts."
        if self.status == 429:
            return f"Notion is limiting this token's requests (429). {said}".strip()
        label = f"{self.status} {self.code}".strip()
        return f"Notion {'failed' if self.is_passing else 'refused the request'} ({label}). {said}".strip()


def _relevant_part(message: str) -> str:
    """Where a value can have several shapes, Notion gives a line for each, and most say only that it is not that one.

    The shape that was meant is the one that Notion got furthest into, so its line has the longest path. Among those,
    a complaint about a value that was sent says more than one about a key that was not.
    """
    opening, _, choices = message.partition(_CHOICES_FOLLOW)
    lines = list(dict.fromkeys(line.strip() for line in choices.splitlines() if line.strip()))
    if not lines:
        return shorten(message, 300)
    best = max(map(_relevance, lines))
    relevant = [shorten(line, 300) for line in lines if _relevance(line) == best]
    return f"{shorten(opening)} {_CHOICES_FOLLOW} {listing(relevant, _LINES_KEPT, ' ')}"


def _relevance(line: str) -> tuple[int, bool]:
    path = line.partition(" should ")[0]
    return path.count(".") + path.count("["), _ABSENT_KEY not in line


def _seconds(value: object) -> float | None:
    try:
        return min(max(float(str(value)), 0), 3600)
    except ValueError:
        return None
