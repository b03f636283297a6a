import httpx
import pytest

from notion_tasks_mcp.cli import main
from notion_tasks_mcp.live_check import live_check
from tests.pages import add_page


def test_the_command_passes_on_the_emulator(monkeypatch, capsys):
    monkeypatch.setattr("notion_tasks_mcp.live_check.QUERY_LAG_SECONDS", 0)
    assert main(["live-check", "--demo", "Reports"]) == 0
    assert capsys.readouterr().out.count("ok      ") == 10


class Colourless(httpx.AsyncBaseTransport):
    """A Notion that forgets red."""

    def __init__(self, emulator):
        self.inner = emulator.transport()

    async def handle_async_request(self, request):
        reply = await self.inner.handle_async_request(request)
        return httpx.Response(reply.status_code, content=(await reply.aread()).replace(b'"red"', b'"default"'))


@pytest.mark.anyio
async def test_it_prints_what_differs_goes_on_and_cleans_up(connect, emulator, tmp_path):
    page = add_page(emulator, "Scratch", "Mine")
    before = emulator.snapshot()
    emulator.missing_capabilities = {"insert_comments"}
    notion = connect(files=tmp_path, http_client=httpx.AsyncClient(transport=Colourless(emulator)))
    found = {o.name: o.difference async for o in live_check(notion, page, tmp_path, emulator.clock) if o.difference}
    assert list(found) == [
        "a page reads back as written",
        "edits land and are undone",
        "a comment is found on its block",
    ]
    assert '<span color="red">' in found["a page reads back as written"].partition("expected:")[2]
    assert "403" in found["a comment is found on its block"]
    assert emulator.snapshot() == before
