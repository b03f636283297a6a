"""Property types, their definitions and their values, as pure functions."""
