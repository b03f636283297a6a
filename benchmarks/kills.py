"""The command for `fault_testing/kills.py`."""

from benchmarks.fault_testing.kills import command

if __name__ == "__main__":
    command()
