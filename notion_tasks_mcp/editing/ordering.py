"""Reordering siblings when all that can be done to one is to send it to the end."""

from collections.abc import Sequence


def sent_to_end(present: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The fewest to send there, in turn. One that is not in `wanted` may end up anywhere."""
    remaining = iter(present)
    staying = next((count for count, item in enumerate(wanted) if item not in remaining), len(wanted))
    return list(wanted[staying:])


def after_sending(present: Sequence[str], sent: Sequence[str]) -> list[str]:
    gone = set(sent)
    return [*(item for item in present if item not in gone), *sent]
