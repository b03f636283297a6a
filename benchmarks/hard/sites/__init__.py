"""The workspaces in which all the sets of requests are made."""
