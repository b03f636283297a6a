"""SQL over databases. Importing `parsing` or `compiler` loads sqlglot, so callers put that off until needed."""
