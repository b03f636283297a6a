"""Knowing when a listing has enough rows for its reply, so that the rest of a huge database need not be read."""

from dataclasses import dataclass

from notion_tasks_mcp.sql.program import Listing

# Notion may sort a day among times by another zone's midnight than ours.
_DATE_SLACK_SECONDS = 2 * 86_400


@dataclass(frozen=True)
class Demand:
    """The part of a result that a reply can show."""

    start: int = 0
    limit: int | None = None
    max_chars: int | None = None


class Tally:
    """Is told of rows as they arrive, in the order of their first sort key."""

    def __init__(self, listing: Listing, demand: Demand) -> None:
        self.listing = listing
        self._demand = demand
        self._passed = -listing.offset
        self._chars = 0
        self._boundary = self._latest = float("-inf")
        self._is_full = listing.limit == 0
        self.shown: int | None = None
        """How many rows of the result are wanted, if the result is known to have more."""

    @classmethod
    def towards(cls, listing: Listing, demand: Demand | None) -> "Tally | None":
        """None if every row is wanted anyway."""
        demand = demand or Demand()
        return cls(listing, demand) if (listing.limit, demand.limit, demand.max_chars) != (None, None, None) else None

    @property
    def most_needed(self) -> int | None:
        demanded = None if self._demand.limit is None else self._demand.start + self._demand.limit + 1
        limits = [limit for limit in (self.listing.limit, demanded) if limit is not None]
        return self.listing.offset + min(limits) if limits else None

    def add(self, key: float | None, passes: bool, width: int) -> None:
        if key is None:  # empty values go last, wherever Notion puts them
            return
        self._latest = -key if self.listing.descending else key
        if not passes or self._is_full:
            return
        self._passed += 1
        self._boundary = max(self._boundary, self._latest)
        beyond, limit, room = self._passed - self._demand.start, self._demand.limit, self._demand.max_chars
        self._chars += width if beyond > 0 else 0
        if (limit is not None and beyond > limit) or (room is not None and beyond > 1 and self._chars > room):
            self._is_full, self.shown = True, self._passed - 1
        elif self._passed == self.listing.limit:
            self._is_full = True

    def is_done(self, *, none_can_precede: bool) -> bool:
        """A row yet to come may tie with the last one wanted, and go before it, until the keys have moved on."""
        slack = _DATE_SLACK_SECONDS if self.listing.order and self.listing.order.type == "date" else 0
        return self._is_full and (none_can_precede or self._latest > self._boundary + slack)
