"""The workspaces in which both sets of requests are made."""
