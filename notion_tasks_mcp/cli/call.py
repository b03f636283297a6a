"""`notion-tasks-mcp call`."""

import argparse
import json
import sys

import anyio

import notion_tasks_mcp as library
from notion_tasks_mcp.cli.options import add_workspace_flags, workspaces
from notion_tasks_mcp.cli.progress import shown_progress
from notion_tasks_mcp.text.decoding import decode_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", help="see `notion-tasks-mcp describe`")
    parser.add_argument("params", nargs="?", metavar="JSON", help="the arguments; or - or a pipe for standard input")
    parser.add_argument("--json", action="store_true", help="print the text, the data and the change id as JSON")
    add_workspace_flags(parser)


def run(args: argparse.Namespace) -> int:
    from notion_tasks_mcp.notion.mirroring.coverage import READING_GOES_ON  # late, so that --help stays quick

    params = _params(args.params)
    with workspaces(args) as workspace_for:
        try:
            result = anyio.run(_call, workspace_for(None), args, params)
        except KeyboardInterrupt:
            print("Stopped. `call getChanges` says what stands; resume or undo settles it.", file=sys.stderr)
            raise
    print(_as_json(result) if args.json else result.text)
    if READING_GOES_ON in result.text:
        print("The reading ends with this command. Repeat it, or run `mirror fill`, to read the rest.", file=sys.stderr)
    if result.images and not args.json:
        print("Images are not printed as text. --json gives them in base64.", file=sys.stderr)
    return 0


def _as_json(result: "library.Result") -> str:
    fields: dict[str, object] = {"text": result.text, "data": result.data, "change": result.change}
    if result.images:
        fields["images"] = [{"name": i.name, "mediaType": i.media_type, "base64": i.base64} for i in result.images]
    return json.dumps(fields, ensure_ascii=False, default=str)


def _params(given: str | None) -> str:
    if given not in (None, "-"):
        return str(given)
    if given is None and (sys.stdin is None or sys.stdin.isatty()):
        return ""
    decoded = decode_text(sys.stdin.buffer.read())
    if not decoded.is_unicode:
        print(f"Standard input was read as {decoded.encoding}; if that is wrong, send UTF-8.", file=sys.stderr)
    return decoded.text


async def _call(workspace: "library.Workspace", args: argparse.Namespace, params: str) -> "library.Result":
    async with workspace:
        with shown_progress(in_logs=False) as progress:
            return await workspace.run(
                args.action, params, progress=progress, all_data=args.json, caller=library.Caller("token")
            )
