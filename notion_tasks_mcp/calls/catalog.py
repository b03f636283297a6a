"""The actions that a workspace offers, and the reading of a call to one."""

from collections.abc import Mapping, Sequence
from typing import Any

from notion_tasks_mcp.calls.arguments import as_object, parse_arguments, squash
from notion_tasks_mcp.calls.declaration import Action, Arguments
from notion_tasks_mcp.calls.describe import usage
from notion_tasks_mcp.errors import InvalidInput, NotAllowed, did_you_mean, shorten
from notion_tasks_mcp.settings import Settings

# These cannot be other spellings of an action: with the same arguments, it would do something else.
_DONE_ANOTHER_WAY = {
    **dict.fromkeys(("editcomment", "updatecomment"), " Use addComment with edit."),
    **dict.fromkeys(("deletecomment", "removecomment"), " Use addComment with delete."),
}


class Catalog:
    def __init__(self, every: Sequence[Action], settings: Settings) -> None:
        self._settings = settings
        self.actions = [action for action in every if not self._refusal(action)]
        self._by_spelling = {squash(other): action for action in every for other in action.also}
        self._by_spelling |= {squash(action.name): action for action in every}

    def find(self, name: str) -> Action | None:
        """Whether or not the settings allow it."""
        return self._by_spelling.get(squash(name).removeprefix("notion").removesuffix("()"))

    def action(self, name: str) -> Action:
        action = self.find(name)
        if action is None:
            names = [action.name for action in self.actions]
            hint = _DONE_ANOTHER_WAY.get(squash(name)) or did_you_mean(name, names)
            raise InvalidInput(f'Unknown action "{shorten(name, 40)}".{hint} Actions: {", ".join(names)}.')
        if refusal := self._refusal(action):
            raise NotAllowed(refusal)
        return action

    def read_call(self, name: str, params: Mapping[str, Any] | str | None) -> tuple[Action, Arguments]:
        action = self.action(name)
        try:
            return action, parse_arguments(action.arguments, as_object(params, "params"))
        except InvalidInput as error:
            raise InvalidInput(f"{error}\n{usage(action)}") from None

    def _refusal(self, action: Action) -> str | None:
        if action.writes and self._settings.read_only:
            return f"{action.name} writes, and this server is read-only (--read-only)."
        if action.needs_api_flag and not self._settings.allow_api:
            return f"{action.name} is off. Start the server with --allow-api to turn it on."
        return None
