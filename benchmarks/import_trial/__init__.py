"""Measures `importPages` on any folder or zip, by comparing its files with the pages on the emulator."""
