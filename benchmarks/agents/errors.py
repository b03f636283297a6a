class RunError(Exception):
    """A refusal that the user can act on. The command prints it without a traceback."""
