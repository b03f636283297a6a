"""The block tree as plain data, and pure functions on it."""
