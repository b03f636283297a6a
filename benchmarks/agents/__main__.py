import signal
import sys

from benchmarks.agents.commands import main

# An agent has its own process group, so it would outlive a runner that a signal ended outright.
for number in (signal.SIGTERM, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_DFL:
        signal.signal(number, signal.default_int_handler)
sys.exit(main(sys.argv[1:]))
