"""The plan of a write, its execution, the journal and jobs."""
