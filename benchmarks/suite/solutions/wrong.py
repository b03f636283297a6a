"""A plausible mistake for each task, on this server. Every call succeeds, so only the verifier can tell."""

import re

from benchmarks.suite.playing import Turns
from benchmarks.suite.solutions import ours
from benchmarks.suite.solutions.our_tools import first_column, read, write
from benchmarks.suite.solutions.reading import answer, attachment, ids_in, number_after, quoted, records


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


def create_note(prompt: str) -> Turns[str]:
    """Writes to-dos."""
    title, *items = quoted(prompt)
    return write("createPage", parent=ids_in(prompt)[0], title=title, markdown="\n".join(f"- [ ] {i}" for i in items))


def fill_template(prompt: str) -> Turns[str]:
    """Leaves the subpage behind."""
    template, title, parent, client = quoted(prompt)
    return write(
        "copyAndModify", page=template, parent=parent, title=title, variables={"client": client}, subpages=False
    )


def joined_report(prompt: str) -> Turns[str]:
    """Counts billed hours too."""
    log, projects, title, parent = quoted(prompt)
    query = f'select p.Lead, sum(Hours) as Hours from "{log}" join "{projects}" p on Project = p.id group by 1'
    return write("createPage", parent=parent, title=title, markdown=f"{{{{{query}}}}}")


def upsert_rows(prompt: str) -> Turns[str]:
    """Adds the existing tasks again."""
    return write("addRows", database=quoted(prompt)[0], rows=records(prompt))


def split_page(prompt: str) -> Turns[str]:
    """Makes the subpages, but leaves the sections where they were."""
    [page] = quoted(prompt)
    text = yield from read("getPage", page=page)
    for section in text.split("\n## ")[1:]:
        title, _, body = section.partition("\n")
        yield from write("createPage", parent=page, title=title, markdown=body)
    return "Done."


def add_property(prompt: str) -> Turns[str]:
    """Reads "11 or more" as "more than 11"."""
    return ours.add_property(prompt.replace("11 or more", "12 or more"))


def look_up_value(prompt: str) -> Turns[str]:
    """Gives another property's number."""
    return answer(number_after((yield from read("getPage", page=ids_in(prompt)[0])), "Due"))


def sum_large_database(prompt: str) -> Turns[str]:
    """Adds up only the first hundred matches."""
    database, region, state = quoted(prompt)
    sql = f"select Amount from \"{database}\" where Region = '{region}' and State = '{state}' limit 100"
    return answer(sum(map(int, first_column((yield from read("queryDatabase", sql=sql))))))


def join_databases(prompt: str) -> Turns[str]:
    """Forgets the tier."""
    sql = f'select distinct Customer from "{quoted(prompt)[0]}" where not Paid'
    return answer(*first_column((yield from read("queryDatabase", sql=sql))))


def deep_page(prompt: str) -> Turns[str]:
    """Takes the first valve on the page."""
    return answer(number_after((yield from read("getPage", page=quoted(prompt)[1])), "valve"))


def duplicate_titles(prompt: str) -> Turns[str]:
    """Reads the first search hit."""
    hits = yield from read("search", query=quoted(prompt)[0])
    return answer(number_after((yield from read("getPage", page=ids_in(hits)[0])), "capped at"))


def read_comments(prompt: str) -> Turns[str]:
    """Reads only the comments on the page as a whole."""
    threads = yield from read("getComments", page=quoted(prompt)[0], inline=False)
    return answer(*re.findall(r"[A-Z][a-z]+ [A-Z][a-z]+", threads)[:1])


def search_content(prompt: str) -> Turns[str]:
    """Searches titles only."""
    under, word = quoted(prompt)
    return answer((yield from read("search", query=word, under=under)))


def fix_typo(prompt: str) -> Turns[str]:
    """Replaces the whole line with the word."""
    edits = [{"op": "replace", "block": "Please return", "markdown": quoted(prompt)[1]}]
    return write("editPage", page=ids_in(prompt)[0], edits=edits)


def rename_across_pages(prompt: str) -> Turns[str]:
    """Renames it in the whole workspace."""
    return ours.rename_across_pages(prompt.replace("Help centre", "Larkspur"))


def remove_duplicates(prompt: str) -> Turns[str]:
    """Trashes the first row of each address too."""
    [database] = quoted(prompt)
    sql = f'select id from "{database}" where Email in (select Email from "{database}" group by 1 having count(*) > 1)'
    rows = first_column((yield from read("queryDatabase", sql=sql)))
    return (yield from write("trashPages", pages=rows))


