"""Multi-step requests in workspaces like those of Notion's template gallery, each with an exact verifier.

The requests are model-written, without sight of the server that they test. `tuning`, `scored` and `unseen` cover
the same ground with different tasks: work from the first, and keep the others unread for scoring.
"""
