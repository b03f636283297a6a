"""The two sweeps, the kill test and the fuzzer. The tests run a sample of each, and a command runs it in full."""
