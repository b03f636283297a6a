import json

import httpx
import pytest

from notion_tasks_mcp import Workspace
from notion_tasks_mcp.live_check import live_check
from notion_tasks_mcp.live_check.probes import PROBES


@pytest.fixture
def check(emulator, tmp_path):
    """Runs the named probes. `other(sent, answer)` can change a request's body, and the reply that `answer()` gives.

    Probes send what Notion's OpenAPI document does not know of, so this does not use the `connect` fixture.
    """

    async def run(*names, other=None, parent=None, **options):
        async def handle(request):
            is_json = request.headers.get("content-type") == "application/json"
            if other is None or (request.content and not is_json):
                return await emulator.transport().handle_async_request(request)
            sent = Sent(request.method, request.url.path, json.loads(request.content) if is_json else {})

            def answer():
                body = json.dumps(sent.body).encode() if is_json else b""
                again = httpx.Request(request.method, request.url, headers=request.headers, content=body)
                return json.loads(emulator.transport().handle_request(again).read())

            reply = other(sent, answer) or answer()
            return httpx.Response(reply["status"] if reply["object"] == "error" else 200, json=reply)

        parent = parent or emulator.add_page(None, "Scratch")
        before = emulator.snapshot()
        client = httpx.AsyncClient(transport=httpx.MockTransport(handle))
        places = {"base_url": "http://127.0.0.1", "files": tmp_path, "state_dir": tmp_path / "state"}
        options = {"with_checks": False, "probes": [PROBES[name] for name in names], **options}
        async with Workspace("ntn_private", http_client=client, clock=emulator.clock, **places) as notion:
            results = [result async for result in live_check(notion, parent, tmp_path, emulator.clock, **options)]
        assert emulator.snapshot() == before
        return results

    return run


class Sent:
    def __init__(self, method, path, body):
        self.method, self.path, self.body = method, path, body

    def is_to(self, method, part):
        return self.method == method and part in self.path
