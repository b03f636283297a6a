"""The command for `fault_testing/sweep.py`."""

from benchmarks.fault_testing.sweep import command

if __name__ == "__main__":
    command()
