"""Takes out of an exchange whatever tells who made it, or where."""

import re
from typing import Any
from uuid import UUID

ID = re.compile(r"[0-9a-f]{8}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{12}")
SOMEONE = {"object": "user", "id": "00000000-0000-4000-8000-000000000000"}
REMOVED_LINK = "https://example.com/removed"
# Only the links that the check itself writes are kept. Others may be signed, or hold the workspace's name.
_FOREIGN_LINK = re.compile(r"https?://(?!example\.com(?:/|$))[^\s\"]+")
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+\.[\w.-]+")
_DROPPED_KEYS = ("request_id", "integration_id", "display_name", "developer_survey")


class Anonymiser:
    """Every id becomes a made-up one, the same each time, and every person becomes `SOMEONE`."""

    def __init__(self, *, keep_ids: bool = False) -> None:
        self._keep_ids = keep_ids
        self._ids: dict[UUID, UUID] = {}
        self._names: set[str] = set()

    def learn_names(self, value: Any) -> None:
        if isinstance(value, list):
            for item in value:
                self.learn_names(item)
        elif isinstance(value, dict):
            if value.get("object") == "user":
                self._names.update(filter(None, (value.get("name"), (value.get("bot") or {}).get("workspace_name"))))
            self.learn_names(list(value.values()))

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if not isinstance(value, dict):
            return value
        if value.get("object") == "user":
            return SOMEONE
        kept = {self.text(key): self.value(item) for key, item in value.items() if key not in _DROPPED_KEYS}
        if "plain_text" in value and "user" in value.get("mention", {}):
            kept["plain_text"] = "@Someone"
        if value.get("object") == "error":
            kept["message"] = self._without_names(kept.get("message", ""))
        return kept

    def text(self, text: str) -> str:
        text = _FOREIGN_LINK.sub(REMOVED_LINK, text)
        if "@" in text:
            text = _EMAIL.sub("someone@example.com", text)
        return text if self._keep_ids else ID.sub(self._made_up_id, text)

    def _made_up_id(self, found: re.Match[str]) -> str:
        made_up = self._ids.setdefault(UUID(found[0]), UUID(int=len(self._ids) + 1, version=4))
        return str(made_up) if "-" in found[0] else made_up.hex

    def _without_names(self, message: str) -> str:
        for name in sorted(self._names, key=len, reverse=True):
            message = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "[name]", message)
        return message
