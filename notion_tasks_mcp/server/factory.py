"""Builds the MCP server around a workspace."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext

from notion_tasks_mcp import __version__
from notion_tasks_mcp.changes.runner import Caller
from notion_tasks_mcp.errors import NotionTasksError
from notion_tasks_mcp.settings import ALWAYS_LOAD_KEY
from notion_tasks_mcp.toolbox import Toolbox, ToolReply
from notion_tasks_mcp.workspace import Workspace

NAME = "notion-tasks-mcp"

RequestContext = ServerRequestContext[Any, Any]
# Gives a request the toolbox of its token and the caller of its session, for as long as the request lasts.
Route = Callable[[RequestContext], AbstractAsyncContextManager[tuple[Toolbox, Caller]]]


class _ToolsOnly(Server[Any]):
    """Some clients ask for resources and prompts regardless, and get empty lists. Neither is advertised, because
    other clients would then spend context on tools for reading them.
    """

    def get_capabilities(self, *args: Any, **kwargs: Any) -> types.ServerCapabilities:
        return super().get_capabilities(*args, **kwargs).model_copy(update={"resources": None, "prompts": None})


def create_server(
    workspace: Workspace, *, tools: Sequence[str] | None = None, defer_tools: bool = False
) -> Server[Any]:
    """An MCP server for any transport. The caller keeps the workspace, and closes it.

    The tools ask to be kept in the model's view. With `defer_tools`, a client may hide them behind its tool search.
    """
    toolbox = Toolbox(workspace, tools)

    @asynccontextmanager
    async def route(ctx: RequestContext) -> AsyncIterator[tuple[Toolbox, Caller]]:
        yield toolbox, ctx.lifespan_context if ctx.request is None else Caller("none")

    return build_server(toolbox, route, defer_tools=defer_tools)


def build_server(listed: Toolbox, route: Route, *, defer_tools: bool) -> Server[Any]:
    @asynccontextmanager
    async def connection(_: Server[Any]) -> AsyncIterator[Caller]:
        yield Caller()

    async def list_tools(ctx: RequestContext, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        meta = None if defer_tools else {ALWAYS_LOAD_KEY: True}
        tools = [
            types.Tool(**tool, annotations=_annotations(listed.writes(tool["name"])), _meta=meta)
            for tool in listed.definitions()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(ctx: RequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            async with route(ctx) as (toolbox, caller):
                progress = ctx.session.report_progress
                reply = await toolbox.call(params.name, params.arguments, progress=progress, caller=caller)
        except NotionTasksError as error:
            reply = ToolReply(str(error), is_error=True)
        text = types.TextContent(type="text", text=reply.text)
        images = [
            types.ImageContent(type="image", data=each.base64, mime_type=each.media_type) for each in reply.images
        ]
        return types.CallToolResult(content=[text, *images], is_error=reply.is_error)

    async def no_resources(ctx: RequestContext, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[])

    async def no_prompts(ctx: RequestContext, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[])

    return _ToolsOnly(
        NAME,
        version=__version__,
        lifespan=connection,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=no_resources,
        on_list_prompts=no_prompts,
    )


def _annotations(writes: bool) -> types.ToolAnnotations:
    return types.ToolAnnotations(read_only_hint=not writes, destructive_hint=writes)
