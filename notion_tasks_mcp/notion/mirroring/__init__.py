"""Filling the mirror from Notion, and proving that what it holds is still so."""
