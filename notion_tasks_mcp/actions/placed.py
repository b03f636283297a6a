"""The arguments that say where in its parent's body something goes."""

from typing import Self

from pydantic import model_validator

from notion_tasks_mcp.calls.declaration import Write, arg
from notion_tasks_mcp.editing.edit import Destination


class Placed(Write):
    after: str | None = arg("a block's text; a heading means its section", default=None, also=("afterBlock", "below"))
    before: str | None = arg(default=None, also=("beforeBlock", "above"))

    @model_validator(mode="after")
    def _one_side(self) -> Self:
        if self.after and self.before:
            raise ValueError("Give after or before, not both")
        return self

    @property
    def place(self) -> Destination | None:
        if self.after:
            return Destination("after", self.after)
        return Destination("before", self.before) if self.before else None
