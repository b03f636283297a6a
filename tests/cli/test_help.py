import subprocess
import sys

from notion_tasks_mcp.cli import COMMANDS

HEAVY = {"mcp", "tiktoken", "chardet", "notion_tasks_mcp.workspace", "notion_tasks_mcp.emulator"}


def test_help_loads_neither_mcp_nor_the_library():
    code = f"""
import contextlib, sys
from notion_tasks_mcp.cli import main
for command in {list(COMMANDS)}:
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
print(sorted({HEAVY} & set(sys.modules)))
"""
    out = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert (out.count("usage: "), out.splitlines()[-1]) == (len(COMMANDS), "[]")
