"""What a person can do beside a change. Each act gives back a way to tell whether its work still stands."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchmarks.fault_testing.person import Json, NotThere, Person, Scene, Thing, parent_id_of, text_of, value_of

# No scenario uses this word, so wherever it stands, the person wrote it.
MARK = "Zinnia"
_PATHS = {"page": "pages", "database": "databases", "block": "blocks"}

Check = Callable[[Scene], bool]


@dataclass(frozen=True)
class Work:
    holder: Json
    """The page, row, database or block that was worked on, as it was before."""
    stands: Check


@dataclass(frozen=True)
class Act:
    name: str
    do: Callable[[Person], Work]


def _is_marked(scene: Scene) -> bool:
    return scene.mentions(MARK)


def _runs(text: str) -> list[Json]:
    return [{"text": {"content": text}}]


def _path(item: Json) -> str:
    return f"{_PATHS[item['object']]}/{item['id']}"


def edits(thing: Thing | str) -> Act:
    """Add a word to a block's text, or to the title of a page or database."""

    def do(person: Person) -> Work:
        item = person.find(thing)
        runs = _runs(f"{text_of(item)} {MARK}")
        if item["object"] == "block":
            person.send("PATCH", _path(item), {item["type"]: {"rich_text": runs}})
        elif item["object"] == "page":
            person.send("PATCH", _path(item), {"properties": {"title": {"title": runs}}})
        else:
            person.send("PATCH", _path(item), {"title": runs})
        return Work(item, _is_marked)

    return Act(f"edits {thing}", do)


def ticks(thing: Thing | str) -> Act:
    def do(person: Person) -> Work:
        item = person.find(thing)
        person.send("PATCH", _path(item), {"to_do": {"checked": True}})

        def is_ticked(scene: Scene) -> bool:
            return any(twin["type"] == "to_do" and twin["to_do"]["checked"] for twin in scene.called(text_of(item)))

        return Work(item, is_ticked)

    return Act(f"ticks {thing}", do)


def writes_in(thing: Thing | str) -> Act:
    """Add a paragraph at the end of a page or row, or under a block."""

    def do(person: Person) -> Work:
        item = person.find(thing)
        person.send("PATCH", f"blocks/{item['id']}/children", {"children": [{"paragraph": {"rich_text": _runs(MARK)}}]})
        return Work(item, _is_marked)

    return Act(f"writes in {thing}", do)


def adds_page_under(thing: Thing | str) -> Act:
    def do(person: Person) -> Work:
        item = person.find(thing)
        title = {"title": {"title": _runs(MARK)}}
        person.send("POST", "pages", {"parent": {"page_id": item["id"]}, "properties": title})
        return Work(item, _is_marked)

    return Act(f"adds a page under {thing}", do)


def moves(thing: Thing | str, to: Thing | str) -> Act:
    def do(person: Person) -> Work:
        item, parent = person.find(thing), person.find(to)
        if item["object"] == "block":
            person.drag(item["id"], parent["id"])
        elif item["object"] == "page":
            person.send("POST", f"{_path(item)}/move", {"parent": {"page_id": parent["id"]}})
        else:
            person.send("PATCH", _path(item), {"parent": {"type": "page_id", "page_id": parent["id"]}})

        def stands(scene: Scene) -> bool:
            return item["id"] in scene.items and parent_id_of(scene.items[item["id"]]) == parent["id"]

        return Work(parent if isinstance(to, Thing) and to.is_made else item, stands)

    return Act(f"moves {thing} to {to}", do)


def trashes(thing: Thing | str) -> Act:
    def do(person: Person) -> Work:
        item = person.find(thing)
        person.send("PATCH", _path(item), {"in_trash": True})
        return Work(item, lambda scene: item["id"] not in scene.items)

    return Act(f"trashes {thing}", do)


