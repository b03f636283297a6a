"""What a trial inherits. Only listed names pass, since a list of secrets is never complete."""

import re
from collections.abc import Iterable, Mapping

from benchmarks.agents.errors import RunError

_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TZ|LANG|LC_\w+|XDG_\w+_(HOME|DIR)|CLAUDE_CONFIG_DIR|CODEX_HOME"
    r"|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(?i:(https?|all|no)_proxy|npm_config_(registry|cache))"
)


def leads_to_notion(name: str) -> bool:
    return "NOTION" in name.upper() or name in ("OPENAPI_MCP_HEADERS", "BASE_URL")


def cleared(outer: Mapping[str, str], named: Iterable[str] = ()) -> dict[str, str]:
    inner = {name: value for name, value in outer.items() if _INHERITED.fullmatch(name)}
    for name in named:
        if not outer.get(name):
            raise RunError(f"pass_env names {name}, which is not set.")
        inner[name] = outer[name]
    # The emulator must not be reached through a proxy.
    unproxied = ",".join(filter(None, [inner.get("no_proxy") or inner.get("NO_PROXY"), "127.0.0.1"]))
    return inner | {"no_proxy": unproxied, "NO_PROXY": unproxied}
