"""Runs real agents on the task suite, and reports how they did. The manual is docs/agent-runs.md."""
