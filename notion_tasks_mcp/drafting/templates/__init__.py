"""Templates: the `{{…}}` in what a caller writes, filled from queries."""
