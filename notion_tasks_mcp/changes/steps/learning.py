"""Steps that only read, to learn ids that later steps need."""

from abc import abstractmethod
from contextlib import aclosing
from dataclasses import dataclass
from typing import Self

from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.steps.base import (
    BaseStep,
    Bound,
    Request,
    Skip,
    TakeOut,
    Target,
    Undoing,
)
from notion_tasks_mcp.errors import NotionError


@dataclass(kw_only=True)
class Learning(BaseStep):
    @abstractmethod
    async def learn(self, api: Api) -> Bound: ...

    def effect(self) -> None:
        return None

    def targets(self) -> list[Target]:
        return []

    async def confirm(self, now: Now, *, in_doubt: bool) -> Self | Skip:
        return self

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        return []

    async def inverse(self, undoing: Undoing) -> list[TakeOut]:
        return []


@dataclass(kw_only=True)
class LearnChildIds(Learning):
    """Notion's reply to an append does not name nested blocks."""

    parent_id: str
    placeholders: list[str]

    def request(self) -> Request:
        return "GET", f"blocks/{self.parent_id}/children", None

    async def learn(self, api: Api) -> Bound:
        ids: list[str] = []
        async with aclosing(api.pages(*self.request())) as replies:
            async for reply in replies:
                ids += (child["id"] for child in reply["results"])
                if len(ids) >= len(self.placeholders):
                    return dict(zip(self.placeholders, ids, strict=False))
        raise NotionError("Notion does not list all the blocks that were just written.")


@dataclass(kw_only=True)
class LearnPropertyIds(Learning):
    """Views name properties by ids that exist only once the schema does."""

    source_id: str
    names: dict[str, str]
    """Placeholder to property name."""

    def request(self) -> Request:
        return "GET", f"data_sources/{self.source_id}", None

    async def learn(self, api: Api) -> Bound:
        properties = (await api.repeatable(*self.request())).get("properties") or {}
        if missing := [name for name in self.names.values() if name not in properties]:
            raise NotionError(f'Notion does not show the new property "{missing[0]}".')
        return {placeholder: properties[name]["id"] for placeholder, name in self.names.items()}
