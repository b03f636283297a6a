"""The calls whose answers are compared. A write is compared as a dry run, and then made."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.mirror_testing.office import WORDS, Office
from notion_tasks_mcp.document.richtext import Json


@dataclass(frozen=True)
class Call:
    action: str
    params: Json
    writes: bool = False


Question = Callable[[Office], Call]


def _sql(statement: str) -> Question:
    return lambda _: Call("queryDatabase", {"sql": statement})


def _read_plans(office: Office) -> Call:
    return Call("getPage", {"page": office.plans})


def _read_by_title(office: Office) -> Call:
    return Call("getPage", {"page": office.random.choice(list(office.titles.values()))})


def _compare_pages(office: Office) -> Call:
    return Call("diffPages", {"pages": [office.plans, office.notes]})


def _search_content(office: Office) -> Call:
    return Call("search", {"query": WORDS[0], "content": True, "limit": 50})


def _show_tree(office: Office) -> Call:
    return Call("getTree", {"page": office.home, "depth": 5})


def _audit(office: Office) -> Call:
    return Call("audit", {"under": office.home})


def _replace_a_word(office: Office) -> Call:
    old, new = office.random.sample(WORDS, 2)
    edit = {"op": "replace", "find": old, "markdown": new, "all": True}
    return Call("editPage", {"page": office.plans, "edits": [edit]}, writes=True)


def _set_points(office: Office) -> Call:
    values = {"Points": office.random.randrange(100)}
    return Call("setProperties", {"pages": [office.rows[0]], "values": values}, writes=True)


ABOUT_PAGES: list[Question] = [
    _read_plans,
    _read_by_title,
    _compare_pages,
    _search_content,
    _show_tree,
    _replace_a_word,
    _audit,
    _sql("select id, path from notion.pages order by id"),
    _sql("select page, text from notion.blocks where text like '%apple%' order by page, text"),
]
ABOUT_ROWS: list[Question] = [
    _sql("select count(*), sum(Points) from Tasks"),
    _sql("select Stage, count(*), sum(Points) from Tasks group by 1"),
    _sql("select Owner, sum(Points) from Tasks group by 1"),
    _sql("select Project, count(*), max(Now) from Tasks group by 1"),
    _sql("select count(*), group_concat(Note) from Tasks where Points > 5"),
    _sql("select Name, Points, Note from Tasks order by Points % 7"),
    _set_points,
]
