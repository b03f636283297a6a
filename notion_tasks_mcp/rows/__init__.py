"""Reading and writing the values of rows."""
