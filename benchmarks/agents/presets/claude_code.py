"""Claude Code in print mode, with its stream of JSON events."""

from benchmarks.agents.config import Configuration
from benchmarks.agents.jsonlines import Json, as_object, as_objects, objects_in, text_of
from benchmarks.agents.presets.launch import SERVER_NAME, Launch, Transcript, speaks_of_rate_window, usage_from
from benchmarks.agents.records import Usage

ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    # Tool search is a built-in tool, and those are off.
    "ENABLE_TOOL_SEARCH": "false",
    "MCP_TIMEOUT": "120000",
}
_HARMLESS_TOOLS = ("ToolSearch", "TodoWrite", "ListMcpResourcesTool", "ReadMcpResourceTool")


def command(configuration: Configuration, launch: Launch) -> list[str]:
    return [
        *(configuration.command or ["claude"]),
        *("--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
        *("--mcp-config", str(launch.mcp_config), "--strict-mcp-config", "--setting-sources", ""),
        *("--tools", "", "--allowedTools", f"mcp__{SERVER_NAME}"),
        *(("--model", configuration.model) if configuration.model else ()),
        *configuration.args,
    ]


def read(launch: Launch, status: int | None) -> Transcript:
    events = objects_in(text_of(launch.evidence / "stdout.txt"))
    start = next((event for event in events if event.get("subtype") == "init"), {})
    result = next((event for event in reversed(events) if event.get("type") == "result"), {})
    messages = [as_object(event.get("message")) for event in events if event.get("type") == "assistant"]
    transcript = Transcript(usage=_usage(result, messages), other_routes=_other_routes(start, messages))
    transcript.identity = " ".join(str(start[key]) for key in ("model", "claude_code_version") if key in start) or None
    if result.get("subtype") == "success" and not result.get("is_error"):
        transcript.answer = str(result.get("result") or "")
        return transcript
    transcript.error = str(result.get("result") or result.get("errors") or result.get("subtype") or "no result event")
    windows = [as_object(event["rate_limit_info"]) for event in events if "rate_limit_info" in event]
    is_rejected = bool(windows) and windows[-1].get("status") == "rejected"
    was_retrying = bool(events) and events[-1].get("error_status") == 429
    transcript.rate_limited = is_rejected or was_retrying or speaks_of_rate_window(transcript.error)
    if is_rejected and isinstance(resets := windows[-1].get("resetsAt"), int | float):
        transcript.retry_at = resets
    return transcript


def _usage(result: Json, messages: list[Json]) -> Usage:
    tokens = as_object(result.get("usage"))
    parts = [tokens.get("input_tokens"), *(tokens.get(f"cache_{use}_input_tokens", 0) for use in ("creation", "read"))]
    counts = [part for part in parts if isinstance(part, int)]
    return usage_from(
        # One reply of the model arrives as an event for each of its blocks.
        turns=len({str(message.get("id")) for message in messages}) or None,
        input_tokens=sum(counts) if counts == parts else None,
        cached_input_tokens=tokens.get("cache_read_input_tokens"),
        output_tokens=tokens.get("output_tokens"),
        cost_usd=result.get("total_cost_usd"),
    )


def _other_routes(start: Json, messages: list[Json]) -> list[str]:
    servers = [server.get("name") for server in as_objects(start.get("mcp_servers"))]
    blocks = [block for message in messages for block in as_objects(message.get("content"))]
    tools = [str(block.get("name")) for block in blocks if block.get("type") in ("tool_use", "server_tool_use")]
    foreign = [name for name in tools if not name.startswith(f"mcp__{SERVER_NAME}__") and name not in _HARMLESS_TOOLS]
    return [
        *(f"another MCP server: {name}" for name in servers if name != SERVER_NAME),
        *(f"another tool: {name}" for name in foreign),
    ]
