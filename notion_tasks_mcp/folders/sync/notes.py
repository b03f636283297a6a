"""What the state will say of each page, tied to the steps that make it true."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from notion_tasks_mcp.changes.steps.files import Amendment
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.folders.outline import Entry
from notion_tasks_mcp.folders.sync.merge import SIDES
from notion_tasks_mcp.folders.sync.nodes import Side, base_of, other
from notion_tasks_mcp.folders.sync.records import body_fields, place_fields
from notion_tasks_mcp.folders.sync.structure import Structure
from notion_tasks_mcp.folders.sync.verdicts import Fate, Verdict


@dataclass
class Work:
    """The numbers of the steps that bring one side of one page into step. None stands for work that is not planned."""

    body: list[int] | None = None
    title: list[int] | None = None
    move: list[int] | None = None
    whole: list[int] | None = None
    """Making or removing it."""


@dataclass
class Planned:
    work: dict[Side, Work] = field(default_factory=lambda: {side: Work() for side in SIDES})
    entry: Entry | None = None
    """Where its file is once the steps in `placing` are done."""
    placing: list[int] = field(default_factory=list)


def amendments(verdict: Verdict, planned: Planned, structure: Structure) -> list[Amendment]:
    """Each is true on its own, so that the state is right whichever steps are left out."""
    pair, key = verdict.pair, verdict.pair.key
    made = planned.work["page"].whole if planned.work["file"].whole is None else planned.work["file"].whole
    match verdict.fate:
        case Fate.NEW_PAGE | Fate.NEW_FILE:
            return [] if made is None else _of_new(verdict, planned, made)
        case Fate.TRASH_PAGE if made is None:
            return []
        case Fate.TRASH_PAGE | Fate.REMOVE_FILE | Fate.FORGET:
            return [Amendment(key, {"gone": True, "title": "", "blocks": []}, made or [])]
        case Fate.HOLD if pair.record is None and pair.document and pair.page and pair.page.parent:
            return [Amendment(key, _as_unmerged(verdict), starts_record=True), *_of_place(verdict, planned)]
        case Fate.HOLD:
            # A folder that has lost its file must still be known to have had one.
            has_same_form = pair.record and pair.document and (pair.document.entry.file or not pair.record.file)
            return _of_place(verdict, planned) if has_same_form else []
        case Fate.MERGE:
            return _of_merged(verdict, planned, structure)


def _of_new(verdict: Verdict, planned: Planned, made: list[int]) -> list[Amendment]:
    pair = verdict.pair
    entry = pair.document.entry if pair.document else planned.entry
    assert entry and verdict.parent and verdict.merged is not None
    fields = {"id": pair.page_id, "title": verdict.title, "parent": verdict.parent.key, "blocks": []}
    filled = planned.work["page"].body or made
    return [
        Amendment(pair.key, fields | place_fields(entry), made, starts_record=True),
        Amendment(pair.key, body_fields([each.base() for each in verdict.merged]), [*made, *filled]),
        *(_of_place(verdict, planned) if pair.document else ()),
    ]


def _as_unmerged(verdict: Verdict) -> Json:
    """Unless the pair is remembered, a new title on either side would part it, and each would be copied."""
    document = verdict.pair.document
    assert document
    fields = {"id": verdict.pair.page_id, "title": document.title, "parent": None, "unmerged": True}
    return fields | place_fields(document.entry) | body_fields(base_of(verdict.body.nodes, "file"))


def _of_place(verdict: Verdict, planned: Planned) -> list[Amendment]:
    assert verdict.pair.document
    places = [(verdict.pair.document.entry, []), *([(planned.entry, planned.placing)] if planned.entry else [])]
    return [Amendment(verdict.pair.key, place_fields(entry), needs) for entry, needs in places]


def _of_merged(verdict: Verdict, planned: Planned, structure: Structure) -> list[Amendment]:
    pair, work = verdict.pair, planned.work
    found: list[Amendment] = []

    def note(fields: Json, *needs: Sequence[int] | None) -> None:
        if all(steps is not None for steps in needs):
            found.append(Amendment(pair.key, fields, [number for steps in needs for number in steps or ()]))

    if pair.record is None:
        found.append(Amendment(pair.key, _as_first_met(verdict, structure), starts_record=True))
    elif verdict.base is not pair.record.blocks:
        note(body_fields(verdict.base))
    found += _of_place(verdict, planned)
    note({"title": verdict.title}, *(work[side].title if verdict.changes_title(side) else [] for side in SIDES))
    moved = (work[side].move if verdict.parent is not structure.present_parent(pair, side) else [] for side in SIDES)
    note({"parent": verdict.parent and verdict.parent.key}, *moved)
    if verdict.merged is not None:
        written = {side: work[side].body if verdict.changes_body(side) else work[side].body or [] for side in SIDES}
        for side in SIDES:
            # This side then has all of the other's changes, so the other, as it stands, is the new base.
            if written[other(side)] != []:
                note(body_fields(base_of(verdict.nodes(other(side)), other(side))), written[side])
        note(body_fields([each.base() for each in verdict.merged]), *written.values())
    return found


def _as_first_met(verdict: Verdict, structure: Structure) -> Json:
    """Where the sides differ, the one that is to give way counts as the base."""
    pair = verdict.pair
    assert pair.document and pair.page
    titles: dict[Side, str] = {"file": pair.document.title, "page": pair.page.title}
    title = next((titles[side] for side in SIDES if verdict.changes_title(side)), verdict.title)
    parents = [parent for side in SIDES if (parent := structure.present_parent(pair, side)) is not verdict.parent]
    parent = next(iter(parents), verdict.parent)
    fields = {"id": pair.page_id, "title": title, "parent": parent and parent.key}
    lines = verdict.body.subpage_lines
    return fields | body_fields(verdict.base) | ({"subpage_lines": lines} if lines else {})
