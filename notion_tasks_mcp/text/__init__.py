"""Text as editors and other programs save it: its encoding, and JSON that bends the rules."""
