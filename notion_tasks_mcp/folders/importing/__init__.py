"""A folder or a zip as new pages, databases and rows."""
