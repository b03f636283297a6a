import io
import json
import os
import subprocess
import sys

import pytest

from notion_tasks_mcp.cli import main
from notion_tasks_mcp.emulator import Emulator
from tests.pages import add_page, body


@pytest.fixture
def emulator(monkeypatch, tmp_path):
    emulator = Emulator()
    with emulator.serve() as url:
        monkeypatch.setenv("NOTION_BASE_URL", url)
        monkeypatch.setenv("NOTION_TOKEN", "ntn_test")
        monkeypatch.setenv("NOTION_TASKS_STATE_DIR", str(tmp_path / "state"))
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO()))
        yield emulator


def test_call_prints_the_reply(emulator, capsys):
    add_page(emulator, "Home", "Hello")
    assert main(["call", "getPage", '{"page": "Home"}']) == 0
    assert capsys.readouterr().out == "# Home\n\nHello\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_call_reads_standard_input(emulator, monkeypatch, capsys, encoding):
    add_page(emulator, "Home")
    params = json.dumps({"parent": "Home", "title": "Café", "markdown": "Hi"}, ensure_ascii=False)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(params.encode(encoding))))
    assert main(["call", "createPage", "--json"]) == 0
    assert body(emulator, json.loads(capsys.readouterr().out)["data"]["id"]) == "Hi"


def test_call_names_a_guessed_encoding(emulator, monkeypatch, capsys):
    add_page(emulator, "Чай с лимоном")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO('{"page": "Чай с лимоном"}'.encode("cp1251"))))
    assert main(["call", "getPage"]) == 0
    assert "read as cp1251" in capsys.readouterr().err


def test_an_error_goes_to_standard_error(emulator, capsys):
    assert main(["call", "getPage", "{page"]) == 1
    printed = capsys.readouterr()
    assert (printed.out, printed.err[:24]) == ("", "params is not valid JSON")


def test_an_action_given_as_the_command_is_pointed_to_call(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["undo"])
    assert "notion-tasks-mcp call undo" in capsys.readouterr().err


def test_a_search_that_is_cut_short_says_that_the_reading_ends_with_the_command(emulator, monkeypatch, capsys):
    add_page(emulator, "Home", "Hello")
    emulator.latency = 0.05
    monkeypatch.setattr("notion_tasks_mcp.notion.text_search.reading_seconds", lambda session: 0)
    assert main(["call", "search", '{"query": "hello", "content": true}']) == 0
    assert "run `mirror fill`" in capsys.readouterr().err


def test_the_official_servers_headers_give_the_token(emulator, monkeypatch):
    monkeypatch.delenv("NOTION_TOKEN")
    monkeypatch.setenv("OPENAPI_MCP_HEADERS", '{"Authorization": "Bearer ntn_other", "Notion-Version": "2022-06-28"}')
    assert main(["call", "search"]) == 0
    assert emulator.log[0].token == "ntn_other"


def test_a_flag_has_a_variable_and_may_come_first(emulator, monkeypatch, capsys):
    assert main(["--read-only", "call", "createPage"]) == 1
    monkeypatch.setenv("NOTION_TASKS_READ_ONLY", "true")
    assert main(["call", "createPage"]) == 1
    assert capsys.readouterr().err.count("read-only") == 4


def test_describe_makes_no_request(emulator, capsys):
    assert main(["describe", "mergePages"]) == 0
    assert capsys.readouterr().out.startswith("mergePages(pages, parent?, title?, ")
    assert emulator.log == []


def test_a_shell_undoes_the_tokens_latest_write(emulator):
    page = add_page(emulator, "Home", "Hello")
    assert main(["call", "editPage", '{"page": "Home", "op": "append", "markdown": "More"}']) == 0
    assert main(["call", "undo"]) == 0
    assert body(emulator, page) == "Hello"


def test_a_terminal_gets_a_progress_bar(emulator, monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("notion_tasks_mcp.changes.jobs.PROGRESS_INTERVAL_SECONDS", 0)
    params = {"parent": add_page(emulator, "Home"), "title": "T", "table": "a\n1\n2\n3"}
    assert main(["call", "importTable", json.dumps(params)]) == 0
    assert "#" * 24 in capsys.readouterr().err


def test_a_reply_prints_in_any_locale(emulator, monkeypatch):
    add_page(emulator, "Home", "Café 🌱")
    monkeypatch.setattr("sys.stdout", stdout := io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True))
    assert main(["call", "getPage", '{"page": "Home"}']) == 0
    assert "Café 🌱" in stdout.buffer.getvalue().decode()


def test_doctor_explains_the_usual_first_failures(emulator, monkeypatch, capsys):
    def doctor():
        return main(["doctor"]), capsys.readouterr().out

    status, report = doctor()
    assert (status, "Nothing is shared" in report) == (1, True)
    add_page(emulator, "Home")
    before = emulator.snapshot()
    status, report = doctor()
    assert (status, "warn" in report, '"Home"' in report, emulator.snapshot()) == (0, False, True, before)
    for capability in (
        "insert_content",
        "update_content",
        "read_comments",
        "insert_comments",
        "list_users",
        "read_content",
    ):
        emulator.missing_capabilities = {capability}
        status, report = doctor()
        assert (status, report.count("is missing")) == (capability == "read_content", 1)
        assert f"to {capability.replace('_', ' ')} is missing" in report
    emulator.revoke("ntn_test")
    status, report = doctor()
    assert (status, "Replace NOTION_TOKEN" in report, "ntn_test" in report) == (1, True, False)
    monkeypatch.delenv("NOTION_TOKEN")
    assert "No Notion token" in doctor()[1]


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_reader_that_stops_early_causes_no_traceback(monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        command = [sys.executable, "-m", "notion_tasks_mcp", "describe"]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr) == (141, b"")
