"""Every action, in the order in which they are listed."""

from notion_tasks_mcp.actions import (
    audit,
    batch,
    changing_rows,
    comments,
    comparing,
    copying,
    creating,
    databases,
    editing,
    exporting,
    files,
    finding,
    history,
    importing,
    importing_pages,
    merging,
    organising,
    queries,
    raw,
    reading,
    rows,
    splitting,
    syncing,
    tree,
    users,
)
from notion_tasks_mcp.calls.declaration import Action

MODULES = (
    *(finding, tree, reading, comparing),
    *(queries, creating, editing, copying, merging, splitting, rows, changing_rows, organising),
    *(databases, importing, importing_pages, syncing, exporting),
    *(comments, users, files, audit, raw, batch, history),
)


def all_actions() -> list[Action]:
    return [value for module in MODULES for value in vars(module).values() if isinstance(value, Action)]
