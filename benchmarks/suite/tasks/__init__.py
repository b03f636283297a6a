"""Prompts, fixtures and verifiers. The suite's digest covers every file here."""
