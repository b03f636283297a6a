"""The official server's references for pages: the fewest turns first, and then the fewest tokens.

Creating a page takes no markdown there, so an empty page is created while the source is read, and filled next turn.
"""

import re

from benchmarks.suite.playing import Turns
from benchmarks.suite.solutions.official_tools import (
    alone,
    api,
    edit_markdown,
    find,
    finish,
    new_page,
    plain,
    read_markdown,
    search,
    substitute,
    table_block,
    text,
    titled,
    together,
    write_markdown,
)
from benchmarks.suite.solutions.reading import answer, attachment, ids_in, line_with, number_after, quoted


def _section(markdown: str, heading: str) -> str:
    return markdown.partition(f"## {heading}\n")[2].partition("\n## ")[0]


def _subpages(markdown: str) -> dict[str, str]:
    return {title: ids_in(url)[0] for url, title in re.findall(r'<page url="(.+?)">(.+?)</page>', markdown)}


def _open(title: str) -> Turns[tuple[str, str]]:
    [page] = yield from find(title)
    return page, (yield from alone(read_markdown(page)))["markdown"]


def summarise_page(prompt: str) -> Turns[str]:
    return line_with((yield from alone(read_markdown(ids_in(prompt)[0])))["markdown"], "budget")


def copy_and_append(prompt: str) -> Turns[str]:
    (page, parent), (title, heading, paragraph) = ids_in(prompt), quoted(prompt)
    source, copy = yield from together([read_markdown(page), new_page(parent, title)])
    return (yield from finish(write_markdown(copy["id"], f"{source['markdown']}\n## {heading}\n{paragraph}")))


def replace_section(prompt: str) -> Turns[str]:
    """The edit must quote where the section ends, which only a read tells."""
    [page], (heading, paragraph) = ids_in(prompt), quoted(prompt)
    old = _section((yield from alone(read_markdown(page)))["markdown"], heading)
    selection = f"{old[:20]}...{old[-20:]}"
    return (yield from finish(edit_markdown(page, "replace_content_range", content=paragraph, content_range=selection)))


def merge_pages(prompt: str) -> Turns[str]:
    (*pages, parent), (*titles, title) = ids_in(prompt), quoted(prompt)
    *sources, merged = yield from together([*map(read_markdown, pages), new_page(parent, title)])
    sections = (f"## {name}\n{source['markdown']}" for name, source in zip(titles, sources, strict=True))
    return (yield from finish(write_markdown(merged["id"], "\n".join(sections))))


def copy_and_modify(prompt: str) -> Turns[str]:
    (page, parent), (title, old, new, heading) = ids_in(prompt), quoted(prompt)
    source, copy = yield from together([read_markdown(page), new_page(parent, title)])
    kept = source["markdown"].replace(f"## {heading}\n{_section(source['markdown'], heading)}\n", "")
    return (yield from finish(write_markdown(copy["id"], kept.replace(old, new))))


def write_table(prompt: str) -> Turns[str]:
    """As blocks, which saves the turn that markdown would need."""
    rows = [line.split(",") for line in attachment(prompt).splitlines()]
    return finish(new_page(ids_in(prompt)[0], quoted(prompt)[0], [table_block(rows)]))


def create_note(prompt: str) -> Turns[str]:
    title, *items = quoted(prompt)
    return finish(new_page(ids_in(prompt)[0], title, [{"bulleted_list_item": {"rich_text": text(i)}} for i in items]))


def fill_template(prompt: str) -> Turns[str]:
    template_title, title, parent_title, client = quoted(prompt)
    template, parent = yield from find(template_title, parent_title)
    source, copy = yield from together([read_markdown(template), new_page(parent, title)])
    [(subtitle, subpage)] = _subpages(source["markdown"]).items()

    def filled(markdown: str) -> str:
        return re.sub(r"\\?\{\\?\{client\\?\}\\?\}", client, markdown.partition("\n<page ")[0])

    # Inserted and not replaced, so that it does not matter which of the two writes lands first.
    body = edit_markdown(copy["id"], "insert_content", content=filled(source["markdown"]), position={"type": "start"})
    _, subsource, subcopy = yield from together([body, read_markdown(subpage), new_page(copy["id"], subtitle)])
    return (yield from finish(write_markdown(subcopy["id"], filled(subsource["markdown"]))))


def split_page(prompt: str) -> Turns[str]:
    page, markdown = yield from _open(quoted(prompt)[0])
    headings = re.findall(r"^## (.+)", markdown, re.MULTILINE)
    subpages = yield from together(new_page(page, heading) for heading in headings)
    fills = [write_markdown(new["id"], _section(markdown, name)) for new, name in zip(subpages, headings, strict=True)]
    selection = f"## {headings[0]}...{markdown[-20:]}"
    return (
        yield from finish(*fills, edit_markdown(page, "replace_content_range", content="", content_range=selection))
    )


