"""The command for `fault_testing/sync/walk.py`."""

from benchmarks.fault_testing.sync.walk import command

if __name__ == "__main__":
    command()
