"""What is in the workspace: objects, their names, block trees, people, and the reach of `--root`."""
