"""Exporting pages, databases and queries to local files."""

import os
from pathlib import PurePosixPath
from typing import Any, Literal, Self

from anyio.to_thread import run_sync
from pydantic import model_validator

from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Write, action, arg
from notion_tasks_mcp.errors import InvalidInput, NotFound, counted, listing
from notion_tasks_mcp.folders.backup.records import Comments
from notion_tasks_mcp.folders.backup.saving import save_backup
from notion_tasks_mcp.folders.backup.taking import BackupOptions
from notion_tasks_mcp.folders.page_files import ExportOptions, PageFiles, require_whole
from notion_tasks_mcp.local.bundle import check_targets, safe_stem, write_all
from notion_tasks_mcp.local.folder import Folder
from notion_tasks_mcp.notion.objects import Database, Page, Source
from notion_tasks_mcp.notion.wikis import home_of
from notion_tasks_mcp.query.selection import archive_choice, read_table, run_sql
from notion_tasks_mcp.result import Result
from notion_tasks_mcp.rows.visible_schema import schema_of
from notion_tasks_mcp.sql.clauses import order_by
from notion_tasks_mcp.tables.writing import table_bytes

_SUFFIXES = {"markdown": ".md", "csv": ".csv", "tsv": ".tsv", "json": ".json"}
_FORMATS = {suffix: name for name, suffix in _SUFFIXES.items()} | {".markdown": "markdown"}
_OTHER_FORMATS = (".xlsx", ".xls", ".pdf", ".html", ".docx", ".zip", ".jsonl", ".xml")
_ONLY_VALUES = (
    "The file holds only values: no bodies, hosted files, comments, property types, formulas or views. "
    'format: "backup" has them.'
)


class Export(Write):
    page: str | None = arg(default=None)
    database: str | None = arg("a view's URL gives its rows", default=None, also=("dataSource", "db", "table"))
    where: str | dict[str, Any] | None = arg("which rows of database", default=None, also=("filter",))
    columns: list[str] = arg("default all", default=[], also=("properties", "fields"))
    sort: str | dict[str, Any] | list[Any] | None = arg('as "Due desc"', default=None, also=("orderBy",))
    sql: str | None = arg(default=None, also=("query",))
    path: str = arg("a file or folder under --files", also=("file", "filePath", "to", "output", "folder", "dir"))
    format: Literal["markdown", "csv", "tsv", "json", "backup"] | None = arg(
        "markdown, csv, tsv, json or backup; default: by path, else csv for rows", default=None, also=("type", "as")
    )
    overwrite: bool = arg("replace files that exist", default=False, also=("force", "replace"))
    subpages: bool = arg("databases too", default=True, also=("recursive",))
    row_pages: bool = arg("in a page tree, rows' bodies too: a request each", default=True)
    attachments: bool = arg("download hosted files", default=True, also=("images",))
    archived: bool | Literal["only"] = arg("archived rows too", default=False, also=("includeArchived",))
    comments: bool | Literal["pages"] | None = arg(
        'in a backup; "pages" skips those on blocks, a request each', default=None, also=("includeComments",)
    )

    @classmethod
    def rearranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        if isinstance(spelt := given.get("format"), str):
            given["format"] = _FORMATS.get(f".{spelt.lower().lstrip('.')}", spelt.lower())
        return given

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if self.format == "backup":
            return self._whole_subject()
        if self.comments:
            raise ValueError('Only format: "backup" holds comments')
        if bool(self.page) == bool(self.database or self.sql):
            raise ValueError('Give one of page, database and sql; or format: "backup" alone, for the whole workspace')
        if (self.where is not None or self.columns or self.sort) and (self.sql or not self.database):
            raise ValueError("where goes with database, as do columns and sort, and not with page or sql")
        return self

    def _whole_subject(self) -> Self:
        chooses_rows = self.sql or self.where is not None or self.columns or self.sort or self.archived == "only"
        if chooses_rows or not (self.subpages and self.row_pages):
            raise ValueError("A backup holds all that is under its subject. Only attachments and comments narrow it")
        if self.page and self.database:
            raise ValueError("Give page or database, or neither for the whole workspace")
        return self


