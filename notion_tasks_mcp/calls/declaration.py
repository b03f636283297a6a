"""How an action is declared. Describe, the tool list, read-only mode and the reference all derive from this."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, ClassVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.result import Result

DEFAULT_MAX_CHARS = 8000


def arg(about: str = "", *, default: Any = ..., also: tuple[str, ...] = (), **limits: Any) -> Any:
    """An argument. `also` lists other names that are accepted but never shown.

    Spellings that differ in case, underscores, a plural or a suffix such as `Id` need no listing.
    """
    return Field(default, description=about, json_schema_extra={"also": list(also)}, **limits)


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def rearranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A hook for an obvious shape that is not just another spelling."""
        return given

    @property
    def wants_fresh(self) -> bool:
        return False

    def as_given(self) -> dict[str, Any]:
        """The arguments that the caller set, under their canonical names and without `dryRun`."""
        return self.model_dump(by_alias=True, exclude_unset=True, exclude={"dry_run"})


class Mirrored(Arguments):
    """The arguments of an action that may take content from the mirror."""

    fresh: SkipJsonSchema[bool] = arg(default=False, also=("noCache", "refresh"))
    """Everything is read from Notion again. A reply that is dated names it, so no describe need do so."""

    @property
    def wants_fresh(self) -> bool:
        return self.fresh


class LongRead(Mirrored):
    """The arguments of a read whose reply may have to be cut."""

    cursor: str | None = arg("from a reply that was cut", default=None, also=("startCursor", "nextCursor"))
    max_chars: int = arg("where the reply is cut", default=DEFAULT_MAX_CHARS, ge=100, le=2_000_000)


class Write(Mirrored):
    """An action whose arguments extend this is a write."""

    dry_run: bool = arg("preview only", default=False, also=("preview",))
    for_each: SkipJsonSchema[str | None] = arg(default=None, also=("forEachRow",))
    """A query: the call is made for each of its rows. It is described once, in the topic `templates`."""
    catches_up: ClassVar[bool] = False
    """It writes only what is missing, so starting anew does nothing twice."""


Handler = Callable[[Any, Any], Awaitable[Result | Plan]]
"""Takes a `Context` and the action's own arguments. A context holds the catalog of actions, so it is not named here."""


@dataclass(frozen=True)
class Action:
    name: str
    handler: Handler
    arguments: type[Arguments]
    doc: str
    """Its first line is the summary in the index."""
    example: dict[str, Any]
    listed: str | None
    """Its line in `tools/list`, for the common actions. Every token here is paid on every turn."""
    also: tuple[str, ...]
    needs_api_flag: bool = False

    @property
    def writes(self) -> bool:
        return issubclass(self.arguments, Write)

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]


def action(
    *, example: dict[str, Any], listed: str | None = None, also: tuple[str, ...] = (), needs_api_flag: bool = False
) -> Callable[[Handler], Action]:
    """Declare `async def some_name(ctx: Context, args: SomeArguments)` as the action `someName`.

    A read returns a `Result`. A write reads, validates and returns a `Plan`, which the executor applies.
    """

    def declare(handler: Handler) -> Action:
        arguments = get_type_hints(handler)["args"]
        doc = inspect.cleandoc(handler.__doc__ or "")
        return Action(to_camel(handler.__name__), handler, arguments, doc, example, listed, also, needs_api_flag)

    return declare
