"""Putting the caller's markdown in the place of existing blocks."""

from collections import ChainMap
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from notion_tasks_mcp.document.blocks import TEXT_TYPES, Block
from notion_tasks_mcp.editing.edit import Edit
from notion_tasks_mcp.editing.merging import Merge, ids_for_new_blocks
from notion_tasks_mcp.editing.places import Place, Stretch, places
from notion_tasks_mcp.editing.reconcile import reconcile, references, resolve_references
from notion_tasks_mcp.editing.replacing import in_kind, with_children_of
from notion_tasks_mcp.editing.since import are_identical
from notion_tasks_mcp.editing.structure import suited_to, without_repeated_heading
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown import parse_markdown, to_markdown


class Replacer:
    """Blocks that the markdown repeats keep their ids. With a `merge`, so does what others changed since the read.

    `original` is the page before any edit, and `moved` the blocks that the call's edits have put elsewhere so far.
    """

    def __init__(
        self,
        original: Sequence[Block],
        moved: Collection[str | None],
        notes: list[str],
        max_replaced: int | None,
        merge: Merge | None,
    ) -> None:
        self._references = references(original)
        self._moved = moved
        self._notes = notes
        self._max_replaced = max_replaced
        self._merge = merge if merge and merge.since else None

    def rewrite_stretch(self, stretch: Stretch, markdown: str) -> None:
        content = self.parsed(markdown)
        resolve_references(content, self._references)
        first = stretch.siblings[stretch.start]
        if content and first.type == "numbered_list_item" and "list_start_index" not in first.props:
            content[0].props.pop("list_start_index", None)  # its number came from the items before it
        stretch.become(reconcile(stretch.blocks, content))

    def parsed(self, markdown: str, *, quietly: bool = False) -> list[Block]:
        parsed = parse_markdown(f"\n{markdown}")  # a leading rule is not front matter here
        self._notes += [] if quietly else parsed.warnings
        return parsed.blocks

    def content(self, edit: Edit, as_read: Sequence[Block] = ()) -> list[Block]:
        """A reference to one of the blocks `as_read` stands for it as it was then."""
        content = [block.clone() for block in edit.blocks]
        resolve_references(content, ChainMap(references(as_read), self._references))
        if edit.has_bare_columns and len(content[0].children) == 1:
            self._notes.append("Columns come in twos or more, so a single one became ordinary blocks.")
            return content[0].children[0].children
        return content

    def columns(self, edit: Edit) -> list[Block]:
        """The columns of markdown that is bare `<column>` tags."""
        columns = edit.blocks[0].clone().children
        resolve_references(columns, self._references)
        return columns

    def replace_run(self, stretch: Stretch, content: list[Block]) -> None:
        self._check_length(stretch)
        stretch.become(reconcile(stretch.blocks, content))

    def replace_siblings(self, run: Stretch, edit: Edit) -> None:
        """Replace a run that was named by its first and last blocks."""
        first, last = run.blocks[0], run.blocks[-1]

        def run_among(siblings: list[Block]) -> Stretch | None:
            ids = [block.id for block in siblings]
            if first.id not in ids or last.id not in ids or ids.index(first.id) > ids.index(last.id):
                return None
            return Stretch(siblings, ids.index(first.id), ids.index(last.id) + 1, run.parent)

        _, content = suited_to(run, edit.blocks, edit.markdown)
        self.replace_body(run, run_among, replace(edit, blocks=content), heading="")

    def _check_length(self, stretch: Stretch) -> None:
        if self._max_replaced and (length := len(to_markdown(stretch.blocks))) > self._max_replaced:
            raise InvalidInput(
                f"This replaces {length:,} characters, more than one read shows, so unseen content could be lost. "
                "Edit by section, block or find, or pass overwrite:true."
            )

    def replace_section(self, place: Place, edit: Edit) -> None:
        heading = place.block

        def body_among(siblings: list[Block]) -> Stretch | None:
            if heading.props.get("is_toggleable"):
                return Stretch.all_of(siblings)
            found = (place for place in places(siblings) if not place.ancestors and place.block.id == heading.id)
            return next((known.body() for known in found if known.block.heading_level), None)

        self.replace_body(place.body(), body_among, edit, heading.words)

    def replace_body(
        self,
        body: Stretch,
        body_among: Callable[[list[Block]], Stretch | None],
        edit: Edit,
        heading: str,
        level: int | None = None,
    ) -> None:
        """Replace what stands under a title or a heading. `body_among` finds the same among the siblings as read."""
        merge = self._merge
        if merge is None:
            self.replace_run(body, without_repeated_heading(self.content(edit), body.blocks, heading, level))
            return
        parent_id = body.parent.id if body.parent else merge.since.page_id
        with ids_for_new_blocks(body):
            known = body_among(merge.since.as_known(parent_id, body.siblings, self._moved))
            if known and merge.adopt_repeated(body.blocks, known.blocks, edit.blocks):
                known = body_among(merge.since.as_known(parent_id, body.siblings, self._moved))
            if known is None or are_identical(known.blocks, body.blocks):
                self.replace_run(body, without_repeated_heading(self.content(edit), body.blocks, heading, level))
                return
            self._check_length(body)
            content = without_repeated_heading(self.content(edit, known.blocks), known.blocks, heading, level)
            mine = list(known.siblings)
            mine[known.start : known.stop] = reconcile(known.blocks, content, follow_moves=True)
            scope = {block.id for block in (*known.blocks, *body.blocks)}
            body.siblings[:] = merge.siblings(known.siblings, mine, body.siblings, scope)

    def replace_block(self, place: Place, edit: Edit) -> None:
        old = place.block
        if self._merge and self._merge.since.block_as_known(old, self._moved) is not old:
            self._merge_block(self._merge, place, edit)
            return
        _, content = suited_to(place.alone(), self.content(edit), edit.markdown)
        content = with_children_of(old, in_kind(old, content, edit.markdown))
        if len(content) == 1 and content[0].children is old.children:
            place.alone().become(content)
        else:
            self.replace_run(place.alone(), content)

    def _merge_block(self, merge: Merge, place: Place, edit: Edit) -> None:
        """Replace a block in which someone else has changed something."""
        old, stretch = place.block, place.alone()
        if edit.find is not None:  # the caller has just quoted its present text
            merge.accept(old)
        with ids_for_new_blocks(stretch):
            known = merge.since.block_as_known(old, self._moved)
            if merge.adopt_repeated([old], [known], edit.blocks):
                known = merge.since.block_as_known(old, self._moved)
            _, content = suited_to(stretch, self.content(edit, [known]), edit.markdown)
            content = in_kind(known, content, edit.markdown)
            if content and old.type in TEXT_TYPES and not any(block.children for block in content):
                # The edit says nothing of the children, so they stay as they are now.
                if content[0].heading_level and known.heading_level and known.children:
                    content[0].props["is_toggleable"] = True
                mine = reconcile([known.alone()], content)
                stretch.become(with_children_of(old, merge.siblings([known.alone()], mine, [old.alone()])))
            else:
                self._check_length(stretch)
                stretch.become(merge.siblings([known], reconcile([known], content, follow_moves=True), [old]))
