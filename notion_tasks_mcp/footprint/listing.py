"""What a server puts in a model's context, and how to read it from a saved `tools/list`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.footprint.files import read_documents
from notion_tasks_mcp.settings import ALWAYS_LOAD_KEY


class Definition(TypedDict):
    """The part of a tool that a model sees. The order of the keys is part of the counting method."""

    name: str
    description: str
    input_schema: dict[str, Any]


@dataclass(frozen=True)
class ToolList:
    tools: list[Definition]
    instructions: str = ""
    describes: dict[str, str] = field(default_factory=dict)
    """Replies of `notion_describe` by topic; ours only."""
    always_loaded: set[str] = field(default_factory=set)
    """The names of the tools that ask not to be deferred."""

    def add(self, name: str, description: str | None, input_schema: dict[str, Any], meta: object) -> None:
        self.tools.append(Definition(name=name, description=description or "", input_schema=input_schema))
        if isinstance(meta, dict) and meta.get(ALWAYS_LOAD_KEY) is True:
            self.always_loaded.add(name)


def read_listing(path: Path) -> ToolList:
    """A bare list, `{"tools": …}`, a JSON-RPC reply, or a server's whole side of a session."""
    documents = read_documents(path)
    items = [item for document in documents for item in (document if isinstance(document, list) else [document])]
    objects = [item for item in items if isinstance(item, dict)]
    results = [item["result"] if isinstance(item.get("result"), dict) else item for item in objects]
    pages = [result for result in results if isinstance(result.get("tools"), list)]
    if pages:
        if pages[-1].get("nextCursor"):
            raise InvalidInput(f"{path} ends in a nextCursor, so tools are missing; append the later pages to it")
        tools = [tool for page in pages for tool in page["tools"]]
    elif not items or any("name" in item for item in objects):
        tools = items
    elif any("error" in item for item in objects):
        raise InvalidInput(f"{path} holds an error reply, not a list of tools")
    else:
        raise InvalidInput(f'{path} holds no tools; expected a list, {{"tools": […]}} or a JSON-RPC reply')
    instructions = next((text for result in results if isinstance(text := result.get("instructions"), str)), "")
    listing = ToolList([], instructions)
    for number, tool in enumerate(tools, 1):
        _add_saved(listing, tool, f"tool {number} of {path}")
    return listing


def _add_saved(listing: ToolList, tool: Any, where: str) -> None:
    if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
        raise InvalidInput(f"{where} has no name")
    schema = tool.get("inputSchema", tool.get("input_schema"))
    if not isinstance(schema, dict):
        raise InvalidInput(f"{where} has no inputSchema object")
    if not isinstance(tool.get("description"), str | None):
        raise InvalidInput(f"{where} has a description that is not text")
    listing.add(tool["name"], tool.get("description"), schema, tool.get("_meta"))
