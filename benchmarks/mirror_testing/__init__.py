"""The mirror's property test. The tests run a sample of it, and `python -m benchmarks.mirror_sweep` runs it in full."""
