"""What a sync says that it does, and what it leaves out of step."""

from collections import defaultdict
from collections.abc import Mapping

from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.errors import counted, listing
from notion_tasks_mcp.folders.problems import Problems
from notion_tasks_mcp.folders.sync.merge import SIDES
from notion_tasks_mcp.folders.sync.nodes import Side, is_synced
from notion_tasks_mcp.folders.sync.notes import Planned
from notion_tasks_mcp.folders.sync.structure import Structure
from notion_tasks_mcp.folders.sync.verdicts import Fate, Reason, SyncOptions, Verdict
from notion_tasks_mcp.ids import url_of
from notion_tasks_mcp.notion.objects import Page

NAMES_SHOWN = 5
CONFLICTS_SHOWN = 10
_PLACES: dict[Side, str] = {"page": "In Notion", "file": "In the folder"}
_DEEDS = ("created", "updated", "retitled", "moved", "deleted")
_OUT_OF_STEP = {
    Reason.CONFLICT: 'Conflicts, left as they are (make both sides alike, or give prefer: "folder" or "notion")',
    Reason.DELETED: "Deleted on one side only (prune deletes the other; prefer, naming the other, brings it back)",
    Reason.CANNOT: "Not synced",
    Reason.DIRECTION: "Waiting for the other direction",
}


class Receipt:
    def __init__(
        self, plan: Plan, structure: Structure, planned: Mapping[Verdict, Planned], options: SyncOptions
    ) -> None:
        self.reformatted: list[str] = []
        self._plan = plan
        self._structure = structure
        self._planned = planned
        self._options = options

    def write(self, path: str, top: Page, *, had_state: bool) -> None:
        plan = self._plan
        deeds = {side: self._deeds(side) for side in SIDES}
        out_of_step = self._out_of_step()
        pages = counted(sum(bool(v.pair.page or v.pair.document) for v in self._planned), "page")
        subject = f"{'the folder' if path == '.' else path} and {top.label}"
        if any(deeds.values()):
            plan.say("sync", f"{subject}: {pages}.")
        else:
            plan.say("", f"Nothing to write for {subject}: {pages}{'' if out_of_step else ', all in step'}.")
        for side, place in _PLACES.items():
            if done := "; ".join(_named(deed, names) for deed, names in deeds[side].items()):
                plan.say("", f"{place}: {done}.")
        for reason, cases in out_of_step.items():
            shown = CONFLICTS_SHOWN if reason is Reason.CONFLICT else NAMES_SHOWN
            plan.say("", f"{_OUT_OF_STEP[reason]}: {listing(cases, shown, '; ')}.")
        for line in self._remarks(had_state=had_state):
            plan.say("", line)
        plan.foreseen = {"id": top.id, "url": url_of(top.id), "pushed": deeds["page"], "pulled": deeds["file"]}
        plan.foreseen |= {reason.value: out_of_step.get(reason, []) for reason in Reason}
        plan.data |= plan.foreseen
        plan.touches |= {
            verdict.pair.page.id for verdict in self._planned if verdict.pair.page and self._is_pushed(verdict)
        }

    def _is_pushed(self, verdict: Verdict) -> bool:
        return any(vars(self._planned[verdict].work["page"]).values())

    def _deeds(self, side: Side) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {deed: [] for deed in _DEEDS}
        for verdict in self._structure.top_down(side):
            planned, name = self._planned[verdict], verdict.pair.name
            work, document, entry = planned.work[side], verdict.pair.document, planned.entry
            new_name = str(entry.path) if entry else name
            if work.whole:
                is_new = verdict.fate in (Fate.NEW_FILE, Fate.NEW_PAGE)
                found["created" if is_new else "deleted"].append(new_name if side == "file" else name)
                continue
            if work.body:
                is_first_file = side == "file" and document and not document.entry.file
                found["created" if is_first_file else "updated"].append(new_name if side == "file" else name)
            if side == "page" and work.title:
                found["retitled"].append(name)
            if side == "page" and work.move:
                found["moved"].append(name)
            if side == "file" and document and entry and work.move:
                found["moved"].append(f"{name} → {new_name}")
        return {deed: names for deed, names in found.items() if names}

    def _out_of_step(self) -> dict[Reason, list[str]]:
        found: defaultdict[Reason, list[str]] = defaultdict(list)
        for verdict in self._planned:
            waits = [(Reason.DIRECTION, "")] if self._waits(verdict) else []
            for reason, why in (*verdict.out_of_step, *waits):
                found[reason].append(f"{verdict.pair.name}: {why}" if why else verdict.pair.name)
        return {reason: found[reason] for reason in Reason if reason in found}

    def _waits(self, verdict: Verdict) -> bool:
        def lags(side: Side) -> bool:
            is_elsewhere = verdict.parent is not self._structure.present_parent(verdict.pair, side)
            return is_elsewhere or verdict.changes_body(side) or verdict.changes_title(side)

        return verdict.fate is Fate.MERGE and any(lags(side) for side in SIDES if not self._options.writes(side))

    def _remarks(self, *, had_state: bool) -> list[str]:
        merged = [verdict for verdict in self._planned if verdict.fate is Fate.MERGE]
        met = [verdict.pair.name for verdict in merged if verdict.pair.record is None and verdict.parent]
        forced = [verdict.pair.name for verdict in merged if verdict.is_forced]
        winner = "the file" if self._options.prefer == "file" else "Notion"
        pulled = (verdict for verdict, planned in self._planned.items() if planned.work["file"].body)
        unshown = [
            name_of(block)
            for verdict in pulled
            for block in walk((verdict.pair.page and verdict.pair.page.blocks) or (), mirrors=False)
            if block.type != "child_page" and not is_synced(block)
        ]
        lists = {
            f"{'Not in the state' if had_state else 'With no state'}, so paired by title and content": met,
            f"Both sides differed, and {winner} was preferred": forced,
            "Only in Notion, since the API cannot write them": unshown,
            "Changed blocks are now in our markdown, not as the file had them": self.reformatted,
        }
        problems = Problems()
        for verdict in filter(self._is_pushed, self._planned):
            problems.add_all(verdict.body.problems)
        return [
            *(f"{lead}: {listing(names, NAMES_SHOWN)}." for lead, names in lists.items() if names),
            *problems.lines(),
        ]


def _named(deed: str, names: list[str]) -> str:
    return f"{len(names)} {deed} ({listing(names, NAMES_SHOWN)})"
