"""The request log, and failures staged on chosen requests."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from .errors import ApiError
from .shapes import Json

FaultKind = Literal[409, 429, 500, 502, 503, 504, 529, "html403", "drop"]
DROPPED = 0  # the logged status of a request that got no reply

_ERRORS = {
    409: ("conflict_error", "Conflict occurred while saving. Please try again."),
    500: ("internal_server_error", "Unexpected error occurred."),
    503: ("service_unavailable", "Notion is unavailable, please try again later."),
    504: ("gateway_timeout", "Notion timed out while attempting to complete this request."),
    529: ("service_overload", "Notion is temporarily overloaded. Please try again later."),
}
KINDS = (*_ERRORS, 429, 502, "html403", "drop")


@dataclass
class LogEntry:
    method: str
    path: str  # with its "/v1"
    query: dict[str, Any]  # text, or a list for `filter_properties` and anything repeated
    body: Any
    token: str | None
    time: float
    is_write: bool
    status: int = DROPPED


@dataclass
class Fault:
    """Fail the `nth` request from now for which `match` holds, and the `times - 1` such requests after it."""

    nth: int = 1
    kind: FaultKind = 500
    when: Literal["before", "after"] = "before"  # the write is saved
    retry_after: float | None = None
    times: int = 1
    match: Callable[[LogEntry], object] | None = None
    committed_ids: bool = True  # whether a 503 tells that the write was saved, and what it made
    reason: str = "public_api_request_rate_limit"  # of a 429
    seen: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        if self.kind not in KINDS or self.when not in ("before", "after") or self.nth < 1:
            raise ValueError(f"a fault needs nth >= 1, a kind among {KINDS}, and when 'before' or 'after'")

    @classmethod
    def parse(cls, text: str) -> "Fault":
        """From the command line's `NTH:KIND[:after][:writes][:times=N][:retry_after=SECONDS]`."""
        parts = re.fullmatch(r"(\d+):(\w+)((?::(?:before|after|writes|times=\d+|retry_after=[\d.]+))*)", text)
        if parts is None:
            raise ValueError(f"a fault is NTH:KIND[:after][:writes][:times=N][:retry_after=SECONDS], not {text}")
        options = dict(option.partition("=")[::2] for option in parts[3].split(":"))
        return cls(
            nth=int(parts[1]),
            kind=cast(FaultKind, int(parts[2]) if parts[2].isdecimal() else parts[2]),
            when="after" if "after" in options else "before",
            retry_after=float(options["retry_after"]) if "retry_after" in options else None,
            times=int(options.get("times", 1)),
            match=(lambda entry: entry.is_write) if "writes" in options else None,
        )

    @property
    def has_fired(self) -> bool:
        return self.seen >= self.nth

    def strikes(self, entry: LogEntry) -> bool:
        if self.match is not None and not self.match(entry):
            return False
        self.seen += 1
        return self.nth <= self.seen < self.nth + self.times

    def error(self, committed: Json | None) -> ApiError:
        """For the kinds that Notion itself answers. `committed` is None unless a write was saved."""
        if self.kind == 429:
            return rate_limited(1 if self.retry_after is None else self.retry_after, self.reason)
        error = ApiError(int(self.kind), *_ERRORS[int(self.kind)])
        if self.kind == 503 and committed is not None and self.committed_ids:
            guidance = ["The write was saved. Read the object back instead of sending the request again."]
            error.additional_data = {"retry_guidance": guidance, **committed}
        return error


def rate_limited(seconds: float, reason: str = "public_api_request_rate_limit") -> ApiError:
    message = "You have been rate limited. Please try again in a few minutes."
    return ApiError(429, "rate_limited", message, rate_limit_reason=reason, retry_after=f"{seconds:g}")
