import argparse
import json
import queue
import shlex
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from notion_tasks_mcp.cli import footprint as command
from tests.footprint import stand_in_server


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def servers(self):
        return json.loads(self.out)["servers"]


@pytest.fixture
def footprint(capfd):
    """Runs the command. Ours is left out unless asked for, since it takes a second to start."""

    def run(*arguments, ours=False):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        code = command.run(parser.parse_args([*([] if ours else ["--without-ours"]), *map(str, arguments)]))
        return Outcome(code, *capfd.readouterr())

    return run


@pytest.fixture
def stand_in():
    """The stand-in server's command line."""
    return lambda *arguments: shlex.join([sys.executable, stand_in_server.__file__, *map(str, arguments)])


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "tools.json"
    path.write_text(json.dumps({"tools": stand_in_server.TOOLS}))
    return path


class Handler(BaseHTTPRequestHandler):
    """Streamable HTTP at /mcp and the older SSE transport at /sse, both behind a token."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != "Bearer right-token-1":
            return self.reply(401)
        if self.path not in ("/mcp", "/messages"):
            return self.reply(404)
        if "id" not in request:
            return self.reply(202)
        answer = json.dumps(stand_in_server.answer(request, "paged"))
        if self.path == "/mcp":
            return self.reply(200, answer)
        self.server.events.put(answer)
        return self.reply(202)

    def do_GET(self):
        if self.path != "/sse":
            self.reply(405)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(b"event: endpoint\ndata: /messages\n\n")
        while event := self.server.events.get():
            self.wfile.write(f"event: message\ndata: {event}\n\n".encode())

    def reply(self, status, body=""):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def origin():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.events = queue.Queue()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.events.put(None)
        server.shutdown()
