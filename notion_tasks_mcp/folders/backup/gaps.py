"""What a backup lacks, or a restore leaves out, gathered by its cause."""

from notion_tasks_mcp.errors import listing


class Gaps:
    def __init__(self) -> None:
        self._by_lead: dict[str, dict[str, None]] = {}

    def add(self, lead: str, what: str) -> None:
        self._by_lead.setdefault(lead, {})[what] = None

    def sentences(self, shown: int | None = None) -> list[str]:
        """One for each cause, naming that many things or else all."""
        return [f"{lead}: {listing(named, shown or len(named))}." for lead, named in self._by_lead.items()]
