"""The plan of a write, its execution, the journal, undo and jobs."""
