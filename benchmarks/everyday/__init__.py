"""Model-written requests in a busy person's words, for trying the server blind. They are played as the suite's are.

The requests were chosen before their writer read the server's actions. `FIRST` and `SECOND` cover the same ground, so
that one can guide changes and the other stay unseen until it measures them.
"""

from benchmarks.everyday.first import FIRST
from benchmarks.everyday.second import SECOND
from benchmarks.everyday.solutions import solution_for

__all__ = ["FIRST", "SECOND", "solution_for"]
