"""Updating the row that has a key, for as long as it has."""

from dataclasses import dataclass

from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.steps.base import Lane, Remark, Skip
from notion_tasks_mcp.changes.steps.create import Create
from notion_tasks_mcp.changes.steps.update import Update
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.ids import placeholder
from notion_tasks_mcp.properties.values import cleared
from notion_tasks_mcp.rows.comparing import holds_values, title_among, with_change
from notion_tasks_mcp.rows.keys import key_of


@dataclass(kw_only=True)
class Upsert(Update):
    key: dict[str, str]
    """The values by which the row was found, as `key_of` gives them."""
    unchanged: Json
    """The key and the other given values that the row already held."""

    @property
    def lane(self) -> Lane:
        return Lane("upserts", self.id, self.id)

    # Unlike any other update it can turn into a create, which `Update` cannot name without an import cycle.
    async def confirm(self, now: Now, *, in_doubt: bool) -> Update | Create | Skip:  # type: ignore[override]
        row = await now.present.page(self.id, self.before.get("properties"))
        if row and not row.in_trash and row.source_id == self.source_id and key_of(row, self.key) == self.key:
            return await super().confirm(now, in_doubt=in_doubt)
        if in_doubt and (row is None or holds_values(row, self.body["properties"])):
            return Skip.gone(self.label, in_doubt=row is None)  # our try may have landed before the row went
        return await self._as_new_row().confirm(now, in_doubt=False)

    def _as_new_row(self) -> Create:
        values = self.unchanged | self.body["properties"]
        for name in self.relative:
            if earlier := self.before["properties"].get(name):
                values[name] = with_change(cleared(earlier), earlier, values[name])
        title = title_among(values)
        if title is None:
            values["title"] = {"title": []}
        body = {"parent": {"type": "data_source_id", "data_source_id": self.source_id}, "properties": values}
        step = Create(kind="page", id=placeholder(), title=title or "", source_id=self.source_id, body=body)
        step.key, step.relative = self.key, self.relative
        step.remarks.append(Remark("Gone or given another key meanwhile, so added anew", self.label))
        return step