def deep_page(prompt: str) -> Turns[str]:
    heading, title = quoted(prompt)
    _, markdown = yield from _open(title)
    return answer(number_after(_section(markdown, heading), "valve"))


def duplicate_titles(prompt: str) -> Turns[str]:
    title, team = quoted(prompt)
    namesakes, teams = yield from together([search(title), search(team)])
    parent = titled(teams, team)[0]["id"]
    [page] = [hit["id"] for hit in titled(namesakes, title) if hit["parent"]["page_id"] == parent]
    return answer(number_after((yield from alone(read_markdown(page)))["markdown"], "capped at"))


def read_comments(prompt: str) -> Turns[str]:
    """Asks only about the block that speaks of translations, where a careless agent would ask about every one."""
    [page] = yield from find(quoted(prompt)[0])
    blocks = (yield from alone(api("get-block-children", block_id=page)))["results"]
    [block] = [block["id"] for block in blocks if "translat" in plain(block[block["type"]]["rich_text"]).lower()]
    thread = (yield from alone(api("retrieve-a-comment", block_id=block)))["results"]
    return answer(thread[-1]["display_name"]["resolved_name"])


def search_content(prompt: str) -> Turns[str]:
    under, word = quoted(prompt)
    pages = _subpages((yield from _open(under))[1])
    bodies = yield from together(map(read_markdown, pages.values()))
    return answer(*(title for title, body in zip(pages, bodies, strict=True) if word in body["markdown"]))


def fix_typo(prompt: str) -> Turns[str]:
    return finish(substitute(ids_in(prompt)[0], *quoted(prompt)))


def rename_across_pages(prompt: str) -> Turns[str]:
    """Edits without reading: a page with no match only answers with an error."""
    old, new, under = quoted(prompt)
    pages = _subpages((yield from _open(under))[1]).values()
    return (yield from finish(*(substitute(page, old, new, replace_all_matches=True) for page in pages)))


def edit_commented_text(prompt: str) -> Turns[str]:
    title, old, new = quoted(prompt)
    [page] = yield from find(title)
    return (yield from finish(substitute(page, old, new)))


def refile_pages(prompt: str) -> Turns[str]:
    source_title, year, target_title = quoted(prompt)
    sources, dated, targets = yield from together(map(search, (source_title, year, target_title)))
    source, target = titled(sources, source_title)[0]["id"], titled(targets, target_title)[0]["id"]
    pages = [hit["id"] for hit in dated["results"] if hit["parent"].get("page_id") == source]
    parent = {"type": "page_id", "page_id": target}
    return (yield from finish(*(api("move-page", page_id=page, parent=parent) for page in pages)))


def add_comment(prompt: str) -> Turns[str]:
    return finish(api("create-a-comment", parent={"page_id": ids_in(prompt)[0]}, rich_text=text(quoted(prompt)[0])))


def tick_section(prompt: str) -> Turns[str]:
    title, heading = quoted(prompt)
    page, markdown = yield from _open(title)
    old = _section(markdown, heading)
    return (yield from finish(substitute(page, old, old.replace("[ ]", "[x]"))))


def bullets_to_checklist(prompt: str) -> Turns[str]:
    title, heading = quoted(prompt)
    page, markdown = yield from _open(title)
    # The first words of each bullet are enough to find it.
    starts = [line[:16] for line in _section(markdown, heading).splitlines()]
    updates = [{"old_str": start, "new_str": start.replace("- ", "- [ ] ", 1)} for start in starts]
    return (yield from finish(edit_markdown(page, "update_content", content_updates=updates)))


def reorder_sections(prompt: str) -> Turns[str]:
    title, heading, following = quoted(prompt)
    page, markdown = yield from _open(title)
    section = f"## {heading}\n{_section(markdown, heading)}\n"
    updates = [
        {"old_str": section, "new_str": ""},
        {"old_str": f"## {following}", "new_str": f"{section}## {following}"},
    ]
    return (yield from finish(edit_markdown(page, "update_content", content_updates=updates)))


def find_decision(prompt: str) -> Turns[str]:
    """Lists every page by search, which takes two turns fewer than walking down the wiki."""
    pages = (yield from alone(api("post-search", page_size=100)))["results"]
    bodies = yield from together(read_markdown(page["id"]) for page in pages)
    return answer(number_after(line_with("\n".join(body["markdown"] for body in bodies), "bags of"), "order"))


def find_backlinks(prompt: str) -> Turns[str]:
    """One search lists every page with its title, so it also tells the id to look for."""
    found = yield from alone(api("post-search", page_size=100))
    [target] = titled(found, quoted(prompt)[0])
    others = [page for page in found["results"] if page is not target]
    bodies = yield from together(read_markdown(page["id"]) for page in others)
    link = re.compile(rf'(\]\(|<mention-page url=")\S*{target["id"].replace("-", "")}')
    linking = [page for page, body in zip(others, bodies, strict=True) if link.search(body["markdown"])]
    return answer(*(plain(page["properties"]["title"]["title"]) for page in linking))
