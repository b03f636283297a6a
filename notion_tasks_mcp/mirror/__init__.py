"""The mirror's store: a local SQLite copy of what one token has read. `notion/mirroring/` fills it and proves it."""