@action(
    example={"database": "Tasks", "where": "Status = 'Done'", "path": "done.csv"},
    also=("exportPage", "exportDatabase", "exportTable", "exportCsv", "download", "backup"),
)
async def export(ctx: Context, args: Export) -> Result:
    """Save a page tree as linked markdown files, or a database or query as CSV, JSON or markdown.

    A backup, to a folder or a .zip, holds everything and importPages restores it; with no page it is of the workspace.
    It changes nothing in Notion, and undo does not cover files.
    """

    folder = Folder(ctx.settings.files)
    folder.locate(args.path)
    if args.format == "backup":
        return await _backup(ctx, args)
    subject = await _subject(ctx, args)
    path, format = _destination(folder, args, subject)
    check_targets(folder, [path], overwrite=args.overwrite)
    archived = archive_choice(args.archived)
    if isinstance(subject, Page):
        tree = PageFiles(ctx, ExportOptions(args.subpages, args.row_pages, args.attachments, archived))
        await tree.gather(subject, path)
        paths, counts, notes = tree.paths, dict(tree.counts), tree.notes
        check_targets(folder, paths, overwrite=args.overwrite)
        files = {} if args.dry_run else await tree.contents()
    else:
        if subject and not args.sql:
            sort = order_by(args.sort, await schema_of(ctx, subject))
            rows = read_table(ctx, subject, args.where, columns=args.columns, sort=sort, archived=archived)
        else:
            rows = run_sql(ctx, args.sql or "", subject, archived=archived)
        table = require_whole(await rows)
        paths, counts, notes = [path], {"row": len(table.rows)}, list(table.notes)
        if subject and not args.sql:
            notes.append(_ONLY_VALUES)
        files = {path: await run_sync(table_bytes, table, format)}
    replaced = check_targets(folder, paths, overwrite=args.overwrite)  # again, since fetching takes time
    if not args.dry_run:
        await run_sync(write_all, folder, files)
    what = ", ".join(counted(number, noun) for noun, number in counts.items())
    where = str(path) if len(paths) == 1 else f"{path} and {counted(len(paths) - 1, 'file')} in the folder beside it"
    replacing = f", replacing {listing(map(str, replaced), 2)}" if replaced else ""
    line = f"{what} to {where}{replacing}. undo does not cover files."
    head = "Dry run: nothing was written. Would export" if args.dry_run else "Exported"
    data = {"path": str(path), "files": list(map(str, paths)), **{f"{noun}s": n for noun, n in counts.items()}}
    return Result("\n".join([f"{head} {line}", *notes]), data | ({"dryRun": True} if args.dry_run else {}))


async def _backup(ctx: Context, args: Export) -> Result:
    suffix = PurePosixPath(args.path).suffix.lower()
    if suffix != ".zip" and suffix in (*_FORMATS, *_OTHER_FORMATS):
        raise InvalidInput(f"A backup is a folder or a .zip, but path ends in {suffix}.")
    comments: Comments = "pages" if args.comments == "pages" else "none" if args.comments is False else "all"
    options, top = BackupOptions(comments, args.attachments), await _top_of_backup(ctx, args)
    return await save_backup(ctx, top, args.path, options, overwrite=args.overwrite, dry_run=args.dry_run)


async def _top_of_backup(ctx: Context, args: Export) -> Page | Database | None:
    """Under `--root`, the whole workspace is the root."""
    name = args.page or args.database or await ctx.reach.root_id()
    if name is None:
        return None
    top = await (ctx.names.source(name) if args.database else ctx.names.find(name, prefer="page"))
    if not isinstance(top, Source):
        return top
    database = await ctx.objects.database(top.database_id)
    if database is None:
        raise NotFound(f"The database that holds {top.label} is not shared with this integration.")
    return database


async def _subject(ctx: Context, args: Export) -> Page | Source | None:
    if args.page:
        subject = await ctx.names.parent(args.page)
        format = args.format or _FORMATS.get(PurePosixPath(args.path).suffix.lower(), "markdown")
        home = await home_of(ctx, subject) if format == "markdown" else None
        return home or subject
    return await ctx.names.source(args.database) if args.database else None


def _destination(folder: Folder, args: Export, subject: Page | Source | None) -> tuple[PurePosixPath, str]:
    """The file, relative to the folder, and its format. In a folder, a file is named after what it holds."""
    target = folder.locate(args.path)
    path = PurePosixPath(target.relative_to(folder.root).as_posix())
    suffix = path.suffix.lower()
    is_folder = args.path.endswith(("/", "\\")) or not suffix or os.path.isdir(target)
    if not is_folder and suffix in _OTHER_FORMATS:
        hint = 'format: "backup" writes one.' if suffix == ".zip" else "Excel opens the CSV."
        raise InvalidInput(f"export writes markdown, CSV, TSV and JSON, not {suffix}. {hint}")
    implied = None if is_folder else _FORMATS.get(suffix)
    if implied and args.format not in (None, implied):
        raise InvalidInput(f"format is {args.format}, but path ends in {suffix}. Make them agree.")
    format = args.format or implied or ("markdown" if isinstance(subject, Page) else "csv")
    if isinstance(subject, Page) and format != "markdown":
        raise InvalidInput(
            f"{subject.label} is a page, which is exported as markdown. {format} is for database or sql."
        )
    if is_folder or not (implied or args.format or suffix == ".txt"):  # as in "backup-1.2"
        path /= safe_stem(subject.title if subject else "query") + _SUFFIXES[format]
    return path, format
