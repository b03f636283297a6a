"""The command for `fault_testing/people_sweep.py`."""

from benchmarks.fault_testing.people_sweep import command

if __name__ == "__main__":
    command()
