"""The tools as a model sees them, with no MCP in between."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.actions.batch import Batch, batch
from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.calls.arguments import (
    ACTION_KEYS,
    as_object,
    parse_arguments,
    squash,
    unwrap_call,
    without_clients_keys,
)
from notion_tasks_mcp.calls.declaration import Action
from notion_tasks_mcp.calls.describe import index
from notion_tasks_mcp.calls.tool_schema import flat_schema
from notion_tasks_mcp.changes.jobs import Progress
from notion_tasks_mcp.changes.runner import Caller
from notion_tasks_mcp.errors import InvalidInput, NotAllowed, NotionTasksError, internal_error, shorten
from notion_tasks_mcp.result import Image
from notion_tasks_mcp.workspace import Workspace, dispatcher_of

READ, WRITE, DESCRIBE = "notion_read", "notion_write", "notion_describe"
# Clients give up after a minute or less, and a reply is promised within 45 seconds.
REPLY_SECONDS = 40

_INTRODUCTIONS = {
    READ: "Name by title, A/B path, URL or id.",
    WRITE: "Errors list valid names; receipts show results.",
}
_ENDINGS = {
    READ: "batch(steps:[{action,params}])",
    WRITE: "Markdown takes {{select ...}} <mention> <date start/> <callout icon> <view database where/>",
}
_DESCRIBE = "Several actions or markdown,sql,edits,templates. None: more actions."
MAX_READS_AT_ONCE = 10

logger = logging.getLogger("notion_tasks_mcp")


@dataclass(frozen=True)
class ToolReply:
    text: str
    is_error: bool = False
    images: tuple[Image, ...] = ()


class Toolbox:
    """`tools` names actions to offer as tools of their own, in place of the read tool and the write tool."""

    def __init__(self, workspace: Workspace, tools: Sequence[str] | None = None) -> None:
        self._workspace = workspace
        self._dispatcher = dispatcher_of(workspace)
        self._catalog = self._dispatcher.catalog
        self._chosen = {action.name: action for action in map(self._catalog.action, tools or ())}

    def definitions(self) -> list[dict[str, Any]]:
        """Each has a `name`, a `description` and an `input_schema`."""
        if self._chosen:
            tools = [_tool(a.name, a.doc, flat_schema(a)) for a in self._chosen.values()]
        else:
            groups = {name: [a for a in self._catalog.actions if a.writes == (name == WRITE)] for name in (READ, WRITE)}
            tools = [_tool_for_many(name, actions) for name, actions in groups.items() if actions]
        return [*tools, _tool(DESCRIBE, _DESCRIBE, {"type": "object", "properties": {"topic": {"type": "string"}}})]

    def writes(self, tool: str) -> bool:
        return tool == WRITE or (tool in self._chosen and self._chosen[tool].writes)

    async def call(
        self,
        tool: str,
        arguments: Mapping[str, Any] | str | None = None,
        *,
        progress: Progress | None = None,
        caller: Caller | None = None,
    ) -> ToolReply:
        """A failure is a reply too, which tells the model what to do next."""
        try:
            if tool == DESCRIBE:
                return ToolReply(self._describe(_given(arguments)))
            action, params = self._addressed(tool, arguments, caller)
            if tool == READ and self._catalog.find(action) is batch:
                return await self._read_several(params, caller)
            result = await self._workspace.run(
                action, params, wait=REPLY_SECONDS, progress=progress, all_data=False, caller=caller
            )
            return ToolReply(_encodable(result.text), images=result.images)
        except NotionTasksError as error:
            return ToolReply(_encodable(str(error)), is_error=True)
        except Exception as error:
            logger.exception("%s failed", tool)
            hint = " getChanges says whether anything was written." if self.writes(tool) else ""
            return ToolReply(f"{internal_error(error)}{hint}", True)

    async def _read_several(self, params: dict[str, Any], caller: Caller | None) -> ToolReply:
        """Reads do not depend on each other, so they run together, and one that fails leaves the others' replies."""
        args = parse_arguments(Batch, params)
        if len(args.steps) > MAX_READS_AT_ONCE or args.for_each is not None:
            raise InvalidInput(f"A batch of reads takes up to {MAX_READS_AT_ONCE} steps, and no forEach.")
        for step in args.steps:
            if self._catalog.find(self._dispatched(READ, step)[0]) is batch:
                raise InvalidInput("batch cannot be part of a batch.")
        replies = await each(lambda step: self.call(READ, step, caller=caller), args.steps)
        parts = (f"[Step {n}{' failed' if r.is_error else ''}]\n{r.text}" for n, r in enumerate(replies, 1))
        return ToolReply("\n\n".join(parts), is_error=any(reply.is_error for reply in replies))

    def _addressed(
        self, tool: str, arguments: Mapping[str, Any] | str | None, caller: Caller | None
    ) -> tuple[str, dict[str, Any]]:
        try:
            given = _given(arguments)
            return (tool, given) if tool in self._chosen else self._dispatched(tool, given)
        except NotionTasksError:
            if self.writes(tool):
                self._dispatcher.note_refused_write(caller)
            raise

    def _dispatched(self, tool: str, given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        if self._chosen or tool not in (READ, WRITE):
            names = ", ".join(definition["name"] for definition in self.definitions())
            raise InvalidInput(f'Unknown tool "{shorten(tool, 40)}". Tools: {names}.')
        name, params = unwrap_call(given)
        if name is None:
            names = ", ".join(action.name for action in self._catalog.actions if action.writes == (tool == WRITE))
            raise InvalidInput(f'Give an action, as in {{"action":"getPage","params":{{"page":"Title"}}}}: {names}.')
        action = self._catalog.find(name)
        is_a_write = action and action.writes and action is not batch
        if tool == READ and action and is_a_write and action in self._catalog.actions:
            raise NotAllowed(f"{action.name} changes Notion, so {READ} refuses it. Send it to {WRITE}.")
        return name, params

    def _describe(self, given: dict[str, Any]) -> str:
        for key in given:
            if squash(key) not in ("topic", "topics", "name", *ACTION_KEYS):
                raise InvalidInput(f'Unknown key "{shorten(key, 40)}". {DESCRIBE} takes only topic.')
        topics = [part for value in given.values() if value for part in _topics(value)]
        if self._chosen and not topics:
            return index(list(self._chosen.values()))
        return "\n\n".join(map(self._workspace.describe, dict.fromkeys(topics or [""])))


def _given(arguments: Mapping[str, Any] | str | None) -> dict[str, Any]:
    return without_clients_keys(as_object(arguments, "The arguments"))


def _topics(value: object) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else str(value).split(",")


def _tool(name: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"name": name, "description": description, "input_schema": schema}


def _tool_for_many(name: str, actions: Sequence[Action]) -> dict[str, Any]:
    schema = {
        "type": "object",
        "properties": {"action": {"type": "string"}, "params": {"type": "object", "additionalProperties": True}},
        "required": ["action"],
    }
    # A space costs no token and a line break does, so only an entry that ends in a remark is set off.
    entries = (a.listed + ("" if a.listed.endswith(")") else ".") for a in actions if a.listed)
    return _tool(name, " ".join([_INTRODUCTIONS[name], *entries, _ENDINGS[name]]), schema)


def _encodable(text: str) -> str:
    """Half a surrogate pair, quoted back from an argument, would break the transport."""
    return text.encode("utf-8", "replace").decode()
