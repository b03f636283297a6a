"""What a conversation costs a model."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from itertools import accumulate
from typing import Any

HOST_PROMPT_TOKENS = 20_000


@dataclass(frozen=True)
class Exchange:
    """One call and its reply, in tokens."""

    arguments: int
    reply: int


@dataclass(frozen=True)
class Cost:
    turns: int
    calls: int
    argument_tokens: int
    reply_tokens: int
    api_requests: int
    seconds: float
    input_without_schemas: int
    input_with_schemas: int
    input_with_host_prompt: int
    input_with_deferred_schemas: int | None = None
    """Results of format 1 lack it."""


@dataclass(frozen=True)
class Deferred:
    """The tokens of a tool list that a client loads on demand."""

    names: int
    used_tools: int


def cost_of(
    turns: Sequence[Sequence[Exchange]],
    *,
    prompt: int,
    schemas: int,
    requests: int,
    seconds: float,
    deferred: Deferred | None = None,
) -> Cost:
    """Every turn, and the answering turn after them, reads the prompt and all earlier calls and replies again."""
    exchanges = [exchange for turn in turns for exchange in turn]
    contexts = list(accumulate((sum(each.arguments + each.reply for each in turn) for turn in turns), initial=prompt))
    with_schemas = when_deferred = sum(contexts) + len(contexts) * schemas
    if deferred:
        # At best, one more turn loads exactly the tools that the task will use.
        loading_turn = prompt + deferred.names
        when_deferred = loading_turn + sum(contexts) + len(contexts) * (deferred.names + deferred.used_tools)
    return Cost(
        turns=len(contexts),
        calls=len(exchanges),
        argument_tokens=sum(exchange.arguments for exchange in exchanges),
        reply_tokens=sum(exchange.reply for exchange in exchanges),
        api_requests=requests,
        seconds=round(seconds, 2),
        input_without_schemas=sum(contexts),
        input_with_schemas=with_schemas,
        input_with_host_prompt=sum(contexts) + len(contexts) * (schemas + HOST_PROMPT_TOKENS),
        input_with_deferred_schemas=when_deferred,
    )


def total(costs: Iterable[Cost]) -> Cost:
    columns = zip(*map(astuple, costs), strict=True)
    sums: list[Any] = [None if None in column else round(sum(column), 2) for column in columns]
    return Cost(*sums)