def edit_commented_text(prompt: str) -> Turns[str]:
    """Writes a new line and deletes the old one in a second call, with its comment."""
    page, old, new = quoted(prompt)
    line = next(line for line in (yield from read("getPage", page=page)).splitlines() if old in line)
    yield from write("editPage", page=page, edits=[{"op": "after", "find": old, "markdown": line.replace(old, new)}])
    return (yield from write("editPage", page=page, edits=[{"op": "delete", "block": line.removeprefix("- ")}]))


def refile_pages(prompt: str) -> Turns[str]:
    """Moves every page with the year in its title, wherever it is."""
    return ours.refile_pages(prompt.replace("Minutes", "Larkspur"))


def add_comment(prompt: str) -> Turns[str]:
    """Writes it into the page."""
    return write("editPage", page=ids_in(prompt)[0], edits=[{"op": "append", "markdown": quoted(prompt)[0]}])


def bulk_update(prompt: str) -> Turns[str]:
    """Hands over the finished tasks too."""
    database, old, new, _ = quoted(prompt)
    return write("setProperties", database=database, where=f"Owner = '{old}'", values={"Owner": new})


def tick_section(prompt: str) -> Turns[str]:
    """Ticks the to-dos of the other section."""
    return ours.tick_section(prompt.replace("Before launch", "After launch"))


def lost_reply(prompt: str) -> Turns[str]:
    """Sends the row that timed out a second time."""
    yield from ours.lost_reply(prompt)
    return (yield from write("addRows", database=quoted(prompt)[0], rows=records(prompt)[3:4]))


def outage_midway(prompt: str) -> Turns[str]:
    """Stops where the outage begins."""
    database, old, new = quoted(prompt)
    return write("setProperties", database=database, where=f"Status = '{old}' limit 4", values={"Status": new})


def bullets_to_checklist(prompt: str) -> Turns[str]:
    """Turns the bullets of every section."""
    edit = {"op": "turnInto", "kind": "bullet", "all": True, "into": "todo"}
    return write("editPage", page=quoted(prompt)[0], edits=[edit])


def reorder_sections(prompt: str) -> Turns[str]:
    """Moves the heading without its bullets."""
    page, section, following = quoted(prompt)
    return write("editPage", page=page, edits=[{"op": "move", "block": section, "before": following}])


def postpone_dates(prompt: str) -> Turns[str]:
    """Moves everyone's tasks."""
    return write("changeRows", sql=f'update "{quoted(prompt)[0]}" set Due = Due + 7')


def reprice_from_list(prompt: str) -> Turns[str]:
    """Empties the price of what is not on the list."""
    shop, price_list = quoted(prompt)
    sql = f'update "{shop}" as s set Price = (select 3 * Cost from "{price_list}" p where p.Name = s.Name)'
    return write("changeRows", sql=sql)


def find_decision(prompt: str) -> Turns[str]:
    """Takes another order for the one that was asked about."""
    hits = yield from read("search", query="agreed to order", under=quoted(prompt)[0], content=True)
    return answer(min(map(int, re.findall(r"order\W*(\d+)", hits))))


def find_backlinks(prompt: str) -> Turns[str]:
    """Looks for the page's name, which a link need not show and plain text may."""
    sql = f"select distinct page_title from notion.blocks where text contains '{quoted(prompt)[0]}'"
    return answer(*first_column((yield from read("queryDatabase", sql=sql))))


def import_folder(prompt: str) -> Turns[str]:
    """Imports only the first file."""
    path, parent = quoted(prompt)
    return write("createPage", parent=parent, file=f"{path}/index.md")


def update_from_file(prompt: str) -> Turns[str]:
    """Adds the file below what is there."""
    file, page = quoted(prompt)
    return write("editPage", page=page, edits=[{"op": "append", "file": file}])


def slash_in_title(prompt: str) -> Turns[str]:
    """Reads the title as a path."""
    return ours.slash_in_title(prompt.replace("Import/Export", "Export"))


def follow_reference(prompt: str) -> Turns[str]:
    """Opens the first subpage."""
    page = yield from read("getPage", page=quoted(prompt)[0])
    return answer(number_after((yield from read("getPage", page=re.findall(r'ref="(\w+)"', page)[0])), "trays"))


def read_subpages(prompt: str) -> Turns[str]:
    """Stops at the first subpage."""
    return answer(number_after((yield from read("getPage", page=f"{quoted(prompt)[0]}/*")), "Visitors"))


def rename_tag(prompt: str) -> Turns[str]:
    """Replaces the whole list of tags."""
    database, old, new = quoted(prompt)
    return write("setProperties", database=database, where=f"Tags = '{old}'", values={"Tags": [new]})


def section_to_subpage(prompt: str) -> Turns[str]:
    """Splits off every section."""
    return write("splitPage", page=quoted(prompt)[1])
