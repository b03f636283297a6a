"""For each write scenario, the acts that collide with it, and what the product owes to each."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from benchmarks.fault_testing import acts, scenarios
from benchmarks.fault_testing.acts import MARK, Act, Check
from benchmarks.fault_testing.person import Scene, made, parent_id_of, untouched, value_of
from benchmarks.fault_testing.scenarios import Scenario
from notion_tasks_mcp.emulator import Emulator


class Rule(Enum):
    """What a call or its `resume` may do to the work. An `undo` must keep it, whatever the rule."""

    KEPT = auto()
    """The call never asked to remove it, so it stays."""
    SKIPPED = auto()
    """It stays, and if the plan was already made, the reply names what was skipped for it."""
    LEFT_ALONE = auto()
    """The call removes what it finds there. Work that comes after the plan is made stays, and is named."""
    REPLACED = auto()
    """The call may write over it at any time, if the reply names the holder and `undo` brings it back."""


@dataclass(frozen=True)
class Collision:
    act: Act
    rule: Rule = Rule.KEPT
    outcome: Check | None = None
    """What the caller's intent comes to beside this work, once the call or its `resume` has finished."""
    named: str | None = None
    """The name that a reply may use for the holder, beside the holder's own."""


def build(emulator: Emulator) -> None:
    """The workspace of the fault sweep, and what the further scenarios need."""
    home = scenarios.build(emulator)
    scenarios.add_orders(emulator, home)
    emulator.add_page(home, "Shed", ["Spade"])
    emulator.add_page(home, "Loose leaf", ["Scribbles"])
    diary = emulator.add_page(home, "Diary", ["Rain at dawn"])
    spring = emulator.add_page(diary, "Spring", ["Rain at noon", "Sunny"])
    emulator.add_page(spring, "April", ["Rain at dusk"])
    properties = {
        "Name": "title",
        "State": {"select": ["Open", "Done", "Parked"]},
        "Tags": {"multi_select": ["dry", "wet"]},
        "Hours": "number",
        "Spare": "number",
    }
    chores = emulator.add_database(home, "Chores", properties)
    rows = [{"Name": name, "State": "Done", "Tags": ["dry"], "Hours": 2} for name in ("Hoe", "Mow", "Rake")]
    emulator.add_rows(chores.data_source_id, rows)


def _has(title: str, **values: Any) -> Check:
    """Exactly one row has the title, and it has these values. A list is compared in any order."""

    def check(scene: Scene) -> bool:
        rows = scene.called(title)
        return len(rows) == 1 and all(_ordered(value_of(rows[0], name)) == _ordered(values[name]) for name in values)

    return check


def _ordered(value: Any) -> Any:
    return sorted(value) if isinstance(value, list) else value


def _says(words: str) -> Check:
    return lambda scene: scene.mentions(words)


def _is_blank(title: str) -> Check:
    def check(scene: Scene) -> bool:
        parents = set(map(parent_id_of, scene.items.values()))
        return parents.isdisjoint(page["id"] for page in scene.called(title))

    return check


def _kept(*every: Act) -> list[Collision]:
    return [Collision(act) for act in every]


def _under(rule: Rule, *every: Act, named: str | None = None) -> list[Collision]:
    return [Collision(act, rule, named=named) for act in every]


FURTHER_SCENARIOS = (
    Scenario("add a tag", "setProperties", {"database": "Chores", "where": "1=1", "values": {"Tags+": "late"}}),
    Scenario(
        "find on several pages",
        "editPage",
        {
            "page": "Diary",
            "subpages": True,
            "edits": [{"op": "replace", "find": "Rain", "markdown": "Snow", "all": True}],
        },
    ),
    Scenario(
        "where on another column",
        "setProperties",
        {"database": "Chores", "where": "State = 'Done'", "values": {"Hours": 0}},
    ),
    Scenario("set named rows", "setProperties", {"pages": ["Hoe", "Rake"], "values": {"Hours": 9}}),
    Scenario("trash a tree", "trashPages", {"pages": ["Archive", "Diary"]}),
    Scenario("add an option", "updateDatabase", {"database": "Chores", "properties": {"State": ["Stuck"]}}),
    Scenario(
        "remove an unused option",
        "updateDatabase",
        {"database": "Chores", "properties": {"State": {"removeOptions": ["Parked"]}}},
    ),
    Scenario("remove an empty property", "updateDatabase", {"database": "Chores", "properties": {"Spare": None}}),
    Scenario("retype an empty property", "updateDatabase", {"database": "Chores", "properties": {"Spare": "date"}}),
    Scenario(
        "retype a property", "updateDatabase", {"database": "Chores", "properties": {"Hours": "text"}, "dropData": True}
    ),
    Scenario(
        "rename a tag",
        "updateDatabase",
        {"database": "Chores", "properties": {"Tags": {"renameOptions": {"dry": "arid"}}}},
    ),
    Scenario("copy a tree", "copyAndModify", {"page": "Diary", "parent": "Archive", "title": "Journal"}),
)
SCENARIOS = (*scenarios.SCENARIOS, *FURTHER_SCENARIOS)

