"""The `${…}` placeholders of client configurations."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

_PLACEHOLDER = re.compile(r"\$\{(?:env:)?([^{}]+?)(?::-([^{}]*))?\}")


class Expander:
    """Expands the placeholders of one entry, and remembers what it used and what it lacked."""

    def __init__(self, environ: Mapping[str, str], workspace: Path, inputs: Mapping[str, str]):
        self._values = {**environ, **{f"input:{name}": value for name, value in inputs.items()}}
        self._places = {
            "workspaceFolder": str(workspace),
            "workspaceFolderBasename": workspace.name,
            "userHome": os.path.expanduser("~"),
            "pathSeparator": os.sep,
            "/": os.sep,
            "CLAUDE_PROJECT_DIR": str(workspace),
            "CLAUDE_PLUGIN_ROOT": str(workspace),
        }
        self.used: dict[str, str] = {}
        self.unset: set[str] = set()

    def value(self, name: str, default: str | None = None) -> str | None:
        if name in self._places:
            return self._places[name]
        if name in self._values and (self._values[name] or default is None):
            return self.used.setdefault(name, self._values[name])
        if default is None:
            self.unset.add(name)
        return default

    def expand(self, text: str) -> str:
        """A placeholder with no value stays as written: most servers list their tools with any token."""

        def replace(match: re.Match[str]) -> str:
            value = self.value(match[1], match[2])
            return match[0] if value is None else value

        return _PLACEHOLDER.sub(replace, text)
