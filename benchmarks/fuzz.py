"""The command for `fault_testing/fuzz.py`."""

from benchmarks.fault_testing.fuzz import command

if __name__ == "__main__":
    command()
