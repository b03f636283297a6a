"""A scripted agent: stand_in.py DIALECT SCRIPT [the flags that the preset adds].

It finds its server as the agent that it stands in for would, and prints that agent's events. With `solution` in its
script it plays one of the suite's through the MCP SDK's client. Otherwise it sends `calls` as plain JSON-RPC, which
starts many times faster.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path


def emit(**event):
    print(json.dumps(event), flush=True)


def only_server(mcp_config):
    [(name, server)] = json.loads(Path(mcp_config).read_text())["mcpServers"].items()
    return name, [server["command"], *server["args"]]


def parse(flags, switches, options, *positionals):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in switches.split():
        parser.add_argument(name, action="store_true", required=True)
    for name in options.split():
        parser.add_argument(name, action="append")
    for name in positionals:
        parser.add_argument(name)
    return parser.parse_args(flags)


class Claude:
    def __init__(self, flags):
        switches = "--print --verbose --no-session-persistence --strict-mcp-config"
        args = parse(flags, switches, "--output-format --mcp-config --setting-sources --tools --allowedTools --model")
        self.name, self.server = only_server(*args.mcp_config)
        assert (args.output_format, args.tools, args.allowedTools) == (["stream-json"], [""], [f"mcp__{self.name}"])
        self.turn = 0
        emit(type="system", subtype="init", model="stand-in", mcp_servers=[{"name": self.name, "status": "connected"}])

    def begin_turn(self):
        self.turn += 1
        self._say({"type": "text", "text": "Working."})

    def called(self, tool, arguments):
        self._say({"type": "tool_use", "name": f"mcp__{self.name}__{tool}", "input": arguments})

    def answer(self, text):
        self.begin_turn()
        usage = {"input_tokens": 10, "cache_creation_input_tokens": 200, "cache_read_input_tokens": 3000}
        usage["output_tokens"] = 40
        emit(type="result", subtype="success", is_error=False, result=text, total_cost_usd=0.0125, usage=usage)

    def _say(self, block):
        emit(type="assistant", message={"id": f"msg_{self.turn}", "content": [block]})


class Codex:
    def __init__(self, flags):
        import tomllib

        switches = "--json --ephemeral --ignore-user-config --skip-git-repo-check"
        args = parse(flags, switches, "--sandbox -c --model", "verb", "prompt")
        assert (args.verb, args.prompt) == ("exec", "-")
        [(self.name, server)] = tomllib.loads("\n".join(args.c))["mcp_servers"].items()
        self.server = [server["command"], *server["args"]]
        emit(type="thread.started", thread_id="1")
        emit(type="turn.started")

    def begin_turn(self):
        emit(type="item.completed", item={"type": "agent_message", "text": "Working."})

    def called(self, tool, arguments):
        item = {"type": "mcp_tool_call", "server": self.name, "tool": tool, "arguments": arguments}
        emit(type="item.completed", item=item)

    def answer(self, text):
        emit(type="item.completed", item={"type": "agent_message", "text": text})
        emit(type="turn.completed", usage={"input_tokens": 5000, "cached_input_tokens": 4000, "output_tokens": 100})


class Plain:
    def __init__(self, flags):
        self.name, self.server = only_server(*flags)

    def begin_turn(self):
        pass

    def called(self, tool, arguments):
        pass

    def answer(self, text):
        print(text)


def play_solution(agent, prompt, task, kind):
    sys.path.insert(0, str(Path(__file__).parents[3]))
    import anyio
    from mcp import Client, StdioServerParameters

    from benchmarks.suite import play, solution_for

    async def converse():
        async with Client(StdioServerParameters(command=agent.server[0], args=agent.server[1:])) as client:
            await client.list_tools()

            async def call(tool, arguments):
                agent.called(tool, arguments)
                result = await client.call_tool(tool, arguments)
                return result.content[0].text, result.is_error

            return await play(solution_for(task, kind), prompt, call, agent.begin_turn)

    return anyio.run(converse)


def send_calls(agent, prompt, script):
    pipe = subprocess.PIPE
    server = subprocess.Popen(agent.server, stdin=pipe, stdout=pipe, start_new_session=script.get("own_group", False))

    def send(**message):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        server.stdin.flush()
        return json.loads(server.stdout.readline()) if "id" in message else None

    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "stand-in", "version": "1"}}
    send(id="start", method="initialize", params=client)
    send(method="notifications/initialized")
    send(id="list", method="tools/list")
    for number, (tool, arguments) in enumerate(script.get("calls", [])):
        agent.begin_turn()
        agent.called(tool, arguments)
        # The light tasks' prompt is the id of their page.
        arguments = json.loads(json.dumps(arguments).replace("$PROMPT", prompt))
        send(id=number, method="tools/call", params={"name": tool, "arguments": arguments})
    if "hang" in script:
        hang(Path(script["hang"]))
    server.stdin.close()
    server.wait()
    return script.get("answer", "Done.")


def hang(pid_file):
    """With a child that SIGTERM does not end."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(["sleep", "600"])
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    pid_file.write_text(f"{os.getpid()} {child.pid}\n")
    time.sleep(600)


def go_around(agent, token):
    """Uses the trial's own emulator directly, as an agent with a shell could."""
    from http.client import HTTPConnection

    env = json.loads(Path(agent.server[-1]).read_text())["env"]
    headers = {"Authorization": f"Bearer {token or env['NOTION_TOKEN']}", "Notion-Version": "2026-03-11"}
    connection = HTTPConnection(env["NOTION_BASE_URL"].removeprefix("http://"))
    connection.request("GET", "/v1/users/me", headers=headers)
    connection.getresponse().read()


def main(dialect, script_file, *flags):
    # A list holds a script for each start, and its last serves from then on.
    script, *later = json.loads(Path(script_file).read_text())
    if later:
        Path(script_file).write_text(json.dumps(later))
    agent, prompt = {"claude-code": Claude, "codex": Codex, "command": Plain}[dialect](flags), sys.stdin.read()
    for event in script.get("events", []):
        emit(**event)
    while "wait_for" in script and not Path(script["wait_for"]).exists():
        time.sleep(0.02)
    if "go_around" in script:
        go_around(agent, script["go_around"])
    if script.get("look_around"):
        spec = json.loads(Path(agent.server[-1]).read_text())
        seen = {"env": dict(os.environ), "cwd": os.getcwd(), "files": os.listdir(), "server_env": spec["env"]}
        script["answer"] = json.dumps(seen)
        Path("left-behind").touch()
    answer = ""
    if "solution" in script:
        answer = play_solution(agent, prompt, *script["solution"])
    elif script.get("connect", True):
        answer = send_calls(agent, prompt, script)
    if "exit" in script:
        print(script.get("stderr", ""), file=sys.stderr)
        sys.exit(script["exit"])
    agent.answer(answer)


main(*sys.argv[1:])
