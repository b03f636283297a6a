"""Copying pages and databases."""
