"""A server that starts at once, for tests of the runner alone. Its one tool sets a page's icon."""

import json
import os
import sys
import time


def set_icon(page, emoji):
    from http.client import HTTPConnection

    headers = {"Authorization": f"Bearer {os.environ['NOTION_TOKEN']}", "Notion-Version": "2026-03-11"}
    connection = HTTPConnection(os.environ["NOTION_BASE_URL"].removeprefix("http://"))
    connection.request("PATCH", f"/v1/pages/{page}", json.dumps({"icon": {"emoji": emoji}}), headers)
    return connection.getresponse().read().decode()


for line in sys.stdin:
    request = json.loads(line)
    reply = {"result": {"tools": []}}
    if request["method"] == "tools/call":
        tool = request["params"]["name"]
        if tool == "set_icon":
            reply = {"result": {"content": [{"type": "text", "text": set_icon(**request["params"]["arguments"])}]}}
        elif tool == "refuse":
            reply = {"result": {"content": [{"type": "text", "text": "No."}], "isError": True}}
        else:
            reply = {"error": {"code": -32602, "message": "Unknown tool"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
if len(sys.argv) > 1:  # a server that outstays its input
    with open(sys.argv[1], "w") as pid_file:
        pid_file.write(f"{os.getpid()}\n")
    time.sleep(600)
