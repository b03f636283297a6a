"""Counts the tokens in what a real MCP client receives. Importing this loads neither mcp nor tiktoken."""

from notion_tasks_mcp.footprint.tokens import VocabularyUnavailable, compact_json, count_tokens

__all__ = ["VocabularyUnavailable", "compact_json", "count_tokens"]
