"""A stateful local Notion for tests, in process or on loopback."""

from .assumptions import OUTCOMES
from .clock import Clock, VirtualClock
from .demo import Demo, seed_demo
from .emulator import Emulator, SeededDatabase
from .errors import ApiError
from .faults import Fault, LogEntry

__all__ = [
    "OUTCOMES",
    "ApiError",
    "Clock",
    "Demo",
    "Emulator",
    "Fault",
    "LogEntry",
    "SeededDatabase",
    "VirtualClock",
    "seed_demo",
]
