"""Backups: taking one from Notion, and restoring it. docs/backup.md describes the format."""
