"""The `edits` argument, which `editPage` and `copyAndModify` share."""

from collections.abc import Sequence
from typing import Any, Self

from anyio.to_thread import run_sync
from pydantic import field_validator, model_validator

from notion_tasks_mcp.calls.arguments import squash
from notion_tasks_mcp.calls.declaration import Arguments, arg
from notion_tasks_mcp.changes.plan import past_tense
from notion_tasks_mcp.document.blocks import Block, block_count
from notion_tasks_mcp.drafting.content import look_up, parse_content, read_content, run_queries
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.editing.editor import Destination, Edit, Editor, Op, Relation
from notion_tasks_mcp.editing.text import Variables
from notion_tasks_mcp.errors import InvalidInput, NotAllowed, NotFound, shorten
from notion_tasks_mcp.folders.front_matter import as_code_block
from notion_tasks_mcp.folders.written_back import Recognised, has_relative_links, recognised_blocks
from notion_tasks_mcp.local.folder import Folder
from notion_tasks_mcp.markdown import Parsed
from notion_tasks_mcp.notion.uploads import MAX_LOCAL_BYTES
from notion_tasks_mcp.notion.workload import computed

MAX_EDITS = 500
EDITS_HELP = (
    "[{op, section|block|find, markdown, all?}], in order. section: a heading's text; block: first words or id; "
    "find: exact text; a section beside either narrows it. "
    "append, prepend: inside the target, or the page if none. before, after: beside it. "
    "replace: a section's body, a block, the text, or with no target the whole body. delete. check, uncheck. "
    "move: with before, after or into (a heading or first words), toPage? (default: its end). "
    "all:true takes every match"
)
_OTHER_OPS = {
    **dict.fromkeys(("add", "appendcontent"), "append"),
    **dict.fromkeys(("update", "set", "rewrite", "edit", "replacetext", "replacesection", "findreplace"), "replace"),
    **dict.fromkeys(("remove", "deleteblock", "deletesection"), "delete"),
    **dict.fromkeys(("tick", "complete"), "check"),
    "insertbefore": "before",
    "insertafter": "after",
    "untick": "uncheck",
}
_WRITING_OPS = ("append", "prepend", "before", "after", "replace")


