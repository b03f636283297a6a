"""Plays each task's reference solutions on this server and on the official one, and compares what they cost."""
