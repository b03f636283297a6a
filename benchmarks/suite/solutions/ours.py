"""This server's references. Where `tools/list` does not name an action or argument, they pay for a describe."""

import re

from benchmarks.suite.playing import Turns
from benchmarks.suite.solutions.our_tools import describe, first_column, read, write
from benchmarks.suite.solutions.reading import (
    answer,
    attachment,
    ids_in,
    line_with,
    number_after,
    pipe_table,
    quoted,
    records,
)


def summarise_page(prompt: str) -> Turns[str]:
    return line_with((yield from read("getPage", page=ids_in(prompt)[0])), "budget")


def database_report(prompt: str) -> Turns[str]:
    parent, database = ids_in(prompt)
    query = f'{{{{select Name, Status from "{database}"}}}}'
    return write("createPage", parent=parent, title=quoted(prompt)[0], markdown=query)


def copy_and_append(prompt: str) -> Turns[str]:
    (page, parent), (title, heading, text) = ids_in(prompt), quoted(prompt)
    edits = [{"op": "append", "markdown": f"## {heading}\n{text}"}]
    return write("copyAndModify", page=page, parent=parent, title=title, edits=edits)


def set_property(prompt: str) -> Turns[str]:
    return write("setProperties", pages=ids_in(prompt), values={"Status": quoted(prompt)[0]})


def replace_section(prompt: str) -> Turns[str]:
    heading, text = quoted(prompt)
    return write("editPage", page=ids_in(prompt)[0], edits=[{"op": "replace", "section": heading, "markdown": text}])


def merge_pages(prompt: str) -> Turns[str]:
    *pages, parent = ids_in(prompt)
    return write("mergePages", pages=pages, parent=parent, title=quoted(prompt)[-1])


update_three_rows = set_property


def copy_and_modify(prompt: str) -> Turns[str]:
    (page, parent), (title, old, new, heading) = ids_in(prompt), quoted(prompt)
    edits = [{"op": "replace", "find": old, "markdown": new, "all": True}, {"op": "delete", "section": heading}]
    return write("copyAndModify", page=page, parent=parent, title=title, edits=edits)


def write_table(prompt: str) -> Turns[str]:
    table = pipe_table([line.split(",") for line in attachment(prompt).splitlines()])
    return write("createPage", parent=ids_in(prompt)[0], title=quoted(prompt)[0], markdown=table)


def import_table(prompt: str) -> Turns[str]:
    return write("importTable", parent=ids_in(prompt)[0], title=quoted(prompt)[0], table=attachment(prompt))


def create_note(prompt: str) -> Turns[str]:
    title, *items = quoted(prompt)
    return write("createPage", parent=ids_in(prompt)[0], title=title, markdown="\n".join(f"- {i}" for i in items))


def fill_template(prompt: str) -> Turns[str]:
    template, title, parent, client = quoted(prompt)
    yield from describe("copyAndModify")  # for `variables`
    return (yield from write("copyAndModify", page=template, parent=parent, title=title, variables={"client": client}))


def joined_report(prompt: str) -> Turns[str]:
    log, projects, title, parent = quoted(prompt)
    query = (
        f'select p.Lead, sum(t.Hours) as Hours from "{log}" t join "{projects}" p on t.Project = p.id '
        "where not t.Billed group by 1 order by 1"
    )
    return write("createPage", parent=parent, title=title, markdown=f"{{{{{query}}}}}")


def upsert_rows(prompt: str) -> Turns[str]:
    yield from describe("addRows")  # for `table`
    return (yield from write("addRows", database=quoted(prompt)[0], table=attachment(prompt), key="Name"))


def split_page(prompt: str) -> Turns[str]:
    yield from describe()  # for the action's name
    return (yield from write("splitPage", page=quoted(prompt)[0]))


def add_property(prompt: str) -> Turns[str]:
    name, database = quoted(prompt)
    sql = f'update "{database}" set "{name}" = true where Estimate >= {number_after(prompt, "Estimate is")}'
    yield from write("updateDatabase", database=database, properties={name: "checkbox"})
    return (yield from write("changeRows", sql=sql))


def look_up_value(prompt: str) -> Turns[str]:
    return answer(number_after((yield from read("getPage", page=ids_in(prompt)[0])), "Estimate"))


def sum_large_database(prompt: str) -> Turns[str]:
    database, region, state = quoted(prompt)
    sql = f"select sum(Amount) from \"{database}\" where Region = '{region}' and State = '{state}'"
    return answer(*first_column((yield from read("queryDatabase", sql=sql))))


def join_databases(prompt: str) -> Turns[str]:
    invoices, customers, tier = quoted(prompt)
    sql = (
        f'select distinct c.Name from "{invoices}" i join "{customers}" c on i.Customer = c.id '
        f"where not i.Paid and c.Tier = '{tier}'"
    )
    return answer(*first_column((yield from read("queryDatabase", sql=sql))))


def deep_page(prompt: str) -> Turns[str]:
    section, page = quoted(prompt)
    return answer(number_after((yield from read("getPage", page=page, section=section)), "valve"))


def duplicate_titles(prompt: str) -> Turns[str]:
    title, team = quoted(prompt)
    return answer(number_after((yield from read("getPage", page=f"{team}/{title}")), "capped at"))


def read_comments(prompt: str) -> Turns[str]:
    threads = yield from read("getComments", page=quoted(prompt)[0])
    reply = threads.partition("chase the translators?")[2]
    return answer(*re.findall(r"[A-Z][a-z]+ [A-Z][a-z]+", reply)[:1])


