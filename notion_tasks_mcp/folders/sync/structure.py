"""Making the verdicts on single pages agree with each other, so that both sides stay trees and nothing is orphaned."""

from collections import defaultdict

from notion_tasks_mcp.folders.sync.merge import SIDES
from notion_tasks_mcp.folders.sync.nodes import Side
from notion_tasks_mcp.folders.sync.pairs import Pair, Pairs
from notion_tasks_mcp.folders.sync.verdicts import Fate, Reason, SyncOptions, Verdict

_MAKING: dict[Side, Fate] = {"file": Fate.NEW_FILE, "page": Fate.NEW_PAGE}
_REMOVING: dict[Side, Fate] = {"file": Fate.REMOVE_FILE, "page": Fate.TRASH_PAGE}


class Structure:
    """The tree that each side will have."""

    def __init__(self, pairs: Pairs, verdicts: list[Verdict], options: SyncOptions) -> None:
        self.verdicts = {verdict.pair: verdict for verdict in verdicts}
        self._pairs = pairs
        self._options = options
        for side in SIDES:
            for verdict in verdicts:
                if verdict.fate is _MAKING[side] and not options.writes(side):
                    verdict.hold(Reason.DIRECTION)
        while any(self._settle_misfits(side) for side in SIDES):
            pass

    def present_parent(self, pair: Pair, side: Side) -> Pair | None:
        if side == "file":
            return self._pairs.of_document.get(pair.document.parent) if pair.document else None
        return self._pairs.of_page.get(pair.page.parent) if pair.page else None

    def moves(self, verdict: Verdict, side: Side) -> bool:
        is_elsewhere = verdict.parent is not self.present_parent(verdict.pair, side)
        return verdict.fate is Fate.MERGE and is_elsewhere and self._options.writes(side)

    def children(self, side: Side) -> defaultdict[Verdict, list[Verdict]]:
        """Those that are being removed are still among them."""
        found: defaultdict[Verdict, list[Verdict]] = defaultdict(list)
        for verdict in self._in_order(side):
            if parent := self._parent(verdict, side):
                found[parent].append(verdict)
        return found

    def top_down(self, side: Side) -> list[Verdict]:
        children = self.children(side)
        order = [next(iter(self.verdicts.values()))]
        for verdict in order:
            order += children[verdict]
        return order

    def _in_order(self, side: Side) -> list[Verdict]:
        """What is new to a side comes in the order that it has on the other."""
        others = self._pairs.of_document if side == "page" else self._pairs.of_page
        rank = {pair: index for index, pair in enumerate(others.values())}
        return sorted(self.verdicts.values(), key=lambda verdict: rank.get(verdict.pair, -1))

    def _parent(self, verdict: Verdict, side: Side) -> Verdict | None:
        is_placed = verdict.fate is _MAKING[side] or self.moves(verdict, side)
        parent = verdict.parent if is_placed else self.present_parent(verdict.pair, side)
        return self.verdicts[parent] if parent else None

    def _settle_misfits(self, side: Side) -> bool:
        """Tells whether there were any, since settling one may make misfits of others."""
        has_misfits = False
        for verdict in self.verdicts.values():
            parent = self._parent(verdict, side)
            if parent is None:
                continue
            is_placed = verdict.fate is _MAKING[side] or self.moves(verdict, side)
            has_parent = parent.fate is _MAKING[side] or (parent.pair.document if side == "file" else parent.pair.page)
            if is_placed and not has_parent:
                if not self._gives_way(verdict):
                    verdict.hold(Reason.CONFLICT, f"it is now under {parent.pair.name}, which has no {side}")
            elif is_placed and (ring := self._ring(verdict, side)):
                if not any(map(self._gives_way, ring)):
                    verdict.hold(Reason.CONFLICT, f"it and {parent.pair.name} were each moved under the other")
            elif parent.fate is _REMOVING[side] and verdict.fate is not _REMOVING[side]:
                if not self._gives_way(verdict):
                    why = f"it is deleted on one side, but holds {verdict.pair.name} on the other: move or delete that"
                    parent.hold(Reason.CONFLICT, why)
            else:
                continue
            has_misfits = True
        return has_misfits

    def _gives_way(self, verdict: Verdict) -> bool:
        """Takes back a move that was made on the side that is not preferred, and tells whether there was one."""
        if self._options.prefer is None or verdict.fate is not Fate.MERGE:
            return False
        preferred = self.present_parent(verdict.pair, self._options.prefer)
        if verdict.parent is preferred:
            return False
        verdict.parent, verdict.is_forced = preferred, True
        return True

    def _ring(self, verdict: Verdict, side: Side) -> list[Verdict]:
        """The pages above it, if it would be among them."""
        found: list[Verdict] = []
        above = self._parent(verdict, side)
        while above and above not in found:
            found.append(above)
            above = self._parent(above, side)
        return found if verdict in found else []
