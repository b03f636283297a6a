"""The limits that gate a build. Each function gives a message for every one that is exceeded."""

from collections.abc import Sequence
from decimal import Decimal

from notion_tasks_mcp.footprint.baseline import ServerChange
from notion_tasks_mcp.footprint.measure import Measurement, in_question, total_of


def limit_breaches(measurements: Sequence[Measurement], each_limit: int | None, total_limit: int | None) -> list[str]:
    gated = in_question(measurements)
    checks = [(each.target.name, each.footprint.total, each_limit) for each in gated if each.footprint]
    checks.append(("All together", total_of(gated), total_limit))
    return [
        f"{name}: {tokens:,} tokens, over the limit of {limit:,}"
        for name, tokens, limit in checks
        if limit is not None and tokens > limit
    ]


def growth_breaches(changes: Sequence[ServerChange], limit: int | Decimal) -> list[str]:
    """`limit` is a number of tokens, or as a `Decimal` a percentage. A new server has grown from nothing."""

    def allowed(change: ServerChange) -> int:
        return limit if isinstance(limit, int) else int((change.before or 0) * limit / 100)

    def allowance(change: ServerChange) -> str:
        return f"{limit:,}" if isinstance(limit, int) else f"{allowed(change):,} ({limit}% of {change.before or 0:,})"

    return [
        f"{change.name}: {change.growth:+,} tokens since the baseline, and --max-growth allows {allowance(change)}"
        for change in changes
        if change.gated and change.growth > allowed(change)
    ]
