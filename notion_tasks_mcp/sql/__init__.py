"""SQL over databases. The functions named here need sqlglot, which is slow to import, so the first call loads it."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["clause_as_query", "compile_query", "filter_for", "table_names"]


def _deferred(module: str, name: str) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        return getattr(import_module(f"{__name__}.{module}"), name)(*args, **kwargs)

    return call


if TYPE_CHECKING:
    from notion_tasks_mcp.sql.compiler import compile_query
    from notion_tasks_mcp.sql.parsing import clause_as_query, table_names
    from notion_tasks_mcp.sql.view_filters import filter_for
else:
    clause_as_query = _deferred("parsing", "clause_as_query")
    compile_query = _deferred("compiler", "compile_query")
    filter_for = _deferred("view_filters", "filter_for")
    table_names = _deferred("parsing", "table_names")
