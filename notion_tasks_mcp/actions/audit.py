"""Looking a tree of pages over for what needs tidying."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal, get_args

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import LongRead, action, arg
from notion_tasks_mcp.calls.paging import page_of_lines
from notion_tasks_mcp.document.blocks import SUBPAGES, Block, walk
from notion_tasks_mcp.document.identity import fingerprint
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import counted, shorten
from notion_tasks_mcp.ids import compact, parse_link
from notion_tasks_mcp.notion.mirroring.survey import Survey
from notion_tasks_mcp.notion.wikis import page_to_read
from notion_tasks_mcp.query.hierarchy import MAX_DEPTH, MAX_PAGES_READ, Node, descend, top_level
from notion_tasks_mcp.result import Result

LARGEST_SHOWN = 5

Check = Literal["duplicate", "empty", "stale", "orphan", "size"]
_OTHER_NAMES = {"duplicates": "duplicate", "orphans": "orphan", "orphaned": "orphan", "sizes": "size", "old": "stale"}


class Audit(LongRead):
    under: str | None = arg("default: everything shared", default=None, also=("page", "parent", "root"))
    checks: list[Check] = arg("duplicate, empty, stale, orphan, size; default: all", default=[])
    stale_days: int = arg("unedited for this long is stale", default=180, ge=0, le=36_500, also=("days",))

    @classmethod
    def rearranged(cls, given: dict[str, object]) -> dict[str, object]:
        if isinstance(checks := given.get("checks"), str) and not checks.startswith("["):
            checks = [name.strip() for name in checks.split(",")]
        if isinstance(checks, list):
            return given | {"checks": [_OTHER_NAMES.get(str(name).lower(), name) for name in checks]}
        return given


@dataclass(frozen=True)
class Found:
    node: Node
    path: str
    is_top: bool

    @cached_property
    def blocks(self) -> list[Block]:
        return list(walk(self.node.blocks or ()))

    def entry(self, detail: str = "") -> dict[str, str]:
        return {"id": self.node.id, "path": self.path, "detail": detail}


@action(example={"under": "Wiki", "checks": ["duplicate", "empty"]}, also=("auditWorkspace", "findDuplicates"))
async def audit(ctx: Context, args: Audit) -> Result:
    """Find duplicate, empty, stale and orphan pages, and the largest.

    An orphan is a page that no other audited page mentions or links to. For a database's rows, use queryDatabase.
    """
    survey = Survey(ctx)
    tops = [Node.of(await page_to_read(ctx, args.under))] if args.under else await top_level(ctx)
    unread = await descend(ctx, tops, depth=MAX_DEPTH, limit=MAX_PAGES_READ, bodies=True, survey=survey)
    ctx.notes += survey.notes
    pages = [
        Found(node, "/".join(shorten(n.title, 40) or "Untitled" for n in (*above, node)), not above)
        for top in tops
        for node, above in top.all()
        if node.blocks is not None
    ]
    finders: dict[str, Callable[[list[Found]], list[dict[str, str]]]]
    finders = {"duplicate": _duplicates, "empty": _empty, "orphan": _orphans, "size": _largest}
    findings = {
        check: await _stale(ctx, survey, pages, args.stale_days) if check == "stale" else finders[check](pages)
        for check in dict.fromkeys(args.checks or get_args(Check))
    }
    totals = ", ".join(f"{len(found)} {check}" for check, found in findings.items() if check != "size")
    lines = [f"{counted(len(pages), 'page')}, {counted(sum(len(p.blocks) for p in pages), 'block')}. {totals}".strip()]
    if unread:
        lines.append(f"{counted(unread, 'more page')} went unread; narrow under.")
    paths = Counter(page.path for page in pages)
    for check, found in findings.items():
        if found:
            lines.append(f"## {'largest' if check == 'size' else check}")
        for entry in found:
            is_shared_path = paths[entry["path"]] > 1
            named = f"{entry['path']} {compact(entry['id'])}" if is_shared_path else entry["path"]
            lines.append(f"- {named}: {entry['detail']}".removesuffix(": "))
    return Result(page_of_lines(lines, args), {"pages": len(pages), **findings})


def _duplicates(pages: list[Found]) -> list[dict[str, str]]:
    by_title: defaultdict[object, list[Found]] = defaultdict(list)
    by_content: defaultdict[object, list[Found]] = defaultdict(list)
    contents = {
        page.node.id: tuple(fingerprint(b) for b in page.blocks if b.words and b.type not in SUBPAGES) for page in pages
    }
    for page in pages:
        by_title[fold(page.node.title)].append(page)
        by_content[contents[page.node.id] or page.node.id].append(page)
    entries = []
    for page in sorted(pages, key=lambda page: fold(page.node.title)):
        twins = [other.path for other in by_content[contents[page.node.id] or page.node.id] if other is not page]
        if twins:
            entries.append(page.entry(f"same text as {twins[0]}"))
        elif len(by_title[fold(page.node.title)]) > 1:
            entries.append(page.entry("same title, other text"))
    return entries


def _empty(pages: list[Found]) -> list[dict[str, str]]:
    blank = [page for page in pages if all(b.type == "paragraph" and not b.words.strip() for b in page.blocks)]
    return [page.entry() for page in blank if not page.node.is_wiki]  # A wiki's pages need not show in its home.


async def _stale(ctx: Context, survey: Survey, pages: list[Found], days: int) -> list[dict[str, str]]:
    limit = datetime.fromtimestamp(ctx.api.clock.time(), UTC) - timedelta(days=days)
    pages = [page for page in pages if not page.node.is_wiki]
    times = await each(survey.edit_time, [page.node.id for page in pages])
    edited = [(time, page) for time, page in zip(times, pages, strict=True) if time]
    old = sorted((entry for entry in edited if entry[0] < limit), key=lambda entry: entry[0])
    return [page.entry(f"last edited {time.date()}") for time, page in old]


def _orphans(pages: list[Found]) -> list[dict[str, str]]:
    linked: set[str | None] = set()
    for page in pages:
        spans = [span for block in page.blocks for text in block.texts() for span in text]
        targets = {block.props.get("page_id") or block.props.get("database_id") for block in page.blocks}
        targets |= {span.mention.value for span in spans if span.mention}
        targets |= {link.id for span in spans if span.link and (link := parse_link(span.link))}
        linked |= targets - {page.node.id}
    return [page.entry() for page in pages if not page.is_top and page.node.id not in linked]


def _largest(pages: list[Found]) -> list[dict[str, str]]:
    sizes = [(sum(len(block.words.split()) for block in page.blocks), page) for page in pages if page.blocks]
    ranked = sorted(sizes, key=lambda entry: -entry[0])[:LARGEST_SHOWN]
    return [page.entry(f"{counted(words, 'word')}, {counted(len(page.blocks), 'block')}") for words, page in ranked]
