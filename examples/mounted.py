"""The server inside another Starlette app, at /notion/mcp. Run: uvicorn --factory examples.mounted:build"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route

from notion_tasks_mcp import Workspace, create_app


def build() -> Starlette:
    base_url = os.environ.get("NOTION_BASE_URL", "https://api.notion.com")
    notion = Workspace(os.environ["NOTION_TOKEN"], base_url=base_url, read_only=True)
    mcp = create_app(notion, auth_token=os.environ["AUTH_TOKEN"])

    async def sitemap(request: Request) -> PlainTextResponse:
        """The app's own routes share the workspace, and so its rate limit."""
        return PlainTextResponse((await notion.run("getTree", {"depth": 1})).text)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with notion, mcp.running():
            yield

    return Starlette(routes=[Route("/sitemap", sitemap), Mount("/notion", mcp)], lifespan=lifespan)
