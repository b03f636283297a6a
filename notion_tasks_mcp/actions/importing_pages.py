"""Importing a folder or a zip as pages."""

from anyio.to_thread import run_sync

from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Write, action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import InvalidInput, counted, listing, shorten
from notion_tasks_mcp.folders.backup.opening import backup_in, path_to_open
from notion_tasks_mcp.folders.backup.restoring import restore
from notion_tasks_mcp.folders.file_names import as_text
from notion_tasks_mcp.folders.importing.importer import Importer
from notion_tasks_mcp.ids import compact, url_of
from notion_tasks_mcp.local.file_tree import FileTree, open_tree
from notion_tasks_mcp.local.folder import Folder
from notion_tasks_mcp.notion.objects import Page, Source

TITLES_SHOWN = 8
_COUNTED = ("page", "database", "row", "link", "file")


class ImportPages(Write):
    path: str = arg("a folder or zip under --files", also=("folder", "directory", "dir", "zip", "file", "from"))
    parent: str = arg("a page, or a database for rows", also=("parentPage", "page", "database", "under", "into", "to"))
    title: str | None = arg("of the top page; default: its own", default=None, also=("name",))
    only: str | None = arg("of a backup: one page, row or database, by title or id", default=None)


@action(
    example={"path": "docs", "parent": "Handbook"},
    also=(
        "importFolder",
        "importDirectory",
        "importZip",
        "importMarkdown",
        "importVault",
        "importFiles",
        "restoreBackup",
    ),
)
async def import_pages(ctx: Context, args: ImportPages) -> Plan:
    """Turn a folder or zip into a page tree, with its links and images.

    It reads docs (MkDocs, Docusaurus, GitHub), an Obsidian vault, Notion's exports and export's own files.
    index.md or README.md is its folder's page, and a CSV is a database. With a database as parent, files become rows
    and front matter their values. Each call makes new pages. It also restores a backup, into any workspace.
    """
    folder = Folder(ctx.settings.files)
    parent = await ctx.names.parent(args.parent)
    draft = Draft(ctx, dry_run=args.dry_run)
    with await run_sync(open_tree, folder, path_to_open(folder, args.path)) as tree:
        if (top := await run_sync(backup_in, tree)) is not None:
            return await restore(ctx, tree, top, parent, only=args.only, title=args.title, dry_run=args.dry_run)
        if args.only:
            raise InvalidInput("only is for a backup, and this is none. Give the path of the one file or folder.")
        await _import_files(draft, tree, parent, (args.title or "").strip())
    return await run_sync(draft.finished)


async def _import_files(draft: Draft, tree: FileTree, parent: Page | Source, title: str) -> None:
    plan = draft.plan
    importer = await run_sync(Importer, draft, tree)
    if isinstance(parent, Page):
        top = await importer.under_page(parent, title)
        where = f'as "{shorten(top.title)}" ({compact(top.id)}) in {parent.label}'
        plan.data |= {"id": top.id, "url": url_of(top.id)}
        titles = [child.title for child in top.children]
    elif title:
        raise InvalidInput(f"{parent.label} is a database, so each file is a row with its own title. Leave title out.")
    else:
        rows = await importer.into_database(parent)
        where = f"into {parent.label}"
        plan.data["ids"] = [row.id for row in rows]
        titles = [row.title for row in rows]
    counts = importer.counts
    made = ", ".join(counted(counts[noun], noun) for noun in _COUNTED if counts[noun])
    plan.say("import", f"{where}: {made}.")
    if titles:
        plan.say("", f"It holds: {listing((shorten(title) or 'Untitled' for title in titles), TITLES_SHOWN, '; ')}.")
    if importer.homeless_keys:
        keys = listing(importer.homeless_keys, TITLES_SHOWN)
        plan.say("", f"Front matter with no property to go to is kept as a code block: {keys}.")
    for line in importer.problems.lines():
        plan.say("", line)
    plan.data |= {f"{noun}s": counts[noun] for noun in _COUNTED}
    plan.data["brokenLinks"] = counts["broken link"]
    plan.data["byFile"] = {as_text(str(path)): node.id for path, node in importer.by_path.items()}
    plan.data["problems"] = importer.problems.as_data()
