"""A stateful local Notion for tests, in process or on loopback."""

from .clock import Clock, VirtualClock
from .demo import Demo, seed_demo
from .emulator import Emulator, SeededDatabase
from .errors import ApiError
from .faults import Fault, LogEntry

__all__ = ["ApiError", "Clock", "Demo", "Emulator", "Fault", "LogEntry", "SeededDatabase", "VirtualClock", "seed_demo"]
