"""Each way of installing, started in an empty folder by the command that its manifest or the docs give.

Run by `make install-check`, on the last commit. It needs PyPI, git and Node.js.
"""

import json
import os
import re
import shlex
import subprocess
import zipfile
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from notion_tasks_mcp.emulator import Emulator, seed_demo
from tests.serving import call

pytestmark = [pytest.mark.install, pytest.mark.anyio]

ROOT = Path(__file__).parents[2]
TOKEN = "ntn_from_the_dialog"
ALL_TOOLS = ["notion_read", "notion_write", "notion_describe"]
FIRST_START_SECONDS = 600
# Claude Desktop fills in a manifest with this function of the format's own package.
FILL_IN_MANIFEST = """
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
const options = { ...JSON.parse(process.argv[1]), systemDirs: {}, pathSeparator: "/" };
console.log(JSON.stringify((await getMcpConfigForManifest(options)) ?? null));
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """uv and nothing of ours on the path, and a cache of its own, so that no earlier build can stand in."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("NOTION_", "VIRTUAL_ENV"))}
    folders = [folder for folder in os.environ["PATH"].split(os.pathsep) if not Path(folder).is_relative_to(ROOT)]
    return inherited | {
        "PATH": os.pathsep.join([str(ROOT / ".tools" / "bin"), *folders]),
        "UV_CACHE_DIR": str(tmp_path_factory.mktemp("uv-cache")),
        "NOTION_TASKS_STATE_DIR": str(tmp_path_factory.mktemp("state")),
    }


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "a clone"
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), folder], check=True)
    return folder


@pytest.fixture
def tools_served(tmp_path, environment):
    """Starts a server's configuration, counts the sample tasks with it, and gives the names of its tools."""
    empty = tmp_path / "empty"
    empty.mkdir()

    async def run(config, *flags):
        env = environment | config.get("env", {})
        server = StdioServerParameters(command=config["command"], args=[*config["args"], *flags], env=env, cwd=empty)
        with anyio.fail_after(FIRST_START_SECONDS):
            async with Client(server, mode="legacy") as client:
                tools = [tool.name for tool in (await client.list_tools()).tools]
                text, failed = await call(client, "notion_read", "queryDatabase", sql="select count(*) n from Tasks")
        assert not failed, text
        assert "|300|" in text
        assert list(empty.iterdir()) == []
        return tools

    return run


@pytest.fixture
def notion_url():
    """A local Notion that must be sent the token that the user typed."""
    emulator = Emulator()
    seed_demo(emulator)
    with emulator.serve() as url:
        yield url
    assert {entry.token for entry in emulator.log} == {TOKEN}


def documented_uvx(source):
    """The client guide's line that takes this source, without its `doctor`."""
    [line] = re.findall(rf"^(uvx --from {source}.*) doctor\b", (ROOT / "docs/clients.md").read_text("utf-8"), re.M)
    return line


def as_config(line):
    command, *args = shlex.split(line)
    return {"command": command, "args": args}


async def test_uvx_from_a_git_url(tools_served):
    line = documented_uvx("git").replace("REPOSITORY_URL", ROOT.as_uri())
    assert await tools_served(as_config(line), "--demo") == ALL_TOOLS


async def test_uvx_from_a_wheel(tools_served, clone, environment):
    subprocess.run(["uv", "build", "--quiet", "--wheel"], cwd=clone, env=environment, check=True)
    line = documented_uvx("dist").replace("dist/", shlex.quote(f"{clone}/dist/"))
    assert await tools_served(as_config(line), "--demo") == ALL_TOOLS


async def test_the_claude_code_plugin(tools_served, clone, tmp_path, notion_url):
    [entry] = json.loads((clone / ".claude-plugin/marketplace.json").read_text("utf-8"))["plugins"]
    plugin_root = clone / entry["source"]
    plugin = json.loads((plugin_root / ".claude-plugin/plugin.json").read_text("utf-8"))
    values = {"CLAUDE_PLUGIN_ROOT": plugin_root, "CLAUDE_PLUGIN_DATA": tmp_path / "data", "user_config.token": TOKEN}
    config = json.loads(
        re.sub(r"\$\{(.*?)}", lambda name: str(values[name[1]]), json.dumps(plugin["mcpServers"]["notion"]))
    )

    assert await tools_served(config, "--demo") == ALL_TOOLS
    assert await tools_served(config, "--base-url", notion_url) == ALL_TOOLS
    assert not (plugin_root / ".venv").exists(), "a plugin's own folder is replaced by each update"


async def test_the_claude_desktop_bundle(tools_served, tmp_path, notion_url):
    unpacked = tmp_path / "Claude Extensions" / "notion-tasks-mcp"
    with zipfile.ZipFile(ROOT / "dist/notion-tasks-mcp.mcpb") as bundle:
        bundle.extractall(unpacked)
    manifest = json.loads((unpacked / "manifest.json").read_text("utf-8"))

    def configured(**answers):
        options = json.dumps({"manifest": manifest, "extensionPath": str(unpacked), "userConfig": answers})
        command = ["node", "--input-type=module", "--eval", FILL_IN_MANIFEST, options]
        return json.loads(subprocess.check_output(command, cwd=ROOT / "bundle"))

    assert configured() is None, "it must not start until the token is given"
    assert await tools_served(configured(token=TOKEN), "--demo") == [tool["name"] for tool in manifest["tools"]]
    limited = configured(token=TOKEN, read_only=True, files=str(tmp_path))
    assert await tools_served(limited, "--base-url", notion_url) == ["notion_read", "notion_describe"]
