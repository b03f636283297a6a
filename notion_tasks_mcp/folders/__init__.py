"""Pages to and from local folders."""
