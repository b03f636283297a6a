"""Keeping a folder and a page tree in step. docs/sync.md says how."""
