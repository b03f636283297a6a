"""Any other agent: a command with placeholders, whose standard output is the answer."""

import os
import re

from benchmarks.agents.config import Configuration
from benchmarks.agents.jsonlines import as_object, text_of
from benchmarks.agents.presets.launch import Launch, Transcript, speaks_of_rate_window, usage_from
from benchmarks.agents.records import Usage

ENVIRONMENT: dict[str, str] = {}


def command(configuration: Configuration, launch: Launch) -> list[str]:
    values = {
        "prompt": launch.prompt,
        "prompt_file": launch.evidence / "prompt.txt",
        "usage_file": launch.evidence / "usage.json",
        "mcp_config": launch.mcp_config,
        "folder": launch.folder,
        "model": configuration.model,
    }
    # One pass, so that braces in the prompt stay as they are.
    placeholder = re.compile(rf"\{{({'|'.join(values)})\}}")
    parts = [*configuration.command, *configuration.args]
    return [placeholder.sub(lambda found: str(values[found[1]]), part) for part in parts]


def read(launch: Launch, status: int | None) -> Transcript:
    reported = as_object(text_of(launch.evidence / "usage.json"))
    tools = reported.get("other_tools") or []
    last_words = text_of(launch.evidence / "stderr.txt").strip().rpartition("\n")[2]
    return Transcript(
        answer=text_of(launch.evidence / "stdout.txt").strip(),
        usage=usage_from(**{name: reported.get(name) for name in Usage.model_fields}),
        other_routes=[f"another tool: {name}" for name in (tools if isinstance(tools, list) else [tools])],
        rate_limited=status == os.EX_TEMPFAIL or (status != 0 and speaks_of_rate_window(last_words)),
    )
