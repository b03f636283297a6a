"""Which records of a backup are restored, arranged as a tree that the API can build."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from uuid import uuid4

from notion_tasks_mcp.document.blocks import SUBPAGES
from notion_tasks_mcp.document.richtext import Json, fold, rich, text_to_api
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotFound, did_you_mean, listing, shorten
from notion_tasks_mcp.folders.backup.drift import fit_rows
from notion_tasks_mcp.folders.backup.format import MAX_RESTORED_PAGES, Record, SavedSource, blocks_in, original_of
from notion_tasks_mcp.folders.backup.gaps import Gaps
from notion_tasks_mcp.folders.backup.opening import Damaged, OpenBackup, too_large
from notion_tasks_mcp.ids import compact, parse_link
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.properties.values import traits_in

DAMAGED = "The backup is damaged. Not restored, as their files are missing or altered"
NEVER_HELD = "Not restored, as the backup does not hold it"
HOLDER_LOST = "Put at the top, as what held it is not restored"
# Copying recurses, a few frames for each page or block around another.
MAX_NESTING = 50
TOO_DEEP = f"Put at the top, with a link in its place, as it lies over {MAX_NESTING} levels deep"
WIKI = "The API cannot create a wiki, so it is a database without verification, and its home is a page beside it"


@dataclass
class Contents:
    records: dict[str, Record] = field(default_factory=dict)
    tops: list[Record] = field(default_factory=list)

    def sources(self) -> Iterator[SavedSource]:
        return (source for record in self.records.values() for source in record.data_sources)

    def blocks(self) -> Iterator[Json]:
        """Without what a mirror only shows."""
        return (block for record in self.records.values() for block in blocks_in(record.blocks, mirrors=False))


def arranged(backup: OpenBackup, only: str | None, gaps: Gaps) -> Contents:
    """All of the backup, or the page or database that `only` names with what is under it. This blocks."""
    arranger = _Arranger(backup, gaps)
    if only:
        arranger.add_top(_named(backup, only))
    else:
        for top in backup.manifest.tops:
            arranger.add_top(top)
        arranger.add_strays()
    if not arranger.contents.tops:
        raise InvalidInput(" ".join(["Nothing in the backup can be restored.", *gaps.sentences(3)]))
    return arranger.contents


def subpage_block(record: Record) -> Json:
    kind = "child_page" if record.is_page else "child_database"
    return {"id": record.id, "type": kind, kind: {"title": record.title}}


def _named(backup: OpenBackup, name: str) -> str:
    link, titles = parse_link(name), {record_id: entry.title for record_id, entry in backup.records()}
    if link and link.id in titles:
        return link.id
    found = [record_id for record_id, title in titles.items() if fold(title) == fold(name)]
    if len(found) > 1:
        ids = listing(map(compact, found), 5)
        raise Ambiguous(f'The backup holds {len(found)} pages or databases titled "{shorten(name)}". Give an id: {ids}')
    if not found:
        raise NotFound(f'The backup holds no page or database "{shorten(name)}".{did_you_mean(name, titles.values())}')
    return found[0]


class _Arranger:
    def __init__(self, backup: OpenBackup, gaps: Gaps) -> None:
        self.contents = Contents()
        self._backup = backup
        self._gaps = gaps
        self._met: set[str] = set()
        self._templates: list[str] = []
        self._bodies: deque[tuple[Record, int]] = deque()
        """Those whose subpages are still to be taken, each with its depth."""

    def add_top(self, record_id: str) -> None:
        self.contents.tops += self._take(record_id, compact(record_id), 0)
        while self._bodies:
            record, depth = self._bodies.popleft()
            record.blocks = self._with_subpages(record.blocks, depth + 1)

    def add_strays(self) -> None:
        """Whatever is whole is restored, even if the page or database that held it is damaged."""
        unmet = (record_id for record_id, _ in self._backup.records() if record_id not in self._met)
        strays = list(filter(None, map(self._read, unmet)))
        held = {*self._templates, *(inner for record in strays for inner in _held_by(record))}
        for record in (record for record in strays if record.id not in held):
            self._gaps.add(HOLDER_LOST, f'"{record.title}"')
            self.add_top(record.id)

    def _read(self, record_id: str) -> Record | None:
        try:
            return self._backup.record(record_id)
        except Damaged:
            self._gaps.add(DAMAGED, f'"{self._backup.title_of(record_id)}"')
            return None

    def _take(self, record_id: str, label: str, depth: int) -> list[Record]:
        """What stands for it: nothing, itself, or a wiki and its home."""
        if record_id in self._met:
            return []
        self._met.add(record_id)
        if self._backup.title_of(record_id) is None:
            self._gaps.add(NEVER_HELD, label)
            return []
        if (record := self._read(record_id)) is None:
            return []
        records = [record, *self._take_database(record, depth)] if record.data_sources else [record]
        for taken in records:
            _forget_what_is_computed(taken)
            self.contents.records[taken.id] = taken
            self._bodies.append((taken, depth))
        if len(self.contents.records) > MAX_RESTORED_PAGES:
            raise too_large(f"{MAX_RESTORED_PAGES:,} pages and rows")
        return records

    def _take_database(self, record: Record, depth: int) -> list[Record]:
        """Takes its rows, and gives the page that stands for its home if it is a wiki."""
        for source in record.data_sources:
            label = f'a row of "{record.title}"'
            rows = [row for row_id in source.rows for row in self._take(row_id, label, depth + 1)]
            source.rows = [row.id for row in rows]
            fit_rows(Source(source.data_source), rows, self._gaps)
            for row in rows:  # a wiki's page may have stood in a block of its home
                row.object["parent"] = {"type": "data_source_id", "data_source_id": source.data_source["id"]}
            self._templates += (template["id"] for template in source.templates)
        wikis = [source.data_source for source in record.data_sources if Source(source.data_source).is_wiki]
        if not wikis:
            return []
        self._gaps.add(WIKI, f'"{record.title}"')
        for wiki in wikis:
            wiki["properties"] = {name: held for name, held in wiki["properties"].items() if "verification" not in held}
        title = {"id": "title", "type": "title", "title": text_to_api(rich(f"{record.title} (home)"))}
        page = {"object": "page", "id": str(uuid4()), "properties": {"title": title}}
        home = Record(page, record.blocks, record.comments)
        record.blocks, record.comments = [], []
        return [home]

    def _with_subpages(self, blocks: list[Json], depth: int, *, is_mirrored: bool = False) -> list[Json]:
        """Each subpage is restored once, and is a link wherever else it shows."""
        kept = []
        for block in blocks:
            if block.get("type") not in SUBPAGES:
                if "children" in block:
                    shows_others = is_mirrored or original_of(block) is not None
                    block["children"] = self._with_subpages(block["children"], depth + 1, is_mirrored=shows_others)
                kept.append(block)
            elif is_mirrored or block["id"] in self.contents.records:
                kept.append(_link_to(block))
            else:
                kept += self._subpage(block, depth)
        return kept

    def _subpage(self, block: Json, depth: int) -> list[Json]:
        label = f'"{block[block["type"]]["title"]}"'
        if depth <= MAX_NESTING:
            return list(map(subpage_block, self._take(block["id"], label, depth)))
        self._gaps.add(TOO_DEEP, label)
        self.contents.tops += self._take(block["id"], label, 0)
        return [_link_to(block)]


def _held_by(record: Record) -> Iterator[str]:
    yield from (block["id"] for block in record.subpages())
    for source in record.data_sources:
        yield from (*source.rows, *(template["id"] for template in source.templates))


def _forget_what_is_computed(record: Record) -> None:
    """Notion works it out again, so the people and pages that it names need not be found."""
    if record.is_page:
        values = Page(record.object).properties.items()
        own = {name: value for name, value in values if traits_in(value).writable and "verification" not in value}
        record.object["properties"] = own


def _link_to(subpage: Json) -> Json:
    key = "page_id" if subpage["type"] == "child_page" else "database_id"
    return {"id": str(uuid4()), "type": "link_to_page", "link_to_page": {"type": key, key: subpage["id"]}}
