"""Property values, tables and SQL, as pure functions."""

from notion_tasks_mcp.tables.cells import Table, cell_text

__all__ = ["Table", "cell_text"]
