"""Applies a list of edits to a tree in memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import assert_never

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.document.richtext import plain
from notion_tasks_mcp.editing.columns import dissolve_lone_columns, insert_columns
from notion_tasks_mcp.editing.edit import Edit
from notion_tasks_mcp.editing.finding import Passages, is_behind_text
from notion_tasks_mcp.editing.kinds import kind_named
from notion_tasks_mcp.editing.merging import Merge
from notion_tasks_mcp.editing.moving import copies_of, find_anchor, point_at
from notion_tasks_mcp.editing.places import Place, Stretch, places
from notion_tasks_mcp.editing.replacer import Replacer
from notion_tasks_mcp.editing.reshaping import put_in_place_of, turn_into, without_footer, wrapper_for
from notion_tasks_mcp.editing.rewording import reword
from notion_tasks_mcp.editing.sorting import list_around, rows_of, sort, sortable_at, sortable_in
from notion_tasks_mcp.editing.structure import check_structure, suited_to, without_repeated_heading
from notion_tasks_mcp.editing.styling import apply_settings, style_blocks, style_text
from notion_tasks_mcp.editing.table_columns import edit_column, has_column, no_column
from notion_tasks_mcp.editing.targets import Aim, Target, in_reading_order, separate
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotFound, shorten
from notion_tasks_mcp.markdown import parse_inline


class Editor:
    """`blocks` starts as a copy of the page's tree. Blocks keep their ids through the edits, and new ones have none.

    `max_replaced` is the longest content, in characters, that an edit may replace. With a `merge`, a replace keeps
    what others have changed since the caller read the page.
    """

    def __init__(
        self,
        blocks: Sequence[Block],
        title: str,
        notes: list[str],
        max_replaced: int | None = None,
        merge: Merge | None = None,
    ) -> None:
        self.blocks = [block.clone() for block in blocks]
        self.moved: set[str | None] = set()
        self.matches = 0
        """How many places the `find` edits changed."""
        self._title = title
        self._notes = notes
        self._replacer = Replacer(blocks, self.moved, notes, max_replaced, merge)

    def apply(self, edit: Edit) -> None:
        aim = Aim(self.blocks, edit, self._notes)
        if edit.op == "sort":
            self._sort(edit, aim)
        elif edit.column is not None:
            self._edit_tables(edit, edit.column)
        elif edit.find is not None and edit.through is None:
            self._edit_found(edit, aim)
        elif edit.target_name:
            self._edit_targets(edit, aim, aim.targets())
        else:
            self._edit_page(edit)
        if edit.kind and edit.kind.types == ("column",):
            dissolve_lone_columns(self.blocks)
        check_structure(self.blocks)

    def _edit_page(self, edit: Edit) -> None:
        page = Stretch.all_of(self.blocks)
        if edit.op == "replace":
            self._replacer.replace_body(page, Stretch.all_of, edit, self._title, level=1)
        elif edit.op in ("append", "prepend"):
            self._insert(page.edge(at_end=edit.op == "append"), self._replacer.content(edit), edit)
        else:
            raise InvalidInput(f"{edit.op} needs a section, block or find.")

    def _edit_targets(self, edit: Edit, aim: Aim, as_given: list[Target]) -> None:
        """Targets are changed from the last to the first, so that those still to come stay where they were found."""
        targets = in_reading_order(self.blocks, as_given)
        match edit.op:
            case "append" | "prepend":
                for target in reversed(targets):
                    self._put_inside(target, edit)
            case "before" | "after":
                self._put_beside(targets, edit)
            case "replace":
                for target in reversed(separate(targets) if edit.takes_sections else targets):
                    self._replace(target, edit)
            case "delete":
                for target in reversed(separate(targets)):
                    target.whole().become([])
            case "check" | "uncheck":
                for target in targets:
                    _tick(target, edit)
            case "move" | "copy":
                self._carry([target.whole() for target in separate(targets)], edit)
            case "turnInto":
                self._turn(targets, edit)
            case "style":
                assert edit.style
                is_by_color = edit.block is None and edit.find is None and edit.through is None
                styled = [place for target in targets for place in _styled_places(target)]
                style_blocks(styled, edit.style, chosen_by=aim.color if is_by_color else None)
            case "wrap":
                self._wrap(separate(as_given), edit)
            case "sort":
                for target in targets:
                    sort(target.whole(), edit.column, descending=edit.descending)
            case unknown:
                assert_never(unknown)

    def _put_inside(self, target: Target, edit: Edit) -> None:
        place = target.place
        point = (place.body() if target.is_section else place.inside()).edge(at_end=edit.op == "append")
        if edit.has_bare_columns and place.block.type == "column_list":
            insert_columns(point, self._replacer.columns(edit))
            return
        content = self._replacer.content(edit)
        if target.is_section:
            content = without_repeated_heading(content, [], place.block.words, level=place.block.heading_level)
        self._insert(point, content, edit)

    def _put_beside(self, targets: list[Target], edit: Edit) -> None:
        at_end = edit.op == "after"
        done: set[int] = set()
        for target in reversed(targets):
            column = target.place.nearest("column") if edit.has_bare_columns else None
            if column is None:
                self._insert(target.whole().edge(at_end=at_end), self._replacer.content(edit), edit)
            elif id(column.block) not in done:
                done.add(id(column.block))
                insert_columns(column.alone().edge(at_end=at_end), self._replacer.columns(edit))

    def _insert(self, point: Stretch, content: list[Block], edit: Edit) -> None:
        point, content = suited_to(point, content, edit.markdown)
        point.become(content)

    def _replace(self, target: Target, edit: Edit) -> None:
        if target.last:
            self._replacer.replace_siblings(target.whole(), edit)
        elif target.is_section:
            self._replacer.replace_section(target.place, edit)
        elif edit.has_bare_columns and target.place.block.type == "column":
            columns = replace(edit, blocks=edit.blocks[0].children, has_bare_columns=False)
            self._replacer.replace_block(target.place, columns)
        else:
            self._replacer.replace_block(target.place, edit)

    def _turn(self, targets: list[Target], edit: Edit) -> None:
        assert edit.into
        turned = {id(block) for target in reversed(targets) for block in turn_into(target, edit.into, self._notes)}
        if edit.style:
            style_blocks([place for place in places(self.blocks) if id(place.block) in turned], edit.style)

    def _wrap(self, targets: list[Target], edit: Edit) -> None:
        assert edit.into
        sources = {
            target: without_footer(target.whole(), self._notes) if target.is_one_section else target.whole()
            for target in targets
        }
        parts = [source.blocks for source in sources.values()]
        if edit.through is not None and not edit.takes_sections:
            parts = [[block] for block in parts[0]]
        wrapper = wrapper_for(parts, edit.into, edit.markdown)
        put_in_place_of([sources[target] for target in in_reading_order(self.blocks, targets)], wrapper)
        if edit.style:
            style_blocks([Place(wrapper, [wrapper], (), 0)], edit.style)

    def _sort(self, edit: Edit, aim: Aim) -> None:
        if edit.through is not None:
            self._edit_targets(edit, aim, aim.targets())
            return
        is_aimed = bool(edit.section or edit.block or edit.find or edit.is_filtered)
        found = sortable_at(aim.candidates()) if is_aimed else sortable_in(self.blocks)
        if not found:
            raise NotFound("There is no list or table to sort there. For other blocks, give block and through.")
        with_column = [place for place in found if edit.column and has_column(place.block, edit.column)]
        for place in reversed(aim.pick(with_column or found)):
            run = rows_of(place.block, edit.column) if place.block.type == "table" else list_around(place)
            sort(run, edit.column, descending=edit.descending)

    def _edit_tables(self, edit: Edit, column: str) -> None:
        aim = Aim(self.blocks, replace(edit, kind=kind_named("table")), self._notes)
        tables = aim.candidates()
        with_column = [place for place in tables if has_column(place.block, column)]
        if not with_column:
            raise no_column([place.block for place in tables], column)
        for place in aim.pick(with_column):
            edit_column(place.block, edit)

    def _edit_found(self, edit: Edit, aim: Aim) -> None:
        wanted = str(edit.find)
        hits = aim.hits()
        if edit.op == "style" and hits and hits[0].in_markup:  # styles go on words, not on their markdown
            hits = Aim(self.blocks, replace(edit, find=plain(parse_inline(wanted)) or wanted), self._notes).hits()
            hits = [hit for hit in hits if not hit.in_markup]
        if not hits:
            self._edit_passages(edit, aim)
        elif edit.op in ("replace", "delete"):
            picked = aim.pick_hits(hits)
            if edit.every and not hits[0].in_markup and is_behind_text(aim.scope, wanted):
                note = f'"{shorten(wanted, 30)}" also occurs in an address or equation; that was left alone.'
                self._notes.append(note)
            self.matches += len(picked)
            reword(picked, edit, aim, self._replacer)
        elif edit.style and edit.op == "style":
            picked = aim.pick_hits(hits)
            self.matches += len(picked)
            style_text(picked, edit.style)
            apply_settings([hit.place for hit in picked], edit.style)
        else:
            found = aim.holders(hit.place for hit in hits)
            if edit.ticks:
                found = [place for place in found if place.block.type == "to_do"] or found
            self._edit_targets(edit, aim, aim.among(found))

    def _edit_passages(self, edit: Edit, aim: Aim) -> None:
        wanted = str(edit.find)
        passages = Passages(aim.passage_regions(), wanted)
        if not passages:
            raise passages.not_found()
        if edit.nth is not None:
            passages.keep_only(edit.nth)
        if len(passages) > 1 and not edit.every:
            raise Ambiguous(f'{len(passages)} matches for "{shorten(wanted)}". Pass nth or all:true, or longer text.')
        if edit.op in ("replace", "delete"):
            self.matches += len(passages)
            passages.replace(edit.markdown, self._replacer.rewrite_stretch)
        elif "\n" not in wanted.strip() or edit.op not in ("before", "after", "move", "copy"):
            self.apply(replace(edit, find=None, block=wanted))
        elif edit.op in ("move", "copy"):
            self._carry(passages.holders(), edit)
        else:
            for stretch in reversed(passages.holders()):
                self._insert(stretch.edge(at_end=edit.op == "after"), self._replacer.content(edit), edit)

    def _carry(self, sources: list[Stretch], edit: Edit) -> None:
        """Move or copy. The sources, given in reading order, arrive as one run."""
        assert edit.to
        other = edit.to.page or self
        content = [block for source in sources for block in source.blocks]
        anchor, relation = find_anchor(other.blocks, edit.to, self._notes)
        if edit.op == "copy":
            content = copies_of(content)
        else:
            if anchor and any(anchor.block is block for block in walk(content)):
                raise InvalidInput(f"The destination {name_of(anchor.block)} is part of what is being moved.")
            for source in reversed(sources):
                source.become([])
            other.moved.update(block.id for block in content)
        are_columns = all(block.type == "column" for block in content)
        if anchor and are_columns and relation != "into":
            anchor = anchor.nearest("column") or anchor
        other._insert(point_at(other.blocks, anchor, relation), content, edit)
        if are_columns:
            dissolve_lone_columns(other.blocks)
        check_structure(other.blocks)


def _tick(target: Target, edit: Edit) -> None:
    block = target.place.block
    if target.is_section or target.last or (edit.is_filtered and block.type != "to_do"):
        scope = list(walk(target.whole().blocks, mirrors=False))
    else:
        scope = [block]
    to_dos = [inner for inner in scope if inner.type == "to_do"]
    if not to_dos:
        raise InvalidInput(f"There is no to-do to {edit.op} in {name_of(block)}.")
    for to_do in to_dos:
        if edit.op == "check":
            to_do.props["checked"] = True
        else:
            to_do.props.pop("checked", None)


def _styled_places(target: Target) -> list[Place]:
    """A block alone, each block of a run, or everything in a section."""
    whole, ancestors = target.whole(), target.place.ancestors
    found = []
    for index, block in enumerate(whole.blocks, whole.start):
        found.append(Place(block, whole.siblings, ancestors, index))
        if target.is_section:
            found += [place for place in places(block.children, (*ancestors, block)) if not place.mirror]
    return found
