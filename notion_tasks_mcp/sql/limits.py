"""What one query may use."""

from dataclasses import dataclass, field

from notion_tasks_mcp.errors import InvalidInput

MB = 2**20
MAX_SECONDS = 10.0
MAX_MEMORY_BYTES = 400 * MB
MAX_TEMP_BYTES = 512 * MB
MAX_RESULT_BYTES = 150 * MB
MAX_VALUE_BYTES = 4 * MB
MAX_PATTERN_BYTES = 1000
MAX_SQL_CHARS = 100_000
MAX_COMPILED_CHARS = 8 * MB


@dataclass
class Allowance:
    """What a query has left. It is spent over all of the query's tasks, from parsing to the last row."""

    seconds: float = field(default_factory=lambda: MAX_SECONDS)
    memory_bytes: int = field(default_factory=lambda: MAX_MEMORY_BYTES)


def check_sql_length(characters: int) -> None:
    if characters > MAX_SQL_CHARS:
        raise InvalidInput(f"The SQL is over {MAX_SQL_CHARS:,} characters.")


def over_limit(cause: str) -> InvalidInput:
    return InvalidInput(f"{cause}. Narrow it with WHERE or LIMIT, and check that every join has a condition.")
