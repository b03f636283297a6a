"""The tools handed to a model's tool-calling loop, with no MCP.

`model` is your call to a model service. Messages and tools have the shape of Anthropic's Messages API.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from notion_tasks_mcp import Toolbox, ToolReply, Workspace

Json = dict[str, Any]
Model = Callable[[list[Json], list[Json]], Awaitable[list[Json]]]
"""Takes the messages and the tools, and returns the content blocks of the model's turn."""

MAX_TURNS = 20


def shown(reply: ToolReply) -> str | list[Json]:
    sources = [{"type": "base64", "media_type": image.media_type, "data": image.base64} for image in reply.images]
    images = [{"type": "image", "source": source} for source in sources]
    return [{"type": "text", "text": reply.text}, *images] if images else reply.text


async def answer(model: Model, notion: Workspace, request: str) -> str:
    toolbox = Toolbox(notion)
    messages: list[Json] = [{"role": "user", "content": request}]
    for _ in range(MAX_TURNS):
        content = await model(messages, toolbox.definitions())
        results = []
        for use in (block for block in content if block["type"] == "tool_use"):
            reply = await toolbox.call(use["name"], use["input"])
            results.append(
                {"type": "tool_result", "tool_use_id": use["id"], "content": shown(reply), "is_error": reply.is_error}
            )
        if not results:
            return "".join(block["text"] for block in content if block["type"] == "text")
        messages += [{"role": "assistant", "content": content}, {"role": "user", "content": results}]
    raise RuntimeError(f"The model had not finished after {MAX_TURNS} turns.")
