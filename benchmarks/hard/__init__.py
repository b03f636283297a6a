"""Multi-step requests in workspaces like those of Notion's template gallery, each with an exact verifier.

The requests are model-written, without sight of the server that they test. The three sets cover the same
ground with different tasks: work from `tuning` and `more_tuning`, and score on `unseen`.
"""
