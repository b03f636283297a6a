"""Serve the local Notion on loopback."""

import argparse
import contextlib
import sys
import threading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=0, help="the port on 127.0.0.1; 0, the default, picks a free one")
    add("--empty", action="store_true", help="start without the sample workspace")
    add("--seed", type=int, default=0, help="the seed that ids are drawn from")
    add("--rate-limit", type=int, nargs="?", const=180, metavar="N", help="requests a minute (180), 3 queries a second")
    add("--latency", type=float, default=0, metavar="SECONDS", help="delay every reply")
    add("--search-lag", type=float, default=0, metavar="SECONDS", help="how long search takes to see a change")
    add("--template-delay", type=float, default=0.5, metavar="SECONDS", help="how long a template takes to apply")
    add("--max-upload-bytes", type=int, default=5 * 2**20, metavar="N", help="the largest file (5 MiB)")
    add("--unshare", action="append", default=[], metavar="ID_OR_TITLE", help="hide a page or database")
    add("--revoke", action="append", default=[], metavar="TOKEN", help="answer this token with 401")
    add("--missing-capability", action="append", default=[], metavar="NAME", help="such as update_content: gives 403")
    add(
        "--fault",
        action="append",
        default=[],
        metavar="NTH:KIND[:OPTION...]",
        help="fail the nth request. KIND: 409, 429, 500, 502, 503, 504, 529, html403 or drop. "
        "OPTION: after (the write is saved first), writes (count only writes), times=N, retry_after=SECONDS",
    )


def run(args: argparse.Namespace) -> int:
    from notion_tasks_mcp.emulator import ApiError, Emulator, Fault, seed_demo

    with contextlib.ExitStack() as stack:
        try:
            emulator = Emulator(
                seed=args.seed,
                rate_limit=args.rate_limit,
                latency=args.latency,
                search_lag=args.search_lag,
                template_delay=args.template_delay,
                max_upload_bytes=args.max_upload_bytes,
                missing_capabilities=args.missing_capability,
                revoked=args.revoke,
                faults=map(Fault.parse, args.fault),
            )
            if not args.empty:
                seed_demo(emulator)
            for name in args.unshare:
                emulator.unshare(emulator.id_of(name))
            url = stack.enter_context(emulator.serve(args.port))
        except (ApiError, OSError, OverflowError, ValueError) as error:
            print(f"cannot start the emulator: {error}", file=sys.stderr)
            return 2
        print(url, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            threading.Event().wait()
    return 0
