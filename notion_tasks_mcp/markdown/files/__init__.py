"""Whole files as people write them: for Obsidian, MkDocs, Docusaurus and GitHub, or exported by Notion."""
