"""Plays a scripted solution, which is given the prompt and the replies and nothing else."""

from collections.abc import Awaitable, Callable, Generator
from typing import Any, NamedTuple, TypeVar

Value = TypeVar("Value")


class ToolCall(NamedTuple):
    tool: str
    arguments: dict[str, Any]


class Reply(NamedTuple):
    text: str
    is_error: bool


Call = Callable[[str, dict[str, Any]], Awaitable[tuple[str, bool]]]
# Each yield is a turn. Its calls are all fixed before any is answered, so none can use another's reply.
Turns = Generator[list[ToolCall], list[Reply], Value]
Solution = Callable[[str], Turns[str]]


async def play(solution: Solution, prompt: str, call: Call, on_turn: Callable[[], None] = lambda: None) -> str:
    """Gives the final answer. A turn's calls are sent in order, and `on_turn` is called before the first."""
    turns = solution(prompt)
    try:
        calls = next(turns)
        while True:
            on_turn()
            calls = turns.send([Reply(*await call(tool, arguments)) for tool, arguments in calls])
    except StopIteration as end:
        return str(end.value)
