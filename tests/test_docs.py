"""The docs' examples run, and their references are current."""

import argparse
import json
import re
import shlex
import tomllib
from pathlib import Path

import pytest

from notion_tasks_mcp.actions import registry
from notion_tasks_mcp.actions.reference import reference
from notion_tasks_mcp.cli import COMMANDS, main, serve
from tests.pages import add_page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(name):
    return (ROOT / name).read_text("utf-8")


def fences(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def test_the_action_reference_is_current():
    assert text_of("docs/actions.md") == reference(), "run `make reference`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```$|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], anchor
    assert page.parent == ROOT or f"(docs/{page.name})" in text_of("README.md")


def test_the_commands_that_the_docs_name_exist():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    assert set(re.findall(r"(?:^|`)make ([\w-]+)", text, re.MULTILINE)) <= set(
        re.findall(r"^([\w-]+):", text_of("Makefile"), re.MULTILINE)
    )
    assert set(re.findall(r"(?:^|`|/)notion-tasks-mcp ([a-z][\w-]*)", text, re.MULTILINE)) <= set(COMMANDS)
    for module in re.findall(r"python -m (benchmarks[\w.]*\w)", text):
        path = ROOT / module.replace(".", "/")
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), module


def test_every_setting_is_documented():
    serve.add_arguments(parser := argparse.ArgumentParser(add_help=False))
    named = re.findall(r"--[a-z-]+|[A-Z]+_[A-Z_]+", parser.format_help())
    assert len(named) > 30
    assert [name for name in named if name not in text_of("docs/clients.md")] == []


def test_the_client_configurations_parse_and_start_this_server():
    text = text_of("docs/clients.md")
    parsed = [*map(json.loads, fences(text, "json")), *map(tomllib.loads, fences(text, "toml"))]
    servers = [
        server
        for config, key in zip(parsed, ("mcpServers", "servers", "mcpServers", "mcp_servers"), strict=True)
        for server in config[key].values()
    ]
    assert {(Path(server["command"]).name, *server["env"]) for server in servers} == {
        ("notion-tasks-mcp", "NOTION_TOKEN")
    }


def test_the_shell_examples_run(capsys):
    lines = re.findall(r"^notion-tasks-mcp ((?:describe|call --demo) .*)", text_of("docs/clients.md"), re.MULTILINE)
    assert [main(shlex.split(line)) for line in lines] == [0, 0]
    assert "|In progress|" in capsys.readouterr().out


def test_the_readme_shows_real_replies(capsys):
    examples = fences(text_of("README.md"), "text")
    assert len(examples) == 3
    for example in examples:
        call, _, shown = example.partition("\n")
        assert main(["call", "--demo", *call.removeprefix("> ").split(" ", 1)]) == 0
        assert re.sub(r"\b[0-9a-f]{32}\b|(?<=Change )c\d+", "…", capsys.readouterr().out) == shown


def test_every_official_tool_has_a_counterpart(shared):
    listed = json.loads((shared / "peers/official-2.5.2-tools-list.json").read_text("utf-8"))["tools"]
    mapped = re.findall(r"^\| `(API-[\w-]+)`", text_of("docs/clients.md"), re.MULTILINE)
    assert sorted(mapped) == sorted(tool["name"] for tool in listed)


def test_the_embedding_example_runs(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    [code] = fences(text_of("docs/embedding.md"), "python")
    assert "assert result" in code
    exec(code, {})


@pytest.mark.anyio
async def test_the_contributing_pages_action_works(connect, emulator, monkeypatch):
    [code] = fences(text_of("CONTRIBUTING.md"), "python")
    exec(code, declared := {"__name__": __name__})
    every = registry.all_actions()
    monkeypatch.setattr(registry, "all_actions", lambda: [*every, declared["star_page"]])
    notion, page = connect(), add_page(emulator, "Launch plan")
    assert (await notion.run("starPage", {"pageId": page})).text.startswith('Marked "Launch plan" with a star.')
    assert emulator.request("GET", f"pages/{page}")["icon"]["emoji"] == "⭐"
    await notion.run("undo")
    assert emulator.request("GET", f"pages/{page}")["icon"] is None