COLLISIONS: dict[str, list[Collision]] = {
    "createPage": _kept(
        acts.writes_in(made("New")),
        acts.edits(made("four")),
        acts.edits(made("New")),
        acts.moves("Loose leaf", made("New")),
        acts.deletes(made("three")),
    ),
    "rewrite": [
        *_under(
            Rule.LEFT_ALONE,
            acts.edits(untouched("Opening words")),
            acts.edits(untouched("Slugs")),
            acts.edits(untouched("Deep")),
            acts.ticks(untouched("Dig")),
            acts.writes_in(untouched("Slugs")),
        ),
        *_under(Rule.REPLACED, acts.edits("Doc"), acts.writes_in("Doc"), acts.deletes("Plan")),
        *_kept(acts.moves("Slugs", "Shed"), acts.deletes("Slugs"), acts.writes_in(made("four"))),
    ],
    "importPages": _kept(
        acts.edits(made("Then rake")),
        acts.edits(made("Begin with the edges.")),
        acts.writes_in(made("Raking")),
        acts.deletes(made("Trim")),
        acts.moves("Loose leaf", made("Mowing")),
        acts.trashes("Archive"),
    ),
    "import rows": _kept(acts.sets(made("Chard"), "Days", 77), acts.writes_in(made("Leek")), acts.adds_row("Seeds")),
    "import an export": _kept(
        acts.sets(made("North"), "Size", 77), acts.edits(made("Shady")), acts.adds_row(made("Plots"))
    ),
    "sync": _kept(
        acts.edits(made("Then rake")),
        acts.writes_in(made("Raking")),
        acts.writes_in("Archive"),
        acts.deletes(made("Trim")),
        acts.moves("Loose leaf", made("Mowing")),
        acts.trashes("Archive"),
    ),
    "sync both ways": [
        *_under(Rule.SKIPPED, acts.writes_in(untouched("Weeds")), acts.adds_page_under(untouched("Weeds"))),
        *_under(Rule.SKIPPED, acts.edits(untouched("Glazed")), acts.edits(untouched("Cracked"))),
        *_kept(acts.edits("Red clay"), acts.edits("Shallow"), acts.edits("Pots"), acts.edits("Weeds")),
        *_kept(acts.deletes("Glazed"), acts.writes_in(made("Heap")), acts.trashes("Pots")),
        *_kept(acts.moves("Twigs", "Shed"), acts.moves("Weeds", "Shed")),
    ],
    "append a twin": _kept(
        acts.writes_in("Doc"), acts.deletes("Frost"), acts.edits(made("Slugs")), acts.trashes("Doc")
    ),
    "move": [
        *_under(Rule.SKIPPED, acts.edits("Deep"), acts.ticks("Dig"), acts.writes_in("How")),
        *_kept(acts.moves("Dig", "Shed"), acts.deletes("Dig"), acts.edits(made("Deep")), acts.trashes("Archive")),
    ],
    "linked views": _kept(acts.writes_in("Doc"), acts.edits(made("Between")), acts.trashes("Doc")),
    "reshape": [
        *_under(Rule.SKIPPED, acts.edits("Deep"), acts.writes_in("Slugs")),
        *_under(Rule.LEFT_ALONE, acts.ticks("Dig")),  # the call turns it into a block that has no tick
        *_kept(acts.edits(made("Frost")), acts.edits("Opening words"), acts.trashes("Doc")),
    ],
    "lay out": [
        *_under(Rule.SKIPPED, acts.edits("Frost"), acts.writes_in("Slugs")),
        *_kept(acts.edits(made("Hail")), acts.writes_in("Doc"), acts.trashes("Doc")),
    ],
    "copyAndModify": _kept(
        acts.edits(made("Sown")), acts.writes_in(made("Appendix")), acts.trashes("Notes"), acts.edits("Tables")
    ),
    "copy a database": _kept(
        acts.sets(made("Mint"), "Days", 77),
        acts.writes_in(made("Dill")),
        acts.adds_row(made("Spare seeds")),
        acts.adds_option(made("Spare seeds"), "Kind"),
        acts.filters_view(made("Spare seeds"), "Default view"),
        acts.trashes("Archive"),
    ),
    "mergePages": [
        *_under(Rule.SKIPPED, acts.edits("Deep"), acts.writes_in("Notes"), acts.adds_page_under("Notes")),
        *_kept(acts.edits("Tables"), acts.edits(made("Sown")), acts.moves("Appendix", "Shed"), acts.trashes("Doc")),
        *_kept(acts.trashes("Archive")),
    ],
    "merge rows": [
        *_kept(acts.sets("Ivy", "Acres", 77), acts.links("Twine", "Grower", "Ivy Lee")),
        *_kept(acts.links("Twine", "Grower", "Ivy"), acts.trashes("Bulbs")),
        *_under(Rule.LEFT_ALONE, acts.sets("Ivy Lee", "Acres", 77)),
    ],
    "splitPage": [
        *_under(Rule.SKIPPED, acts.edits("Weeded"), acts.writes_in("Sown")),
        *_kept(acts.moves("Sown", "Shed"), acts.writes_in("Notes"), acts.edits(made("Sown")), acts.deletes("Weeded")),
    ],
    "movePages": [
        *_under(Rule.REPLACED, acts.moves("Doc", "Shed"), acts.moves("Seeds", "Shed")),
        # A row that leaves its database loses its values.
        *_under(Rule.REPLACED, acts.sets("Dill", "Days", 77)),
        *_kept(acts.trashes("Doc"), acts.trashes("Archive"), acts.writes_in("Doc")),
    ],
    "move to a place": _kept(
        acts.edits("Slugs"), acts.deletes("Slugs"), acts.moves("Slugs", "Shed"), acts.writes_in("Doc")
    ),
    "move a subpage": _kept(acts.edits("Weeded"), acts.deletes("Weeded"), acts.trashes("Notes")),
    "move by a condition": [
        *_under(Rule.SKIPPED, acts.sets("Beet", "Days", 1)),
        *_kept(acts.trashes("Sage"), acts.writes_in("Beet")),
    ],
    "setProperties": [
        Collision(acts.sets(untouched("Beet"), "Days", 0), Rule.SKIPPED, _has("Beet", Kind="Herb")),
        *_under(Rule.REPLACED, acts.sets("Beet", "Days", 77), acts.sets("Mint", "Kind", MARK)),
        *_kept(acts.trashes("Sage"), acts.renames_property("Seeds", "Kind")),
    ],
    "changeRows": [
        Collision(acts.sets(untouched("Beet"), "Days", 0), Rule.SKIPPED, _has("Beet", Kind="Herb")),
        Collision(acts.sets(untouched("Beet"), "Days", 77), Rule.REPLACED, _has("Beet", Days=78)),
        *_under(Rule.REPLACED, acts.sets("Sage", "Days", 77), acts.sets("Mint", "Kind", MARK)),
        *_kept(acts.trashes("Sage"), acts.renames_property("Seeds", "Kind")),
    ],
    "insert by SQL": _kept(acts.sets(made("Kale"), "Days", 77), acts.writes_in(made("Kale")), acts.trashes("Seeds")),
    "delete by SQL": [
        *_under(Rule.SKIPPED, acts.sets("Mint", "Days", 77)),
        *_under(Rule.LEFT_ALONE, acts.writes_in("Mint")),
        *_kept(acts.moves("Mint", "Shed")),
    ],
    "trashPages": [
        *_under(Rule.SKIPPED, acts.sets("Mint", "Days", 77)),
        *_under(Rule.LEFT_ALONE, acts.writes_in("Mint"), acts.sets("Mint", "Kind", MARK)),
        *_under(Rule.REPLACED, acts.restores("Dill")),
        *_kept(acts.moves("Mint", "Shed"), acts.trashes("Mint")),
    ],
    "restorePages": _kept(acts.writes_in(made("Old")), acts.moves(made("Old"), "Shed"), acts.trashes("Home")),
    "importTable": _kept(
        acts.sets(made("North"), "Size", 77),
        acts.writes_in(made("South")),
        acts.adds_row(made("Beds")),
        acts.adds_property(made("Beds")),
        acts.adds_view(made("Beds")),
        acts.trashes(made("Beds")),
    ),
    "addRows": _kept(
        acts.sets(made("Kale"), "Days", 77),
        acts.writes_in(made("Kale")),
        acts.adds_row("Seeds", "Kale", Days=1),
        acts.renames_property("Seeds", "Days"),
        acts.trashes("Seeds"),
    ),
    "upsert": [
        Collision(acts.adds_row("Seeds", "Kale", Kind="Root"), outcome=_has("Kale", Kind="Root")),
        Collision(acts.sets("Dill", "Kind", "Root"), outcome=_has("Dill", Days=3)),
        Collision(acts.trashes(untouched("Dill")), outcome=_has("Dill", Days=3)),
        Collision(acts.edits(untouched("Dill")), outcome=_has(f"Dill {MARK}", Days=0)),
        *_under(Rule.REPLACED, acts.sets("Dill", "Days", 77)),
        *_kept(acts.writes_in(made("Kale"))),
    ],
    "createDatabase": _kept(
        acts.adds_row(made("Beds")),
        acts.adds_property(made("Beds")),
        acts.adds_option(made("Beds"), "Sun"),
        acts.filters_view(made("Beds"), "By sun"),
        acts.adds_view(made("Beds")),
        acts.edits(made("Beds")),
    ),
    "updateDatabase": [
        *_under(Rule.REPLACED, acts.sets("Mint", "Days", 77), acts.adds_row("Seeds", Days=77), named="Days"),
        Collision(acts.adds_option("Seeds", "Kind"), outcome=_says("Leaf")),
        *_kept(acts.filters_view("Seeds", "Herbs"), acts.renames_property("Seeds", "Sown")),
        *_kept(acts.sets("Sage", "Kind", "Leaf")),
    ],
    "replace options": _kept(
        acts.sets("Mint", "Kind", MARK),
        acts.adds_row_with_option("Seeds", "Kind", "Root", "Tuber"),
        acts.adds_row_with_option("Seeds", "Kind", "Herb", "HERB"),
        acts.adds_option("Seeds", "Kind"),
        acts.filters_view("Seeds", "Herbs"),
        acts.renames_property("Seeds", "Kind"),
        acts.trashes("Sage"),
    ),
    "text to links": _kept(
        acts.sets("Twine", "Payer", MARK),
        acts.sets("Bulbs", "Payer", MARK),
        acts.links("Twine", "Payer", "Ivy Lee"),
        acts.renames_property("Orders", "Payer"),
    ),
    "addComment": _kept(acts.replies_on("Doc"), acts.trashes("Doc")),
    **{
        name: [
            *_kept(acts.replies_on("Doc"), acts.trashes("Doc")),
            *_under(Rule.LEFT_ALONE, acts.rewords_comment("Doc")),
        ]
        for name in ("edit a comment", "delete a comment")
    },
    "add a data source": _kept(
        acts.adds_row(made("Trays")),
        acts.adds_property(made("Trays")),
        acts.adds_option(made("Trays"), "Sun"),
        acts.filters_view(made("Trays"), "By sun"),
        acts.adds_row("Seeds"),
        acts.trashes("Seeds"),
    ),
    "uploadFile": _kept(acts.writes_in("Doc"), acts.deletes("Slugs"), acts.trashes("Doc")),
    "batch": [
        # Each step is planned when its turn comes, so the work may be there before the plan at any time.
        *_under(Rule.REPLACED, acts.edits("Frost"), acts.writes_in("Frost"), acts.moves("Notes", "Shed")),
        *_kept(acts.writes_in(made("Box")), acts.trashes("Notes"), acts.moves("Frost", "Shed")),
    ],
    "a page for each row": _kept(
        acts.writes_in(made("About Sage")), acts.writes_in("Archive"), acts.adds_page_under(made("About Beet"))
    ),
    "undo": _kept(acts.edits("Opening words"), acts.edits("Doc"), acts.edits(made("Quoted")), acts.deletes("Plan")),
    "back up": _kept(acts.edits("Deep"), acts.trashes("Doc")),
    "restore a backup": _kept(acts.edits(made("Deep")), acts.writes_in(made("Guide")), acts.trashes("Archive")),
    "export": _kept(acts.edits("Deep"), acts.trashes("Doc")),
    "add a tag": [
        Collision(acts.tags("Rake", MARK), outcome=_has("Rake", Tags=["dry", MARK, "late"])),
        Collision(acts.tags("Hoe", "wet"), outcome=_has("Hoe", Tags=["dry", "wet", "late"])),
        Collision(acts.tags("Mow", "dry", is_removing=True), outcome=_has("Mow", Tags=["late"])),
        Collision(acts.trashes("Mow"), outcome=_has("Rake", Tags=["dry", "late"])),
    ],
    "find on several pages": [
        Collision(acts.edits("Rain at dusk"), outcome=_says(f"Snow at dusk {MARK}")),
        Collision(acts.edits("Rain at dawn"), outcome=_says(f"Snow at dawn {MARK}")),
        Collision(acts.writes_in("Rain at noon"), outcome=_says("Snow at noon")),
        Collision(acts.deletes("Rain at noon"), outcome=_says("Snow at dusk")),
        *_kept(acts.moves("Rain at dusk", "Shed"), acts.trashes("Spring")),
    ],
    "where on another column": [
        Collision(acts.sets(untouched("Rake"), "State", "Open"), Rule.SKIPPED, _has("Rake", Hours=2)),
        Collision(acts.sets(untouched("Hoe"), "State", "Open"), Rule.SKIPPED, _has("Hoe", Hours=2)),
        Collision(acts.tags("Mow", "wet"), outcome=_has("Mow", Hours=0)),
        *_under(Rule.REPLACED, acts.sets("Mow", "Hours", 77)),
        *_kept(acts.moves("Rake", "Shed")),
    ],
    "edit rows": [
        Collision(acts.sets(untouched("Beet"), "Days", 1), Rule.SKIPPED, _is_blank("Beet")),
        *_kept(acts.writes_in("Sage"), acts.trashes("Beet")),
    ],
    "set named rows": [
        Collision(acts.sets(untouched("Rake"), "Hours", 77), Rule.REPLACED, _has("Rake", Hours=9)),
        Collision(acts.sets("Rake", "State", "Open"), outcome=_has("Rake", Hours=9)),
        *_kept(acts.trashes("Hoe")),
    ],
    "trash a tree": [
        *_under(Rule.LEFT_ALONE, acts.edits("Rain at dawn"), acts.adds_page_under("Diary")),
        # Trashing a page does not read the pages below it.
        *_under(Rule.REPLACED, acts.writes_in("April"), acts.moves("Diary", "Shed"), named="Diary"),
        *_kept(acts.moves("Spring", "Shed"), acts.trashes("Diary")),
    ],
    "add an option": [
        Collision(acts.adds_option("Chores", "State"), outcome=_says("Stuck")),
        Collision(acts.sets("Mow", "State", MARK), outcome=_says("Stuck")),
        *_kept(acts.sets("Mow", "State", "Stuck"), acts.renames_property("Chores", "State")),
    ],
    "remove an unused option": [
        *_kept(acts.sets("Mow", "State", "Parked"), acts.sets("Hoe", "State", MARK)),
        *_kept(acts.adds_option("Chores", "State")),
    ],
    "remove an empty property": [
        *_under(Rule.SKIPPED, acts.sets("Mow", "Spare", 77), acts.adds_row("Chores", Spare=77), named="Spare"),
        *_under(Rule.LEFT_ALONE, acts.renames_property("Chores", "Spare"), named="Spare"),
    ],
    "retype an empty property": _kept(
        acts.sets("Mow", "Spare", 77), acts.adds_row("Chores", Spare=77), acts.renames_property("Chores", "Spare")
    ),
    "retype a property": [
        *_under(Rule.REPLACED, acts.sets("Hoe", "Hours", 77), acts.adds_row("Chores", Hours=77), named="Hours"),
        *_kept(acts.renames_property("Chores", "Hours")),
    ],
    "rename a tag": [
        Collision(acts.tags("Rake", MARK), outcome=_has("Rake", Tags=["arid", MARK])),
        Collision(acts.tags(untouched("Mow"), "dry", is_removing=True), outcome=_has("Mow", Tags=[])),
    ],
    "copy a tree": _kept(
        acts.writes_in(made("April")),
        acts.edits(made("Sunny")),
        acts.adds_page_under(made("Spring")),
        acts.moves("Loose leaf", made("April")),
        acts.moves(made("Spring"), "Shed"),
        acts.trashes(made("Spring")),
    ),
}
