"""`notion-tasks-mcp demo`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--full", action="store_true", help="show long replies whole")


def run(args: argparse.Namespace) -> int:
    from notion_tasks_mcp.cli.demo_show import run_show

    return run_show(full=args.full)
