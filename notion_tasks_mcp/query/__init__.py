"""Running SQL over rows, and walking pages and databases."""
