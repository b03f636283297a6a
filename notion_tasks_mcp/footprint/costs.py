"""What a list of tools costs: as a whole, tool by tool, and in a client that defers loading."""

from dataclasses import dataclass, field
from statistics import median_low

from notion_tasks_mcp.footprint.describes import Scenario, scenarios
from notion_tasks_mcp.footprint.listing import Definition, ToolList
from notion_tasks_mcp.footprint.repeats import Repeat, find_repeats
from notion_tasks_mcp.footprint.targets import Target
from notion_tasks_mcp.footprint.tokens import compact_json, count_tokens


@dataclass(frozen=True)
class ToolCost:
    name: str
    tokens: int
    """Its three parts, and the JSON around them."""
    name_tokens: int
    description_tokens: int
    schema_tokens: int
    always_load: bool


@dataclass(frozen=True)
class Footprint:
    tools: list[ToolCost]
    """Each tool counted alone. Tokens merge across the joins of a list, so these only nearly add up."""
    tool_tokens: int
    instruction_tokens: int
    deferred_tokens: int
    """What a client that defers loading starts with: instructions, the tools marked to load, the others' names."""
    repeats: list[Repeat] = field(default_factory=list)
    describes: dict[str, int] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return self.tool_tokens + self.instruction_tokens

    @property
    def repeated_tokens(self) -> int:
        return sum(repeat.tokens for repeat in self.repeats)

    @property
    def median_deferred_tool(self) -> int | None:
        """What loading one more tool typically adds. None if all are loaded from the start."""
        costs = [tool.tokens for tool in self.tools if not tool.always_load]
        return median_low(costs) if costs else None

    @property
    def scenarios(self) -> list[Scenario]:
        return scenarios(self.total, self.describes) if self.describes else []


def count(listing: ToolList, target: Target) -> Footprint:
    tools = [tool for tool in listing.tools if target.shows(tool["name"])]
    marked = {tool["name"] for tool in tools} if target.always_load else listing.always_loaded
    loaded = [tool for tool in tools if tool["name"] in marked]
    other_names = "\n".join(tool["name"] for tool in tools if tool["name"] not in marked)
    instruction_tokens = count_tokens(listing.instructions)
    return Footprint(
        tools=[_cost(tool, tool["name"] in marked) for tool in tools],
        tool_tokens=_list_tokens(tools),
        instruction_tokens=instruction_tokens,
        deferred_tokens=instruction_tokens + _list_tokens(loaded) + count_tokens(other_names),
        repeats=find_repeats(tools),
        describes={topic: count_tokens(reply) for topic, reply in listing.describes.items()},
    )


def _list_tokens(tools: list[Definition]) -> int:
    return count_tokens(compact_json(tools)) if tools else 0


def _cost(tool: Definition, always_load: bool) -> ToolCost:
    return ToolCost(
        name=tool["name"],
        tokens=count_tokens(compact_json(tool)),
        name_tokens=_text_tokens(tool["name"]),
        description_tokens=_text_tokens(tool["description"]),
        schema_tokens=count_tokens(compact_json(tool["input_schema"])),
        always_load=always_load,
    )


def _text_tokens(text: str) -> int:
    """As it stands in the JSON, with its escapes and without its quotes."""
    return count_tokens(compact_json(text)[1:-1])