class EditSpec(Arguments):
    op: Op = arg(also=("operation", "action", "type", "mode"))
    section: str | None = arg(default=None, also=("heading",))
    block: str | None = arg(default=None)
    find: str | None = arg(default=None, also=("old", "oldStr", "oldText", "oldString", "search", "match"))
    markdown: str | None = arg(
        default=None, also=("content", "text", "with", "replace", "replacement", "new", "newStr", "newText", "value")
    )
    all: bool = arg(default=False, also=("replaceAll", "every", "replaceAllMatches"))
    before: str | None = arg(default=None)
    after: str | None = arg(default=None)
    into: str | None = arg(default=None, also=("to", "under", "destination", "toSection"))
    to_page: str | None = arg(default=None)

    @field_validator("op", mode="before")
    @classmethod
    def _known_op(cls, op: Any) -> Any:
        return _OTHER_OPS.get(squash(op), op) if isinstance(op, str) else op

    @model_validator(mode="before")
    @classmethod
    def _implied_op(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if "op" not in given and {"find", "markdown"} <= given.keys():
            return given | {"op": "replace"}
        sides = [side for side in ("before", "after") if given.get(side)]
        is_aimed = any(given.get(target) for target in ("section", "block", "find"))
        if len(sides) == 1 and not is_aimed and given.get("op", "insert") in ("insert", "append", "add", *sides):
            return given | {"op": sides[0], "block": given[sides[0]], sides[0]: None}
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        targets = [name for name in ("section", "block", "find") if getattr(self, name) is not None]
        relations = [name for name in ("before", "after", "into") if getattr(self, name) is not None]
        if "block" in targets and "find" in targets:
            raise ValueError("give block or find, not both")
        if empty := next((name for name in (*targets, *relations) if not getattr(self, name)), None):
            raise ValueError(f"{empty} is empty")
        if not targets and self.op not in ("append", "prepend", "replace"):
            raise ValueError(f"{self.op} needs a section, block or find")
        if self.op in _WRITING_OPS and self.markdown is None:
            raise ValueError(f"{self.op} needs markdown")
        if self.op not in _WRITING_OPS and self.markdown:
            raise ValueError(f"{self.op} takes no markdown")
        if self.op == "move" and (len(relations) > 1 or not (relations or self.to_page)):
            raise ValueError('move needs one of before, after or into (a heading, first words, "start" or "end")')
        if self.op != "move" and (relations or self.to_page):
            raise ValueError("before, after, into and toPage are keys of a move only")
        return self

    @property
    def replaces_body(self) -> bool:
        return self.op == "replace" and self.section is None and self.block is None and self.find is None


async def prepare_edit(
    draft: Draft, spec: EditSpec, variables: Variables, other_page: Editor | None = None, present: Sequence[Block] = ()
) -> tuple[Edit, dict[str, Any]]:
    """The edit with its markdown parsed, and the front matter of markdown that replaces a whole body.

    `present` is the body that it edits, whose own export the markdown may be.
    """
    markdown = spec.markdown or ""
    if present and spec.replaces_body and has_relative_links(markdown):
        parsed = await _read_export(draft, markdown, present)
    else:
        parsed = await read_content(draft, markdown)
    blocks = [] if spec.find and spec.op == "replace" else parsed.blocks  # the editor reads that in its context
    if parsed.front_matter and not spec.replaces_body:
        blocks = [as_code_block(parsed.front_matter), *blocks]
    variables.in_blocks(blocks)
    await run_queries(draft, blocks)
    await look_up(draft, blocks)
    section, block, find, before, after, into = (
        text and variables.in_string(text)
        for text in (spec.section, spec.block, spec.find, spec.before, spec.after, spec.into)
    )
    sides: list[tuple[Relation, str | None]] = [("before", before), ("after", after), ("into", into), ("end", None)]
    relation, target = next((side for side in sides if side[1]), sides[-1])
    to = Destination(relation, target, other_page) if spec.op == "move" else None
    edit = Edit(spec.op, section, block, find, variables.in_string(spec.markdown or ""), blocks, spec.all, to)
    return edit, parsed.front_matter if spec.replaces_body else {}


async def _read_export(draft: Draft, markdown: str, present: Sequence[Block]) -> Parsed:
    parsed = await parse_content(markdown)
    size = block_count(present) + block_count(parsed.blocks)
    for match in await computed(size, recognised_blocks, markdown, parsed, present):
        if not await _is_another_file(draft, match):
            match.restore()
    draft.notes += parsed.warnings
    return parsed


async def _is_another_file(draft: Draft, match: Recognised) -> bool:
    """A local image may have the name of the page's own and yet be meant to replace it."""
    path, url = match.written.props.get("path"), match.original.file_url
    if not (path and url and draft.session.settings.files):
        return False
    try:
        local = await run_sync(Folder(draft.session.settings.files).read, path, MAX_LOCAL_BYTES)
    except (NotFound, NotAllowed):  # an export's paths start from its own folder, which may be any
        return False
    return local != (await draft.session.api.download(url))[0]


def apply_edits(editor: Editor, edits: Sequence[Edit], where: str = "") -> list[str]:
    """Returns what each edit did, in a few words."""
    deeds = []
    for number, edit in enumerate(edits, 1):
        matches_before = editor.matches
        try:
            editor.apply(edit)
        except InvalidInput as error:
            label = " ".join(filter(None, [f"Edit {number}" if len(edits) > 1 else "", where]))
            raise type(error)(f"{label[:1].upper()}{label[1:]}: {error}" if label else str(error)) from None
        target = edit.find or edit.block or edit.section
        times = editor.matches - matches_before
        done = f"added {edit.op}" if edit.op in ("before", "after") else past_tense(edit.op)
        if target:
            done += f' "{shorten(target, 30)}"'
        deeds.append(f"{done} ×{times}" if times > 1 else done)
    return deeds
