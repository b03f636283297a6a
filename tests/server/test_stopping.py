"""However a client ends the stdio server, a write stops between two steps, and the same call carries on."""

import json
import os
import signal
import subprocess
import sys

import anyio
import pytest

from notion_tasks_mcp import Workspace
from notion_tasks_mcp.emulator import Emulator

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")]

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def send(process, **message):
    process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
    process.stdin.flush()


@pytest.mark.parametrize("ending", ["closed input", "SIGINT", "SIGTERM"])
async def test_a_write_stops_between_steps(tmp_path, ending):
    emulator = Emulator(latency=0.1)
    source = emulator.add_database(None, "Seeds", {"Name": "title"}).data_source_id
    params = {"database": source, "rows": [{"Name": f"r{n}"} for n in range(40)]}
    with emulator.serve() as url:
        env = {"NOTION_TOKEN": "ntn_test", "NOTION_BASE_URL": url, "NOTION_TASKS_STATE_DIR": str(tmp_path)}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "notion_tasks_mcp"]
        with subprocess.Popen(command, env=os.environ | env, text=True, **pipes) as process:
            send(process, id=0, method="initialize", params=HELLO)
            process.stdout.readline()
            send(process, method="notifications/initialized")
            arguments = {"action": "addRows", "params": params}
            send(process, id=1, method="tools/call", params={"name": "notion_write", "arguments": arguments})
            with anyio.fail_after(60):
                while not any(entry.is_write for entry in emulator.log):
                    await anyio.sleep(0.01)
            if ending == "closed input":
                process.stdin.close()
            else:
                process.send_signal(getattr(signal, ending))
            process.wait(60)
            assert process.stderr.read() == ""
        emulator.latency = 0
        async with Workspace("ntn_test", base_url=url, state_dir=tmp_path) as notion:
            [change] = (await notion.run("getChanges")).data["changes"]
            assert (change["state"], change["done"]) == ("stopped", len(emulator.rows(source)))
            await notion.run("addRows", params)
    assert len(emulator.rows(source)) == 40