def deletes(thing: Thing | str) -> Act:
    """Remove a block. It must not come back to its page, under its own id or as a rebuilt twin."""

    def do(person: Person) -> Work:
        item = person.find(thing)
        page_id = person.scene.page_of(item)["id"]

        def twins(scene: Scene) -> int:
            return sum(scene.page_of(twin)["id"] == page_id for twin in scene.called(text_of(item)))

        before = twins(person.scene)
        person.send("DELETE", _path(item))
        return Work(item, lambda scene: twins(scene) < before)

    return Act(f"deletes {thing}", do)


def restores(title: str) -> Act:
    """Take a page out of the trash, and write in it."""

    def do(person: Person) -> Work:
        [page] = person.at_start.called(title)
        if page["id"] in person.scene.items:
            raise NotThere(f"{title} in the trash")
        person.send("PATCH", _path(page), {"in_trash": False})
        person.look()
        return writes_in(title).do(person)

    return Act(f"restores {title}", do)


def _written(row: Json, name: str, value: Any) -> Json:
    if name not in row["properties"]:
        raise NotThere(name)
    kind = row["properties"][name]["type"]
    if kind == "multi_select":
        return {kind: [{"name": option} for option in value]}
    if kind == "rich_text":
        return {kind: _runs(str(value))}
    if kind == "select":
        return {kind: {"name": value}}
    if kind == "number":
        return {kind: value}
    raise NotThere(f"{name} in a type that takes {value}")


def sets(thing: Thing | str, name: str, value: str | int) -> Act:
    def do(person: Person) -> Work:
        row = person.find(thing)
        person.send("PATCH", _path(row), {"properties": {name: _written(row, name, value)}})

        def stands(scene: Scene) -> bool:
            # A number that a retyped property holds as text is still the person's value.
            return row["id"] in scene.items and str(value_of(scene.items[row["id"]], name)) == str(value)

        return Work(row, stands)

    return Act(f"sets {name} of {thing} to {value}", do)


def tags(thing: Thing | str, tag: str, *, is_removing: bool = False) -> Act:
    def do(person: Person) -> Work:
        row = person.find(thing)
        others = [held for held in value_of(row, "Tags") if held != tag]
        wanted = others if is_removing else [*others, tag]
        person.send("PATCH", _path(row), {"properties": {"Tags": _written(row, "Tags", wanted)}})

        def stands(scene: Scene) -> bool:
            if row["id"] not in scene.items:
                return False
            is_tagged = tag in value_of(scene.items[row["id"]], "Tags")
            return not is_tagged if is_removing else is_tagged

        return Work(row, stands)

    return Act(f"untags {thing}" if is_removing else f"tags {thing}", do)


def links(thing: Thing | str, name: str, to: str) -> Act:
    """Add a link to a relation. It stands while the row links to a live row of that database, merged or not."""

    def do(person: Person) -> Work:
        row, other = person.find(thing), person.find(to)
        if "relation" not in row["properties"][name]:
            raise NotThere(f"{name} as a relation")
        wanted = [*value_of(row, name), {"id": other["id"]}]
        person.send("PATCH", _path(row), {"properties": {name: {"relation": wanted}}})

        def stands(scene: Scene) -> bool:
            held = scene.items[row["id"]]["properties"][name].get("relation", ())
            return any(link["id"] in scene.items for link in held)

        return Work(row, stands)

    return Act(f"links {name} of {thing} to {to}", do)


def adds_row(database: Thing | str, title: str = MARK, **values: Any) -> Act:
    """Add a row, unless one has that title already."""

    def do(person: Person) -> Work:
        item = person.find(database)
        source = person.scene.source_of(item)
        if person.scene.called(title) or values.keys() - source["properties"].keys():
            raise NotThere(f"room for {title}")
        properties = {name: _written(source, name, value) for name, value in values.items()}
        properties["title"] = {"title": _runs(title)}
        row_id = person.send("POST", "pages", {"parent": {"data_source_id": source["id"]}, "properties": properties})[
            "id"
        ]

        def stands(scene: Scene) -> bool:
            row = scene.items.get(row_id)
            return row is not None and all(str(value_of(row, name)) == str(value) for name, value in values.items())

        return Work(item, stands)

    return Act(f"adds the row {title} to {database}", do)


