"""The escape hatch to Notion's REST API."""

import json
import re
from typing import Any, Literal
from urllib.parse import parse_qs, unquote

from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import DEFAULT_MAX_CHARS, Write, action, arg
from notion_tasks_mcp.errors import InvalidInput, UnknownOutcome
from notion_tasks_mcp.result import Result

# A path that could name another host, or climb out of /v1, would take the token with it.
_SEGMENT = r"[\w%~.@-]+"
_PATH = re.compile(rf"/?(?:v1/)?([a-z_]+(?:/{_SEGMENT})*)/?(?:\?([^#\s]*))?", re.ASCII)


class RawRequest(Write):
    method: Literal["GET", "POST", "PATCH", "DELETE"] = arg("GET, POST, PATCH or DELETE")
    path: str = arg("under /v1, with any query string", also=("endpoint", "url"))
    body: dict[str, Any] | None = arg(default=None, also=("json", "data"))
    max_chars: int = arg("where the reply is cut", default=DEFAULT_MAX_CHARS, ge=100, le=2_000_000)


@action(example={"method": "GET", "path": "users/me"}, listed="api(method,path)", needs_api_flag=True)
async def api(ctx: Context, args: RawRequest) -> Result:
    """Send one raw request to Notion's API, version 2026-03-11.

    It is not checked, not recorded, never resent if it writes, and cannot be undone.
    """
    found = _PATH.fullmatch(args.path.strip())
    if not found or ".." in unquote(found[1]):
        raise InvalidInput('path must be relative to /v1, such as "pages/<id>".')
    path, query = found[1], parse_qs(found[2] or "")
    reads = args.method == "GET" or (args.method == "POST" and (path == "search" or path.endswith("/query")))
    warning = "" if reads else "\nundo cannot revert an api call."
    if args.dry_run:
        return Result(f"Dry run: nothing was sent. Would send {args.method} /v1/{path}.{warning}", {"dryRun": True})
    try:
        reply = await (ctx.api.repeatable if reads else ctx.api.write)(args.method, path, args.body, query)
    except UnknownOutcome as error:
        error.args = (f"{error}\nThe write may have been saved. Read it back before sending it again.",)
        raise
    text = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
    if (excess := len(text) - args.max_chars) > 0:
        text = f"{text[: args.max_chars]}\n[Cut: {excess:,} more characters; raise maxChars or narrow the request.]"
    return Result(text + warning, reply)
