"""A small MCP server on the standard library alone, so that it starts in milliseconds.

Usage: stand_in_server.py [BEHAVIOUR [ARGUMENT]]
"""

import json
import os
import sys
import time
from pathlib import Path

TOOLS = [
    {
        "name": "add",
        "title": "Not counted",
        "description": "Add two numbers — précisément.",
        "inputSchema": {"type": "object", "properties": {"a": {"type": "number"}, "b": {"type": "number"}}},
    },
    {"name": "echo", "description": "Repeat the text.", "inputSchema": {"type": "object"}},
    {"name": "ping", "inputSchema": {"type": "object"}},
]


def answer(request, behaviour="plain", argument=""):
    method, params = request["method"], request.get("params") or {}
    capabilities = {} if behaviour == "toolless" else {"tools": {}}
    cacheable = {"resultType": "complete", "ttlMs": 0, "cacheScope": "public"}
    result = None
    if behaviour == "modern":
        result = {
            "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": capabilities, **cacheable},
            "tools/list": {"tools": TOOLS, **cacheable},
        }.get(method)
    elif method == "initialize":
        info = {"name": "stand-in", "version": "1"}
        result = {"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": info}
        if behaviour == "instructed":
            result["instructions"] = "Call add before echo."
    elif method == "tools/list" and behaviour != "toolless":
        result = list_tools(behaviour, argument, params.get("cursor"))
    outcome = {"error": {"code": -32601, "message": "Method not found"}} if result is None else {"result": result}
    return {"jsonrpc": "2.0", "id": request["id"], **outcome}


def list_tools(behaviour, argument, cursor):
    if behaviour == "paged":
        position = int(cursor or 0)
        return {"tools": [TOOLS[position]]} | ({"nextCursor": str(position + 1)} if position < 2 else {})
    if behaviour == "endless":
        return {"tools": TOOLS, "nextCursor": "again"}
    if behaviour == "invalid":
        return {"tools": [{"name": "add"}]}
    if behaviour == "reveal":
        names = [argument, os.environ.get("GIVEN", "unset"), os.environ.get("INHERITED", "unset"), Path.cwd().name]
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names]}
    return {"tools": TOOLS}


def main(behaviour="plain", argument="", *_):
    if behaviour == "hang":
        Path(argument).write_text(str(os.getpid()))
        time.sleep(600)
    if behaviour == "die":
        raise RuntimeError(f"rejected {os.environ.get('GIVEN', '').split()[-1:]} {sys.argv[2:]}")
    if behaviour == "meet":
        Path(argument, str(os.getpid())).touch()
        while len(os.listdir(argument)) < 2:
            time.sleep(0.01)
    if behaviour == "noisy":
        print("Starting with", os.environ.get("GIVEN"), flush=True)
    for line in sys.stdin:
        if "id" in (request := json.loads(line)):
            print(json.dumps(answer(request, behaviour, argument)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
