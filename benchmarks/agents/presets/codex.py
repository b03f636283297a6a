"""`codex exec`, with its stream of JSON events. It reports neither cost nor the model's turns."""

import json

from benchmarks.agents.config import Configuration
from benchmarks.agents.jsonlines import Json, as_object, objects_in, text_of
from benchmarks.agents.presets.launch import SERVER_NAME, Launch, Transcript, speaks_of_rate_window, usage_from

ENVIRONMENT: dict[str, str] = {}
_OTHER_TOOLS = ("command_execution", "web_search", "file_change", "collab_tool_call")
# Codex's own helpers, which it reports as MCP calls.
_HARMLESS_TOOLS = ("list_mcp_resources", "list_mcp_resource_templates")


def command(configuration: Configuration, launch: Launch) -> list[str]:
    server = {
        "command": launch.server[0],
        "args": launch.server[1:],
        "required": True,
        "startup_timeout_sec": 120,
        "default_tools_approval_mode": "approve",
    }
    settings = {
        "approval_policy": "never",
        "web_search": "disabled",
        **{f"features.{name}": False for name in ("shell_tool", "apps", "plugins", "multi_agent")},
        **{f"mcp_servers.{SERVER_NAME}.{key}": value for key, value in server.items()},
    }
    # Values are TOML, which spells these as JSON does.
    overrides = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
    return [
        *(configuration.command or ["codex"]),
        *("exec", "--json", "--ephemeral", "--ignore-user-config", "--skip-git-repo-check", "--sandbox", "read-only"),
        *(part for override in overrides for part in ("-c", override)),
        *(("--model", configuration.model) if configuration.model else ()),
        *configuration.args,
        "-",
    ]


def read(launch: Launch, status: int | None) -> Transcript:
    events = objects_in(text_of(launch.evidence / "stdout.txt"))
    items = [as_object(event["item"]) for event in events if "item" in event]
    said = [str(item.get("text", "")) for item in items if item.get("type") == "agent_message"]
    transcript = Transcript(said[-1] if said else "", other_routes=list(filter(None, map(_other_route, items))))
    # An error event that a completed turn follows was only a retry.
    ending = next((e for e in reversed(events) if e.get("type") in ("turn.completed", "turn.failed", "error")), {})
    if ending.get("type") == "turn.completed":
        tokens = as_object(ending.get("usage"))
        counted = ("input_tokens", "cached_input_tokens", "output_tokens")
        transcript.usage = usage_from(**{name: tokens.get(name) for name in counted})
    else:
        transcript.error = str((as_object(ending.get("error")) or ending).get("message") or "no completed turn")
        transcript.rate_limited = speaks_of_rate_window(transcript.error)
    return transcript


def _other_route(item: Json) -> str | None:
    if item.get("type") in _OTHER_TOOLS:
        return f"another tool: {item['type']}"
    if item.get("type") != "mcp_tool_call" or item.get("server") == SERVER_NAME or item.get("tool") in _HARMLESS_TOOLS:
        return None
    return f"another MCP server: {item.get('server')}"
