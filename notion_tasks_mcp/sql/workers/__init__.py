"""Child processes for a caller's SQL. Only a process can be stopped in the middle of one call to SQLite."""