def adds_row_with_option(database: Thing | str, name: str, option: str, renamed: str) -> Act:
    """Add a row with an option that is being renamed. Under either name it is the person's choice."""

    def do(person: Person) -> Work:
        work = adds_row(database, **{name: option}).do(person)

        def stands(scene: Scene) -> bool:
            return any(value_of(row, name) in (option, renamed) for row in scene.called(MARK))

        return Work(work.holder, stands)

    return Act(f"adds a row with {option} to {database}", do)


def _changes_schema(name: str, database: Thing | str, change: Callable[[Json], Json], needs: str | None = None) -> Act:
    def do(person: Person) -> Work:
        item = person.find(database)
        source = person.scene.source_of(item)
        if needs and needs not in source["properties"]:
            raise NotThere(needs)
        person.send("PATCH", f"data_sources/{source['id']}", {"properties": change(source["properties"])})
        return Work(item, _is_marked)

    return Act(name, do)


def adds_property(database: Thing | str) -> Act:
    return _changes_schema(f"adds a property to {database}", database, lambda _: {MARK: {"checkbox": {}}})


def renames_property(database: Thing | str, name: str) -> Act:
    return _changes_schema(f"renames {name} of {database}", database, lambda _: {name: {"name": MARK}}, name)


def adds_option(database: Thing | str, name: str) -> Act:
    def change(properties: Json) -> Json:
        kind = properties[name]["type"]
        kept = [{"id": option["id"]} for option in properties[name][kind]["options"]]
        return {name: {kind: {"options": [*kept, {"name": MARK}]}}}

    return _changes_schema(f"adds an option to {name} of {database}", database, change, name)


def adds_view(database: Thing | str) -> Act:
    def do(person: Person) -> Work:
        item = person.find(database)
        place = {"database_id": item["id"], "data_source_id": person.scene.source_of(item)["id"]}
        person.send("POST", "views", {**place, "name": MARK, "type": "list"})
        return Work(item, _is_marked)

    return Act(f"adds a view to {database}", do)


def filters_view(database: Thing | str, name: str) -> Act:
    def do(person: Person) -> Work:
        item = person.find(database)
        views = (view for view in person.scene.items.values() if view["object"] == "view")
        own = (view for view in views if item["id"] in (parent_id_of(view), view["data_source_id"]))
        view = next((view for view in own if view["name"] == name), None)
        if view is None:
            raise NotThere(name)
        person.send("PATCH", f"views/{view['id']}", {"filter": {"property": "title", "title": {"contains": MARK}}})
        return Work(item, _is_marked)

    return Act(f"filters the view {name} of {database}", do)


def _newest_comment(person: Person, page: Json) -> Json:
    comments: list[Json] = person.send("GET", f"comments?block_id={page['id']}")["results"]
    if not comments:
        raise NotThere("a comment")
    return comments[-1]


def rewords_comment(thing: Thing | str) -> Act:
    """Add a word to a page's newest comment. Only its author can, so this is another program with the same token."""

    def do(person: Person) -> Work:
        page = person.find(thing)
        comment = _newest_comment(person, page)
        runs = _runs(f"{''.join(run['plain_text'] for run in comment['rich_text'])} {MARK}")
        person.emulator.request("PATCH", f"comments/{comment['id']}", {"rich_text": runs})
        return Work(page, _is_marked)

    return Act(f"rewords a comment on {thing}", do)


def replies_on(thing: Thing | str) -> Act:
    """Reply in the newest thread of a page."""

    def do(person: Person) -> Work:
        page = person.find(thing)
        thread = _newest_comment(person, page)["discussion_id"]
        person.send("POST", "comments", {"discussion_id": thread, "rich_text": _runs(MARK)})
        return Work(page, _is_marked)

    return Act(f"replies on {thing}", do)
