"""What a backup lacks, or a restore leaves out, gathered by its cause."""

from notion_tasks_mcp.errors import listing, shorten

_LONGEST_NAME = 160


class Gaps:
    def __init__(self) -> None:
        self._by_lead: dict[str, dict[str, None]] = {}

    def add(self, lead: str, what: str) -> None:
        self._by_lead.setdefault(lead, {})[what] = None

    def sentences(self, shown: int | None = None) -> list[str]:
        """One for each cause, naming that many things or else all."""
        sentences = []
        for lead, named in self._by_lead.items():
            names = (shorten(name, _LONGEST_NAME) for name in named)
            sentences.append(f"{lead}: {listing(names, shown or len(named))}.")
        return sentences
