"""What write actions share in building a plan: the caller's content, copies and rewrites."""