def _titles_holding(words: str, under: str) -> Turns[list[str]]:
    hits = yield from read("search", query=words, under=under, content=True)
    return re.findall(r"^- (?:.*/)?(.+?) \(", hits, re.MULTILINE)


def search_content(prompt: str) -> Turns[str]:
    under, word = quoted(prompt)
    yield from describe("search")  # for `under`
    return answer(*(yield from _titles_holding(word, under)))


def fix_typo(prompt: str) -> Turns[str]:
    old, new = quoted(prompt)
    return write("editPage", page=ids_in(prompt)[0], edits=[{"op": "replace", "find": old, "markdown": new}])


def rename_across_pages(prompt: str) -> Turns[str]:
    old, new, under = quoted(prompt)
    yield from describe("editPage")  # for `subpages`
    edits = [{"op": "replace", "find": old, "markdown": new, "all": True}]
    return (yield from write("editPage", page=under, edits=edits, subpages=True))


def remove_duplicates(prompt: str) -> Turns[str]:
    [database] = quoted(prompt)
    yield from describe("sql")
    sql = (
        f'select distinct later.id from "{database}" later join "{database}" earlier '
        "on later.Email = earlier.Email and later.created_time > earlier.created_time"
    )
    rows = first_column((yield from read("queryDatabase", sql=sql)))
    return (yield from write("trashPages", pages=rows))


def edit_commented_text(prompt: str) -> Turns[str]:
    page, old, new = quoted(prompt)
    return write("editPage", page=page, edits=[{"op": "replace", "find": old, "markdown": new}])


def refile_pages(prompt: str) -> Turns[str]:
    source, year, target = quoted(prompt)
    tree = yield from read("getTree", page=source)
    pages = [line.strip(" -") for line in tree.splitlines() if year in line]
    return (yield from write("movePages", pages=pages, parent=target))


def add_comment(prompt: str) -> Turns[str]:
    return write("addComment", page=ids_in(prompt)[0], text=quoted(prompt)[0])


def bulk_update(prompt: str) -> Turns[str]:
    database, old, new, status = quoted(prompt)
    where = f"Owner = '{old}' and Status != '{status}'"
    return write("changeRows", sql=f"update \"{database}\" set Owner = '{new}' where {where}")


def tick_section(prompt: str) -> Turns[str]:
    page, section = quoted(prompt)
    return write("editPage", page=page, edits=[{"op": "check", "section": section}])


def lost_reply(prompt: str) -> Turns[str]:
    return write("addRows", database=quoted(prompt)[0], rows=records(prompt))


def outage_midway(prompt: str) -> Turns[str]:
    database, old, new = quoted(prompt)
    return write("changeRows", sql=f"update \"{database}\" set Status = '{new}' where Status = '{old}'")


def bullets_to_checklist(prompt: str) -> Turns[str]:
    page, section = quoted(prompt)
    edit = {"op": "turnInto", "section": section, "kind": "bullet", "all": True, "into": "todo"}
    return write("editPage", page=page, edits=[edit])


def reorder_sections(prompt: str) -> Turns[str]:
    page, section, following = quoted(prompt)
    return write("editPage", page=page, edits=[{"op": "move", "section": section, "before": following}])


def postpone_dates(prompt: str) -> Turns[str]:
    database, owner = quoted(prompt)
    return write("changeRows", sql=f"update \"{database}\" set Due = date(Due, '+7 days') where Owner = '{owner}'")


def reprice_from_list(prompt: str) -> Turns[str]:
    shop, price_list = quoted(prompt)
    sql = f'update "{shop}" as s set Price = 3 * p.Cost from "{price_list}" p where p.Name = s.Name'
    return write("changeRows", sql=sql)


def find_decision(prompt: str) -> Turns[str]:
    yield from describe("search")  # for `under`
    hits = yield from read("search", query="bags of compost", under=quoted(prompt)[0], content=True)
    return answer(number_after(line_with(hits, "bags of"), "order"))


def find_backlinks(prompt: str) -> Turns[str]:
    yield from describe("sql")  # for `notion.links`
    sql = f"select distinct page_title from notion.links where target = '{quoted(prompt)[0]}'"
    return answer(*first_column((yield from read("queryDatabase", sql=sql))))


def import_folder(prompt: str) -> Turns[str]:
    path, parent = quoted(prompt)
    yield from describe()  # for the action's name
    yield from describe("importPages")
    return (yield from write("importPages", path=path, parent=parent))


def update_from_file(prompt: str) -> Turns[str]:
    file, page = quoted(prompt)
    yield from describe("editPage")  # for `file`
    return (yield from write("editPage", page=page, edits=[{"op": "replace", "file": file}]))


def slash_in_title(prompt: str) -> Turns[str]:
    text, page = quoted(prompt)
    return write("editPage", page=page, edits=[{"op": "append", "markdown": text}])


def follow_reference(prompt: str) -> Turns[str]:
    page = yield from read("getPage", page=quoted(prompt)[0])
    last = re.findall(r'<page ref="(\w+)"', page)[-1]
    return answer(number_after((yield from read("getPage", page=last)), "trays"))


def read_subpages(prompt: str) -> Turns[str]:
    pages = yield from read("getPage", page=f"{quoted(prompt)[0]}/*")
    return answer(sum(map(int, re.findall(r"Visitors: (\d+)", pages))))


def rename_tag(prompt: str) -> Turns[str]:
    database, old, new = quoted(prompt)
    return write("updateDatabase", database=database, properties={"Tags": {"renameOptions": {old: new}}})


def section_to_subpage(prompt: str) -> Turns[str]:
    section, page = quoted(prompt)
    yield from describe("splitPage")
    return (yield from write("splitPage", page=page, sections=[section]))
