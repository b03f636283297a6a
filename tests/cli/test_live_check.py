from dataclasses import replace

import httpx
import pytest

from notion_tasks_mcp.cli import main
from notion_tasks_mcp.live_check import live_check
from notion_tasks_mcp.live_check.probes import PROBES
from notion_tasks_mcp.live_check.probes.declaration import Met, Unsettled
from notion_tasks_mcp.live_check.recording import Recording
from notion_tasks_mcp.live_check.replay import replay
from tests.pages import add_page


def test_the_command_passes_on_the_emulator_and_its_recording_replays(capsys, tmp_path):
    path = tmp_path / "demo.jsonl"
    assert main(["live-check", "--demo", "Reports", "--record", str(path)]) == 0
    out = capsys.readouterr().out
    assert (out.count("ok      "), out.count("probed  ")) == (10, len(PROBES))
    assert "probed  search_matching: any_word, as assumed; the product copes" in out
    recording = Recording.load(path)
    assert len(recording.exchanges) > 400
    assert replay(recording) == []
    assert [word for word in ("Acme", "Reports") if word in path.read_text("utf-8")] == []


def test_the_probes_can_be_left_out(capsys):
    assert main(["live-check", "--demo", "Reports", "--no-probes"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 11


@pytest.mark.parametrize(
    ("met", "status", "said"),
    [
        (Met("added", harm="Icons multiply."), 1, "DIFFERS callout_icon: added, not none; the product does not cope"),
        (Unsettled("No answer."), 0, "unsure  callout_icon\n        No answer.\n1 probe could not tell"),
    ],
)
def test_only_harm_makes_a_probe_fail_the_command(monkeypatch, capsys, met, status, said):
    async def run(lab):
        if isinstance(met, Exception):
            raise met
        return met

    monkeypatch.setitem(PROBES, "callout_icon", replace(PROBES["callout_icon"], run=run))
    assert main(["live-check", "--demo", "Reports", "--probes", "callout_icon"]) == status
    assert capsys.readouterr().out.startswith(said)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["Reports", "--probes", "search_ordre"], 'Did you mean "search_order"?'),
        (["Reports", "--record", "mine.txt"], "Name a new file"),
        (["Reports", "--record", "absent/new.jsonl"], "Name a new file"),
        (["Xyzzy", "--record", "new.jsonl"], "Xyzzy"),
    ],
)
def test_bad_input_is_named_and_changes_no_file(monkeypatch, capsys, tmp_path, words, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.txt").write_text("mine")
    assert main(["live-check", "--demo", *words]) == 1
    assert said in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"mine.txt": "mine"}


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
