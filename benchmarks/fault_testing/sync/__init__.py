"""Random walks of a synced folder and its pages: `python -m benchmarks.sync_walks`."""
