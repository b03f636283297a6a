"""Watch a real MCP client query, merge, copy, update, undo and search in a sample workspace. Needs no token."""

import json
import os
import sys
from dataclasses import dataclass
from typing import Any

import anyio
from mcp import Client

from notion_tasks_mcp.errors import NotionTasksError, counted
from notion_tasks_mcp.footprint import VocabularyUnavailable, compact_json, count_tokens
from notion_tasks_mcp.footprint.client import list_tools, reply_text, talk_to
from notion_tasks_mcp.footprint.targets import our_server

_TIMEOUT_SECONDS = 120
_LINES_SHOWN = 24


@dataclass(frozen=True)
class _Step:
    intent: str
    tool: str
    action: str
    params: dict[str, Any]


_HEADLINES = (
    _Step(
        "Ask a question of a few hundred rows",
        "notion_read",
        "queryDatabase",
        {"sql": "select Status, count(*) as Tasks from Tasks where Priority = 'High' group by Status"},
    ),
    _Step(
        "Merge three pages into a new one",
        "notion_write",
        "mergePages",
        {"pages": ["Weekly sync 1", "Weekly sync 2", "Weekly sync 3"], "parent": "Reports", "title": "Sync digest"},
    ),
    _Step(
        "Copy a template, fill it in and replace a section",
        "notion_write",
        "copyAndModify",
        {
            "page": "Project brief template",
            "parent": "Reports",
            "title": "Aurora brief",
            "variables": {"project": "Aurora", "owner": "Ada"},
            "edits": [{"op": "replace", "section": "Risks", "markdown": "- The **vendor** may be late"}],
        },
    ),
)
_FURTHER = (
    _Step("Read the merged page back", "notion_read", "getPage", {"page": "Reports/Sync digest"}),
    _Step("Read the copy back", "notion_read", "getPage", {"page": "Reports/Aurora brief"}),
    _Step(
        "Change rows by SQL",
        "notion_write",
        "changeRows",
        {"sql": "update Tasks set Due = Due + 7 where Name like '%tax rules' and Status = 'In progress'"},
    ),
    _Step("Take that back", "notion_write", "undo", {}),
    _Step(
        "Find a decision by its words",
        "notion_read",
        "search",
        {"query": "expire sessions", "content": True, "under": "Meeting notes"},
    ),
)


def run_show(*, full: bool) -> int:
    print("A real MCP client, talking over stdio to `notion-tasks-mcp --demo`: a sample workspace on a local Notion.")
    show = _Show(counting=_can_count(), full=full)
    sys.stdout.flush()
    try:
        return 0 if anyio.run(talk_to, our_server(os.environ, "--demo"), show.play, _TIMEOUT_SECONDS) else 1
    except NotionTasksError as error:
        print(f"The demo server failed: {error}", file=sys.stderr)
        return 1


def _can_count() -> bool:
    try:
        count_tokens("")
    except VocabularyUnavailable as error:
        print(f"No token counts are shown. {error}")
        return False
    return True


@dataclass(frozen=True)
class _Show:
    counting: bool
    full: bool

    async def play(self, client: Client) -> bool:
        listing = await list_tools(client)
        footprint = self._tokens(compact_json(listing.tools)) + self._tokens(listing.instructions)
        names = ", ".join(tool["name"] for tool in listing.tools)
        print(f"It lists {names}" + (f": {footprint} tokens in all." if self.counting else "."))

        headline_tokens = 0
        for number, step in enumerate((*_HEADLINES, *_FURTHER), 1):
            arguments = {"action": step.action, "params": step.params}
            print(f"\n{number}. {step.intent}\n{_call(step)}", flush=True)
            result = await client.call_tool(step.tool, arguments)
            reply = reply_text(result)
            print(self._quoted(reply))
            if result.is_error:
                print(f"The demo stopped: {step.action} failed.", file=sys.stderr)
                return False
            sent, received = self._tokens(compact_json(arguments)), self._tokens(reply)
            if self.counting:
                print(f"   {sent} tokens sent, {received} received")
            if step in _HEADLINES:
                headline_tokens += sent + received

        cost = f" and {headline_tokens} tokens" if self.counting else ""
        print(f"\nThe query, the merge and the copy took {len(_HEADLINES)} calls{cost}.")
        return True

    def _tokens(self, text: str) -> int:
        return count_tokens(text) if self.counting else 0

    def _quoted(self, reply: str) -> str:
        lines = reply.splitlines()
        if not self.full and len(lines) > _LINES_SHOWN + 1:
            lines[_LINES_SHOWN:] = [f"({counted(len(lines) - _LINES_SHOWN, 'more line')}; --full shows them)"]
        return "\n".join(f"   < {line}".rstrip() for line in lines)


def _call(step: _Step) -> str:
    lines = [f"{step.tool} {step.action}", *(f"  {name}: {json.dumps(value)}" for name, value in step.params.items())]
    return "\n".join(f"   > {line}" for line in lines)
