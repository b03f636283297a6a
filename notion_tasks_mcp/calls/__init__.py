"""Declaring, parsing and describing a call."""
