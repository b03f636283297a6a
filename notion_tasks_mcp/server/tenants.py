"""A workspace for each token that is passed through, and only so many of them."""

from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from notion_tasks_mcp.errors import NotAllowed
from notion_tasks_mcp.toolbox import Toolbox
from notion_tasks_mcp.workspace import Workspace


@dataclass
class _Tenant:
    workspace: Workspace
    toolbox: Toolbox
    calls: int = 0


class Tenants:
    def __init__(self, workspace_for: Callable[[str], Workspace], tools: Sequence[str] | None, limit: int) -> None:
        self._workspace_for = workspace_for
        self._tools = tools
        self._limit = limit
        self._by_token: OrderedDict[str, _Tenant] = OrderedDict()

    @asynccontextmanager
    async def toolbox(self, token: str) -> AsyncIterator[Toolbox]:
        evicted = None
        if token not in self._by_token:
            evicted = self._make_room()
            workspace = self._workspace_for(token)
            self._by_token[token] = _Tenant(workspace, Toolbox(workspace, self._tools))
        self._by_token.move_to_end(token)
        tenant = self._by_token[token]
        tenant.calls += 1
        try:
            if evicted:
                await evicted.workspace.aclose()
            yield tenant.toolbox
        finally:
            tenant.calls -= 1

    def _make_room(self) -> _Tenant | None:
        """The token that has been idle longest goes. Its changes stay in the journal."""
        if len(self._by_token) < self._limit:
            return None
        for token, tenant in self._by_token.items():
            if not tenant.calls and not tenant.workspace.busy:
                return self._by_token.pop(token)
        raise NotAllowed(f"The server is at work for {self._limit} tokens, which is its limit. Try again shortly.")

    async def aclose(self) -> None:
        while self._by_token:
            await self._by_token.popitem()[1].workspace.aclose()
