"""What can be measured: a command, a URL or a saved list, and how each is read from a command line."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from urllib.parse import urlsplit

from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.footprint.redaction import redact, secrets_in_arguments, secrets_in_url, secrets_in_variables

OUR_NAME = "notion-tasks-mcp"
OFFICIAL_PACKAGE = "@notionhq/notion-mcp-server@2.5.2"

_OUR_SETTINGS = re.compile(r"NOTION_.*|OPENAPI_MCP_HEADERS|AUTH_TOKEN|BASE_URL|ENABLE_TOKEN_PASSTHROUGH")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_URL = re.compile(r"https?://|(localhost|127\.0\.0\.1|\[::1\]):\d", re.IGNORECASE)
_LAUNCHER = re.compile(r"(node|npx|bunx?|deno|pnpm|uvx?|pipx|python[\d.]*|docker|java|go|dotnet|ruby|(ba)?sh)(\.exe)?")
_DATA_SUFFIXES = {".json", ".jsonc", ".jsonl", ".ndjson", ".toml", ".txt"}


@dataclass(frozen=True, kw_only=True)
class Target:
    name: str
    notes: tuple[str, ...] = ()
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    """Removed from whatever the server or the SDK says before it is shown."""
    only_tools: frozenset[str] | None = None
    hidden_tools: frozenset[str] = frozenset()
    always_load: bool = False
    """Its configuration exempts all of its tools from deferred loading."""

    def shows(self, tool: str) -> bool:
        return tool not in self.hidden_tools and (self.only_tools is None or tool in self.only_tools)


@dataclass(frozen=True, kw_only=True)
class Command(Target):
    argv: tuple[str, ...] = field(repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: Path | None = None


@dataclass(frozen=True, kw_only=True)
class OurServer(Command):
    """The only server on which a tool is ever called, to price its describes."""


@dataclass(frozen=True, kw_only=True)
class OfficialServer(Command):
    """Notion's open-source server. Like ours, it is a yardstick for the servers that the user names."""


@dataclass(frozen=True, kw_only=True)
class Endpoint(Target):
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    sse: bool = False


@dataclass(frozen=True, kw_only=True)
class SavedList(Target):
    path: Path


@dataclass(frozen=True, kw_only=True)
class Disabled(Target):
    """An entry that its client would not start."""


@dataclass(frozen=True, kw_only=True)
class Unusable(Target):
    """An entry that cannot be started as written. It fails alone, so that the others are still measured."""

    problem: str


def our_server(environ: Mapping[str, str], *flags: str) -> OurServer:
    """This server with its default settings and no token, whatever the user has exported."""
    env = {name: value for name, value in environ.items() if not _OUR_SETTINGS.fullmatch(name)}
    argv = (sys.executable, "-m", "notion_tasks_mcp", *flags)
    return OurServer(name=OUR_NAME, argv=argv, env=env, secrets=secrets_in_variables({}, inherited=env))


def official_server(environ: Mapping[str, str]) -> OfficialServer:
    """It lists its tools without a token, so it is given none."""
    env = {name: value for name, value in environ.items() if name not in ("NOTION_TOKEN", "OPENAPI_MCP_HEADERS")}
    if not shutil.which("npx", path=env.get("PATH")):
        raise InvalidInput("--official runs Notion's server with npx, which is not on the PATH. Install Node.js.")
    argv = ("npx", "-y", OFFICIAL_PACKAGE)
    return OfficialServer(name=OFFICIAL_PACKAGE, argv=argv, env=env, secrets=secrets_in_variables({}, inherited=env))


def command_target(line: str, environ: Mapping[str, str]) -> Command:
    """A command as typed in a shell, with any `NAME=value` before it. No shell runs it."""
    words = split_command(line)
    assigned: dict[str, str] = {}
    while words and _ASSIGNMENT.match(words[0]):
        name, _, value = words.pop(0).partition("=")
        assigned[name] = value
    if not words:
        raise InvalidInput('The command is empty. Example: --command "npx -y some-server"')
    secrets = secrets_in_variables(assigned, inherited=environ) | secrets_in_arguments(words)
    shown = (redact(word, secrets) for word in words)
    name = " ".join(PurePath(word).name if PurePath(word).is_absolute() else word for word in shown)
    argv = tuple(map(os.path.expanduser, words))
    return Command(name=shorten(name), argv=argv, env={**environ, **assigned}, secrets=secrets)


def url_target(url: str, headers: Mapping[str, str]) -> Endpoint:
    url = url.strip() if "://" in url else f"http://{url.strip()}"
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InvalidInput("The URL is not a valid http or https address. Example: http://localhost:3000/mcp")
    secrets = secrets_in_variables(headers) | secrets_in_url(url)
    return Endpoint(
        name=shorten(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{redact(parts.path, secrets)}"),
        url=url,
        headers={name: value.strip() for name, value in headers.items()},
        sse=parts.path.rstrip("/").endswith("/sse"),
        secrets=secrets,
    )


def file_target(path: Path) -> SavedList:
    return SavedList(name=path.name or str(path), path=path)


def guess_target(text: str, environ: Mapping[str, str], headers: Mapping[str, str]) -> Target:
    if _URL.match(text):
        return url_target(text, headers)
    path = os.path.expanduser(text)
    is_data = PurePath(path).suffix.lower() in _DATA_SUFFIXES
    if os.path.exists(path):
        is_program = os.path.isfile(path) and os.access(path, os.X_OK) and not is_data
        return command_target(shlex.quote(os.path.abspath(path)), environ) if is_program else file_target(Path(path))
    return file_target(Path(path)) if is_data and " " not in text else command_target(text, environ)


def rejoin_unquoted_command(words: Sequence[str]) -> list[str]:
    """`node server.js` typed without quotes is one target, not two."""
    if len(words) < 2:
        return list(words)
    launches = " " not in words[0] and _LAUNCHER.fullmatch(PurePath(words[0]).name)
    return [shlex.join(words)] if launches or any(word.startswith("-") for word in words) else list(words)


def split_command(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if os.name == "nt":
        lexer.escape = ""  # a backslash separates folders there
    try:
        return list(lexer)
    except ValueError as error:
        raise InvalidInput(f"The command cannot be split into words: {str(error).lower()}.") from None


def parse_headers(lines: Sequence[str]) -> dict[str, str]:
    matches = [re.fullmatch(r"\s*([\w-]+)\s*[:=](.*)", line, re.DOTALL) for line in lines]
    if not all(matches):
        raise InvalidInput('A header is written "Name: value". Example: --header "Authorization: Bearer $TOKEN"')
    return {match[1]: match[2] for match in matches if match}
