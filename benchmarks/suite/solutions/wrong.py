"""A plausible mistake for each task, on this server. Every call succeeds, so only the verifier can tell."""

from benchmarks.suite.playing import Turns
from benchmarks.suite.solutions import ours
from benchmarks.suite.solutions.our_tools import read, write
from benchmarks.suite.solutions.reading import attachment, ids_in, quoted


def summarise_page(prompt: str) -> Turns[str]:
    """Reads only the headings."""
    return read("getPage", page=ids_in(prompt)[0], outline=True)


def database_report(prompt: str) -> Turns[str]:
    """Lists only the first rows."""
    parent, database = ids_in(prompt)
    query = f'{{{{select Name, Status from "{database}" limit 10}}}}'
    return write("createPage", parent=parent, title=quoted(prompt)[0], markdown=query)


def copy_and_append(prompt: str) -> Turns[str]:
    """Appends to the original, and then copies it."""
    (page, parent), (title, heading, text) = ids_in(prompt), quoted(prompt)
    yield from write("editPage", page=page, edits=[{"op": "append", "markdown": f"## {heading}\n{text}"}])
    return (yield from write("copyAndModify", page=page, parent=parent, title=title))


def set_property(prompt: str) -> Turns[str]:
    """Also clears the due date."""
    return write("setProperties", pages=ids_in(prompt), values={"Status": quoted(prompt)[0], "Due": None})


def replace_section(prompt: str) -> Turns[str]:
    """Replaces the whole page."""
    heading, text = quoted(prompt)
    return write("editPage", page=ids_in(prompt)[0], edits=[{"op": "replace", "markdown": f"## {heading}\n{text}"}])


def merge_pages(prompt: str) -> Turns[str]:
    """Trashes the originals."""
    *pages, parent = ids_in(prompt)
    return write("mergePages", pages=pages, parent=parent, title=quoted(prompt)[-1], trashSources=True)


def update_three_rows(prompt: str) -> Turns[str]:
    """Misses the last row."""
    return write("setProperties", pages=ids_in(prompt)[:-1], values={"Status": quoted(prompt)[0]})


def copy_and_modify(prompt: str) -> Turns[str]:
    """Empties the section but leaves its heading."""
    (page, parent), (title, old, new, heading) = ids_in(prompt), quoted(prompt)
    edits = [
        {"op": "replace", "find": old, "markdown": new, "all": True},
        {"op": "replace", "section": heading, "markdown": ""},
    ]
    return write("copyAndModify", page=page, parent=parent, title=title, edits=edits)


def write_table(prompt: str) -> Turns[str]:
    """Drops the last row."""
    return ours.write_table(prompt.rpartition("\n")[0])


def import_table(prompt: str) -> Turns[str]:
    """Keeps the dates as text."""
    [parent], [title] = ids_in(prompt), quoted(prompt)
    return write("importTable", parent=parent, title=title, table=attachment(prompt), types={"Sow": "text"})
