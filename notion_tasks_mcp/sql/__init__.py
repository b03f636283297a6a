"""SQL over databases. Other packages reach the parser and SQLite through `bounded`, which runs them in a worker."""
