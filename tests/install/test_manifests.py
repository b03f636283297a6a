"""What the plugin and the bundle say agrees with the package. `make install-check` starts them."""

import argparse
import json
import re
from pathlib import Path

from notion_tasks_mcp import __version__
from notion_tasks_mcp.cli import serve

ROOT = Path(__file__).parents[2]
MARKETPLACE, PLUGIN, BUNDLE = (
    json.loads((ROOT / name).read_text("utf-8"))
    for name in (".claude-plugin/marketplace.json", ".claude-plugin/plugin.json", "bundle/manifest.json")
)


def test_the_bundle_has_the_packages_version():
    assert BUNDLE["version"] == __version__


def test_the_docs_install_the_plugin_by_its_name():
    [entry] = MARKETPLACE["plugins"]
    assert entry["name"] == PLUGIN["name"]
    assert f"/plugin install {entry['name']}@{MARKETPLACE['name']}\n" in (ROOT / "docs/clients.md").read_text("utf-8")


def test_every_answer_reaches_a_variable_that_the_server_reads():
    serve.add_arguments(parser := argparse.ArgumentParser())
    variables = {"NOTION_TOKEN", *re.findall(r"NOTION_\w+", parser.format_help())}
    for questions, env in [
        (PLUGIN["userConfig"], PLUGIN["mcpServers"]["notion"]["env"]),
        (BUNDLE["user_config"], BUNDLE["server"]["mcp_config"]["env"]),
    ]:
        passed_as = {value: name for name, value in env.items()}
        assert {passed_as[f"${{user_config.{key}}}"] for key in questions} <= variables
        assert questions["token"]["sensitive"]
        # With no answer and no default, the server would be given the placeholder itself.
        assert all(question.get("required") or "default" in question for question in questions.values())
