"""The references for this server. Where `tools/list` does not name an argument, they pay for a describe first."""

from benchmarks.suite.playing import Turns
from benchmarks.suite.solutions.our_tools import read, write
from benchmarks.suite.solutions.reading import attachment, ids_in, line_with, pipe_table, quoted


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
