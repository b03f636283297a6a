"""A page and all under it, as markdown files that link to each other."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import SUBPAGES, Block, block_count, walk
from notion_tasks_mcp.document.identity import has_hosted_icon, kind_of, picture_url
from notion_tasks_mcp.document.richtext import Json, plain, rich
from notion_tasks_mcp.document.wire import hosted_url
from notion_tasks_mcp.errors import InvalidInput, NotionError, listing
from notion_tasks_mcp.folders.file_names import INDEX_NAMES
from notion_tasks_mcp.folders.front_matter import front_matter, shown_values
from notion_tasks_mcp.folders.relative_links import RelativeLinks, relative
from notion_tasks_mcp.local.bundle import FileNames, with_suffix
from notion_tasks_mcp.notion.archives import Archived
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.uploads import download_renewing, file_name, hosted_links
from notion_tasks_mcp.notion.wikis import Home, home_blocks, home_of, top_pages
from notion_tasks_mcp.notion.workload import computed
from notion_tasks_mcp.properties.cells import Table
from notion_tasks_mcp.query.hierarchy import Node, sources_of
from notion_tasks_mcp.query.selection import read_table, select_rows
from notion_tasks_mcp.tables.writing import table_bytes

MAX_PAGES = 5000
MAX_DOWNLOADED_BYTES = 500 * 2**20


@dataclass(frozen=True)
class ExportOptions:
    subpages: bool
    row_pages: bool
    attachments: bool
    archived: Archived


@dataclass
class _Document:
    path: PurePosixPath
    blocks: list[Block]
    """The first is its title."""
    values: Json = field(default_factory=dict)


@dataclass(frozen=True)
class _Download:
    path: PurePosixPath
    url: str
    holder: str
    """The API path that gives a fresh link."""


def require_whole(table: Table) -> Table:
    if not table.complete:
        raise InvalidInput(f"The rows cannot all be fetched, so nothing was exported. {' '.join(table.notes)}")
    return table


def attachment_name(name: str | None, url: str) -> str:
    """The name under which a hosted file is saved, with the extension of the file itself."""
    name = name or file_name(url)
    suffix = PurePosixPath(file_name(url)).suffix
    return name if name.lower().endswith(suffix.lower()) else name + suffix


def picture_address(picture: Json) -> str | None:
    """An icon or a cover that needs no file, as front matter shows it."""
    address: str | None = picture.get("emoji") or picture_url(picture)
    return address


class PageFiles:
    """A page is `Title.md`, and what it holds goes in the folder `Title` beside it."""

    def __init__(self, session: Session, scope: ExportOptions) -> None:
        self.counts: Counter[str] = Counter()
        self._session = session
        self._scope = scope
        self._names = FileNames()
        self._documents: list[_Document] = []
        self._tables: dict[PurePosixPath, bytes] = {}
        self._downloads: list[_Download] = []
        self._links = RelativeLinks()
        self._missed: dict[str, list[str]] = {}
        self._table_notes: list[str] = []

    @property
    def paths(self) -> list[PurePosixPath]:
        return [*(each.path for each in self._documents), *self._tables, *(each.path for each in self._downloads)]

    @property
    def notes(self) -> list[str]:
        missed = [f"Left out, {why}: {listing(dict.fromkeys(names), 5)}." for why, names in self._missed.items()]
        of_databases = ", and no database's property types, formulas, views or templates"
        never_held = f"These files hold no comments, authors or edit times{of_databases if self._tables else ''}."
        return [*missed, *dict.fromkeys(self._table_notes), f'{never_held} format: "backup" has them.']

    async def gather(self, page: Page, path: PurePosixPath) -> None:
        """Read everything but the hosted files."""
        for name in INDEX_NAMES:  # a sync of the folder would take such a file for the body of the page itself
            self._names.stem(_folder_beside(path), name, ".md")
        if isinstance(page, Home):
            await self._wiki(page, path)
        else:
            await self._page(page, await self._session.trees.whole(page.id), path)

    async def contents(self) -> dict[PurePosixPath, bytes]:
        room = MAX_DOWNLOADED_BYTES
        size = sum(block_count(document.blocks) for document in self._documents)
        files = await computed(size, lambda: {each.path: self._markdown(each) for each in self._documents})
        files |= self._tables
        for download in self._downloads:
            files[download.path] = await self._fetch(download)
            if (room := room - len(files[download.path])) < 0:
                raise InvalidInput(
                    f"The files come to over {MAX_DOWNLOADED_BYTES >> 20} MiB, so nothing was written. "
                    "Export a part, or give attachments: false."
                )
        return files

    async def _page(self, page: Page, blocks: list[Block], path: PurePosixPath) -> _Document:
        self.counts["page"] += 1
        if self.counts["page"] > MAX_PAGES:
            raise InvalidInput(f"That is over {MAX_PAGES:,} pages, so nothing was written. Export a part.")
        folder = _folder_beside(path)
        title = plain(await self._session.reach.concealed(page.rich_title)) or "Untitled"
        document = self._add_document(path, title, blocks)
        document.values = await shown_values(self._session, page)
        self._links.add(page.id, path)
        self._attach_own_files(page, document, folder)
        for block in walk(blocks):
            if block.unreadable or block.type == "unsupported":
                self._miss("as it is out of reach", f'some content of "{title}"')
            if has_hosted_icon(block):
                self._miss("as markdown has no place for it", f'the uploaded icon of a {kind_of(block)} in "{title}"')
            if block.props.get("hosted") and block.file_url:
                name = block.props.get("name")
                if saved := self._attach(folder, name, block.file_url, f"blocks/{block.id}"):
                    self._links.add(str(block.id), saved)
        for block in walk(blocks, mirrors=False):
            if block.type in SUBPAGES and not self._scope.subpages:
                self._miss("as asked", f'"{block.words}"')
            elif block.type == "child_database":
                await self._database(block, folder)
            elif block.type == "child_page":
                await self._subpage(block, folder)
        return document

    def _add_document(self, path: PurePosixPath, title: str, body: list[Block]) -> _Document:
        document = _Document(path, [Block("heading_1", rich(title)), *body])
        self._documents.append(document)
        self._links.add_headings(path, document.blocks)
        return document

    async def _subpage(self, block: Block, folder: PurePosixPath) -> None:
        page = await self._session.objects.page(str(block.id))
        if page is None:
            self._miss("as it is out of reach", f'"{block.words}"')
        else:
            await self._page(page, await self._session.trees.whole(page.id), await self._path_for(page, folder))

    async def _path_for(self, page: Page, folder: PurePosixPath) -> PurePosixPath:
        title = plain(await self._session.reach.concealed(page.rich_title))
        return with_suffix(self._names.stem(folder, title, "", ".md"), ".md")

    async def _database(self, block: Block, folder: PurePosixPath) -> None:
        """A CSV for each data source; and, where there is more than that one file, a page that links to them all."""
        sources = await sources_of(self._session, Node("database", str(block.id), block.words))
        if not sources:
            self._miss("as a linked view or not shared", f'"{block.words or "Untitled"}"')
            return
        if home := await home_of(self._session, sources[0]):
            await self._wiki(home, await self._path_for(home, folder))
            return
        self.counts["database"] += 1
        stem = self._names.stem(folder, block.words, "", ".md", ".csv")
        links: list[Block] = []
        for source in sources:
            path = with_suffix(stem, ".csv") if len(sources) == 1 else self._names.file(stem, f"{source.title}.csv")
            table = await self._table(source, path)
            links += [Block("child_database", props={"title": path.name}, id=source.id)]
            links += await self._row_pages(source, stem) if table.rows else []
        if len(links) > 1:
            path = with_suffix(stem, ".md")
            self._add_document(path, block.words or "Untitled", links)
        self._links.add(str(block.id), path)

    async def _wiki(self, home: Home, path: PurePosixPath) -> None:
        """Its home links to its pages, which are saved as any subpages are, and to a CSV of them all."""
        blocks = await home_blocks(self._session, home)
        listed = {block.id for block in walk(blocks)}
        pages = [page for page in await top_pages(self._session, home, self._scope.archived) if page.id not in listed]
        blocks += [Block("child_page", props={"title": page.title or "Untitled"}, id=page.id) for page in pages]
        document = await self._page(home, blocks, path)
        if self._scope.subpages:
            self.counts["database"] += 1
            table_path = self._names.file(_folder_beside(path), f"{home.title or 'Untitled'}.csv")
            await self._table(home.wiki, table_path)
            document.blocks.append(Block("child_database", props={"title": table_path.name}, id=home.wiki.id))

    async def _table(self, source: Source, path: PurePosixPath) -> Table:
        table = require_whole(await read_table(self._session, source, archived=self._scope.archived))
        self.counts["row"] += len(table.rows)
        self._table_notes += table.notes
        self._tables[path] = table_bytes(table, "csv")
        self._links.add(source.id, path)
        return table

    async def _row_pages(self, source: Source, folder: PurePosixPath) -> list[Block]:
        """Only of the rows that hold more than their line of the CSV."""
        if not self._scope.row_pages:
            self._miss("as asked", f"the bodies and files of the rows of {source.label}")
            return []
        rows = await select_rows(self._session, source, None, columns=None, archived=self._scope.archived)
        links = []
        for row, blocks in zip(rows, await each(self._session.trees.whole, [row.id for row in rows]), strict=True):
            if blocks or any(hosted_links(row.raw)):
                await self._page(row, blocks, await self._path_for(row, folder))
                links.append(Block("child_page", props={"title": row.title or "Untitled"}, id=row.id))
        return links

    def _attach_own_files(self, page: Page, document: _Document, folder: PurePosixPath) -> None:
        def located(entry: Json, otherwise: str | None) -> str | None:
            url = hosted_url(entry)
            saved = url and self._attach(folder, entry.get("name"), url, f"pages/{page.id}")
            return relative(saved, document.path) if saved else otherwise

        for name, files in page.bodies("files").items():
            if name in document.values:
                document.values[name] = list(map(located, files, document.values[name]))
        for key in ("icon", "cover"):
            picture = page.picture(key)
            if picture and key not in document.values:
                document.values[key] = located(picture, picture_address(picture))

    def _attach(self, folder: PurePosixPath, name: str | None, url: str, holder: str) -> PurePosixPath | None:
        if not self._scope.attachments:
            self._miss("as asked", "hosted files")
            return None
        self.counts["attachment"] += 1
        path = self._names.file(folder, attachment_name(name, url))
        self._downloads.append(_Download(path, url, holder))
        return path

    def _miss(self, why: str, what: str) -> None:
        self._missed.setdefault(why, []).append(what)

    async def _fetch(self, download: _Download) -> bytes:
        try:
            return await download_renewing(self._session.api, download.url, download.holder)
        except NotionError as error:
            raise NotionError(
                f'"{download.path}" could not be downloaded, so nothing was written. {error} '
                "attachments: false exports the rest."
            ) from None

    def _markdown(self, document: _Document) -> bytes:
        text = front_matter(document.values) + self._links.markdown(document.blocks, document.path)
        return f"{text}\n".encode(errors="replace")


def _folder_beside(path: PurePosixPath) -> PurePosixPath:
    return path.with_suffix("") if path.suffix else with_suffix(path, " files")
