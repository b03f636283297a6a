"""The local folder that `--files` allows."""
