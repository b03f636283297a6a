"""The settings of database views, as pure functions."""
