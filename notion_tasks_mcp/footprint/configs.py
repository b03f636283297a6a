"""The servers in a configuration file of Claude Code, Claude Desktop, Cursor, VS Code or Codex."""

import io
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.footprint.files import read_documents, read_text
from notion_tasks_mcp.footprint.redaction import secrets_in_arguments, secrets_in_variables
from notion_tasks_mcp.footprint.targets import Command, Disabled, Target, Unusable, split_command, url_target
from notion_tasks_mcp.footprint.variables import Expander

_SECTIONS = ("mcpServers", "servers", "mcp_servers")
_CLIENT_FOLDERS = (".vscode", ".cursor", ".codex", ".claude")

_Scalar = str | bool | int | float


class _Entry(BaseModel):
    """The keys of all the clients together, since none gives another's key a different meaning."""

    type: str = ""
    command: str = ""
    args: list[_Scalar] | None = None
    env: dict[str, _Scalar | None] | None = None
    env_file: str | None = Field(None, alias="envFile")
    cwd: str | None = None
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, _Scalar] | None = Field(None, validation_alias=AliasChoices("headers", "http_headers"))
    headers_helper: str | None = Field(None, alias="headersHelper")
    disabled: bool = False
    enabled: bool = True
    always_load: bool = Field(False, alias="alwaysLoad")
    env_vars: list[Any] = []
    env_http_headers: dict[str, str] = {}
    bearer_token_env_var: str | None = None
    enabled_tools: frozenset[str] | None = None
    disabled_tools: frozenset[str] = frozenset()


@dataclass(frozen=True)
class _Scope:
    """What the entries of one file, or of one project in it, have in common."""

    environ: Mapping[str, str]
    workspace: Path
    inputs: Mapping[str, str]
    codex: bool
    """Codex expands no placeholders, and passes on only the variables that an entry names."""


def is_config(path: Path) -> bool:
    """False for a file that cannot be read, or can be read only once, as a pipe."""
    try:
        config = _read(path) if os.path.isfile(path) else {}
    except InvalidInput:
        return False
    return bool(_entries(config) or _projects(config))


def read_config(path: Path, environ: Mapping[str, str]) -> list[Target]:
    config = _read(path)
    folder = path.absolute().parent
    scope = _Scope(
        environ=environ,
        workspace=folder.parent if folder.name in _CLIENT_FOLDERS else folder,
        inputs=_input_defaults(config),
        codex="mcp_servers" in config,
    )
    targets = [_target(name, entry, scope) for name, entry in _entries(config).items()]
    for project, entries in _projects(config).items():
        inside = replace(scope, workspace=project)
        targets += [_target(f"{name} ({project.name})", entry, inside) for name, entry in entries.items()]
    if not targets:
        raise InvalidInput(f"{path} names no server under {', '.join(_SECTIONS)}. For a saved tools/list, use --file.")
    return targets


def _read(path: Path) -> dict[str, Any]:
    config = _mapping(read_documents(path)[0])
    # VS Code's settings.json holds its servers one level down.
    return config | _mapping(config.get("mcp"))


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _entries(config: dict[str, Any]) -> dict[str, Any]:
    return {name: entry for section in _SECTIONS for name, entry in _mapping(config.get(section)).items()}


def _projects(config: dict[str, Any]) -> dict[Path, dict[str, Any]]:
    """Claude Code keeps the servers of its local scope in ~/.claude.json, by project folder."""
    projects = _mapping(config.get("projects")).items()
    return {Path(folder): entries for folder, project in projects if (entries := _entries(_mapping(project)))}


def _input_defaults(config: dict[str, Any]) -> dict[str, str]:
    inputs = map(_mapping, config["inputs"]) if isinstance(config.get("inputs"), list) else ()
    return {str(item["id"]): str(item["default"]) for item in inputs if "id" in item and "default" in item}


def _target(name: str, written: Any, scope: _Scope) -> Target:
    try:
        entry = _Entry.model_validate(written)
    except ValidationError as error:
        # Only the key is named: pydantic's own message quotes the value, which may be a secret.
        place = error.errors()[0]["loc"]
        return Unusable(name=name, problem=f'"{place[0]}" has the wrong type' if place else "it is not an object")
    if entry.disabled or not entry.enabled:
        return Disabled(name=name)
    variables = Expander(scope.environ, scope.workspace, scope.inputs)
    try:
        target = (_endpoint if entry.url and not entry.command else _command)(entry, scope, variables)
    except InvalidInput as error:
        target = Unusable(name=name, problem=str(error))
    notes = [f"no value for {', '.join(sorted(variables.unset))}"] if variables.unset else []
    if entry.headers_helper:
        notes.append("headersHelper was not run")
    return replace(
        target,
        name=name,
        notes=tuple(notes),
        secrets=target.secrets | secrets_in_variables(variables.used),
        only_tools=entry.enabled_tools,
        hidden_tools=entry.disabled_tools,
        always_load=entry.always_load,
    )


def _text(value: _Scalar, scope: _Scope, variables: Expander) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if scope.codex else variables.expand(text)


def _command(entry: _Entry, scope: _Scope, variables: Expander) -> Target:
    def path(written: str) -> Path:
        return scope.workspace / os.path.expanduser(_text(written, scope, variables))

    program = os.path.expanduser(_text(entry.command, scope, variables).strip())
    if not program:
        raise InvalidInput('it has neither "command" nor "url"')
    # Cursor accepts a whole command line in "command".
    is_line = not entry.args and not shutil.which(program) and not os.path.exists(scope.workspace / program)
    argv = split_command(program) if is_line else [program]
    argv += [_text(argument, scope, variables) for argument in entry.args or ()]

    given = _read_env_file(path(entry.env_file)) if entry.env_file else {}
    given |= {name: _text(value, scope, variables) for name, value in (entry.env or {}).items() if value is not None}
    for forwarded in entry.env_vars:
        name = str(_mapping(forwarded).get("name", forwarded))
        if name not in given and (value := variables.value(name)) is not None:
            given[name] = value
    inherited = {} if scope.codex else scope.environ
    return Command(
        name="",
        argv=tuple(argv),
        env={**inherited, **given},
        cwd=path(entry.cwd) if entry.cwd else scope.workspace,
        secrets=secrets_in_variables(given, inherited) | secrets_in_arguments(argv),
    )


def _read_env_file(path: Path) -> dict[str, str]:
    values = dotenv_values(stream=io.StringIO(read_text(path)), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}


def _endpoint(entry: _Entry, scope: _Scope, variables: Expander) -> Target:
    headers = {name: _text(value, scope, variables) for name, value in (entry.headers or {}).items()}
    for header, variable in entry.env_http_headers.items():
        if value := variables.value(variable):
            headers[header] = value
    if entry.bearer_token_env_var and (token := variables.value(entry.bearer_token_env_var)):
        headers["Authorization"] = f"Bearer {token}"
    url = _text(entry.url, scope, variables)
    if "${" in url.partition("?")[0]:
        raise InvalidInput("its URL needs a variable that is not set")
    endpoint = url_target(url, headers)
    return replace(endpoint, sse=entry.type == "sse") if entry.type else endpoint
