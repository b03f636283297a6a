"""What people do between two calls. Notion refuses some of it, such as an edit of a page in the trash."""

from collections.abc import Callable

from benchmarks.mirror_testing.office import STAGES, Office, mention_of
from notion_tasks_mcp.document.richtext import Json

Act = Callable[[Office], object]
# So few rows are worked on that one of them is often met twice.
BUSY_ROWS = 4
OVER_A_DAY = 86_401


def _send(office: Office, method: str, path: str, body: Json | None = None) -> None:
    """Always as one person, since a second editor would give an edit in the same minute away."""
    office.emulator.request(method, path, body, user=office.people[0])


def _text(content: str) -> list[Json]:
    return [{"text": {"content": content}}]


def _some_page(office: Office) -> str:
    return office.random.choice(list(office.titles))


def _some_row(office: Office) -> str:
    return office.random.choice(office.rows[-BUSY_ROWS:])


def _trash_or_restore(office: Office, path: str) -> None:
    _send(office, "PATCH", path, {"in_trash": not office.emulator.request("GET", path)["in_trash"]})


def _unshare_or_share(office: Office, item_id: str) -> None:
    """Sharing leaves no trace that a proof could see, so it is only promised to show after a day."""
    if item_id in office.emulator.store.unshared:
        office.emulator.share(item_id)
        office.clock.advance(OVER_A_DAY)
    else:
        office.emulator.unshare(item_id)


def edit_a_paragraph(office: Office) -> None:
    paragraph = office.random.choice(office.paragraphs)
    _send(office, "PATCH", f"blocks/{paragraph}", {"paragraph": {"rich_text": _text(office.new_text())}})


def write_in_a_toggle(office: Office) -> None:
    children = [{"paragraph": {"rich_text": _text(office.new_text())}}]
    _send(office, "PATCH", f"blocks/{office.random.choice(office.toggles)}/children", {"children": children})


def delete_or_restore_a_paragraph(office: Office) -> None:
    _trash_or_restore(office, f"blocks/{office.random.choice(office.paragraphs)}")


def add_a_page(office: Office) -> None:
    office.add_page(_some_page(office))


def rename_a_page(office: Office) -> None:
    page, title = _some_page(office), office.new_text()
    _send(office, "PATCH", f"pages/{page}", {"properties": {"title": _text(title)}})
    office.titles[page] = title


def move_a_page(office: Office) -> None:
    parent = office.random.choice([office.home, office.elsewhere, *office.titles])
    _send(office, "POST", f"pages/{_some_page(office)}/move", {"parent": {"page_id": parent}})


def trash_or_restore_a_page(office: Office) -> None:
    _trash_or_restore(office, f"pages/{_some_page(office)}")


def unshare_or_share_a_page(office: Office) -> None:
    _unshare_or_share(office, _some_page(office))


def edit_a_row(office: Office) -> None:
    points = {"Points": {"number": office.random.randrange(100)}}
    _send(office, "PATCH", f"pages/{_some_row(office)}", {"properties": points})


def add_a_row(office: Office) -> None:
    office.rows += office.emulator.add_rows(office.tasks, [office.new_row()], start=office.clock.time())


def move_a_row(office: Office) -> None:
    parent = {"data_source_id": office.random.choice([office.tasks, office.old_tasks])}
    _send(office, "POST", f"pages/{_some_row(office)}/move", {"parent": parent})


def trash_or_restore_a_row(office: Office) -> None:
    _trash_or_restore(office, f"pages/{_some_row(office)}")


def unshare_or_share_a_row(office: Office) -> None:
    _unshare_or_share(office, _some_row(office))


def archive_or_unarchive_a_row(office: Office) -> None:
    path = f"pages/{_some_row(office)}"
    _send(office, "PATCH", path, {"is_archived": not office.emulator.request("GET", path)["is_archived"]})


def mention_a_project_or_rename_it(office: Office) -> None:
    project = office.projects[0]
    if office.random.random() < 0.3:
        note = {"Note": {"rich_text": mention_of(project)}}
        _send(office, "PATCH", f"pages/{_some_row(office)}", {"properties": note})
    else:
        _send(office, "PATCH", f"pages/{project}", {"properties": {"title": _text(office.new_text())}})


def trash_or_restore_a_project(office: Office) -> None:
    _trash_or_restore(office, f"pages/{office.random.choice(office.projects)}")


def drop_an_option(office: Office) -> None:
    options = [{"name": name} for name in office.random.sample(STAGES, 2)]
    _send(office, "PATCH", f"data_sources/{office.tasks}", {"properties": {"Stage": {"select": {"options": options}}}})


def take_another_name(office: Office) -> None:
    office.emulator.store.users[office.people[1]]["name"] = office.new_text()


def filter_the_view_or_not(office: Office) -> None:
    [view] = office.emulator.request("GET", "views", query={"data_source_id": office.tasks})["results"]
    wanted = office.random.choice([None, {"property": "Points", "number": {"less_than": 90}}])
    _send(office, "PATCH", f"views/{view['id']}", {"filter": wanted})


ON_PAGES: list[Act] = [
    edit_a_paragraph,
    write_in_a_toggle,
    delete_or_restore_a_paragraph,
    add_a_page,
    rename_a_page,
    move_a_page,
    trash_or_restore_a_page,
    unshare_or_share_a_page,
]
ON_ROWS: list[Act] = [
    edit_a_row,
    add_a_row,
    move_a_row,
    trash_or_restore_a_row,
    unshare_or_share_a_row,
    archive_or_unarchive_a_row,
    mention_a_project_or_rename_it,
    trash_or_restore_a_project,
    drop_an_option,
    take_another_name,
    filter_the_view_or_not,
]
