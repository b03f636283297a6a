"""Reversing a change, and resuming one that stopped."""
