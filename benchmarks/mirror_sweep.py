"""The command for `mirror_testing/sweep.py`."""

from benchmarks.mirror_testing.sweep import command

if __name__ == "__main__":
    command()
