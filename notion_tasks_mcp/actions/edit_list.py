"""The `edits` argument, which `editPage` and `copyAndModify` share."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self, get_args

from pydantic import field_validator, model_validator

from notion_tasks_mcp.actions.edit_style import StyleSpec, color_named
from notion_tasks_mcp.calls.arguments import field_named, squash
from notion_tasks_mcp.calls.declaration import Arguments, arg
from notion_tasks_mcp.changes.plan import past_tense
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.drafting.content import look_up, read_content, run_queries
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.file_content import file_text
from notion_tasks_mcp.editing.edit import Destination, Edit, Op, Relation
from notion_tasks_mcp.editing.editor import Editor
from notion_tasks_mcp.editing.kinds import kind_named
from notion_tasks_mcp.editing.patterns import Pattern
from notion_tasks_mcp.editing.text import Variables
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.folders.front_matter import as_code_block
from notion_tasks_mcp.folders.read_back import file_as_part, file_over, markdown_over
from notion_tasks_mcp.folders.written_back import has_relative_links
from notion_tasks_mcp.markdown import Parsed

MAX_EDITS = 500
MAX_LISTED = 100
EDITS_HELP = (
    "[{op, section|block|find, markdown, all?}], in order. section: a heading's text; block: first words or id; "
    "find: exact text; a section beside either narrows it. "
    "append, prepend: inside the target, or the page if none. before, after: beside it. "
    "replace: a section's body, a block, the text, or with no target the whole body. delete. check, uncheck. "
    "move: with before, after or into (a heading or first words), toPage? (default: its end). "
    "all:true takes every match. Describe edits for turnInto, style, wrap, sort, copy, kind, nth, regex, column"
)
_OTHER_OPS = {
    **{squash(op): op for op in get_args(Op)},
    **dict.fromkeys(("add", "appendcontent"), "append"),
    **dict.fromkeys(("update", "set", "rewrite", "edit", "replacetext", "replacesection", "findreplace"), "replace"),
    **dict.fromkeys(("remove", "deleteblock", "deletesection"), "delete"),
    **dict.fromkeys(("tick", "complete"), "check"),
    **dict.fromkeys(("turn", "convert", "changetype"), "turnInto"),
    **dict.fromkeys(("format", "restyle"), "style"),
    "duplicate": "copy",
    "insertbefore": "before",
    "insertafter": "after",
    "untick": "uncheck",
}
_WRITING_OPS = ("append", "prepend", "before", "after", "replace")
_DEEDS = {"before": "added before", "after": "added after", "turnInto": "turned", "wrap": "wrapped"}
_PAGE_OPS = ("append", "prepend", "replace", "sort")
_TARGETS = ("section", "block", "find", "kind", "color", "column")
_RELATIONS = ("before", "after", "into")
_ANY_OF_ITS_KIND = "*"
_IS_DESCENDING = {"asc": False, "ascending": False, "desc": True, "descending": True}
_BARE_COLUMNS = re.compile(r"\s*<column[\s>].*</column>\s*", re.DOTALL)


class EditSpec(Arguments):
    op: Op = arg(also=("operation", "action", "type", "mode"))
    section: str | None = arg(default=None, also=("heading",))
    block: str | None = arg(default=None)
    find: str | None = arg(default=None, also=("old", "oldStr", "oldText", "oldString", "search", "match"))
    markdown: str | None = arg(
        default=None, also=("content", "text", "with", "replace", "replacement", "new", "newStr", "newText", "value")
    )
    file: str | None = arg(default=None, also=("path", "filePath"))
    encoding: str | None = arg(default=None, also=("charset",))
    all: bool = arg(default=False, also=("replaceAll", "every", "replaceAllMatches"))
    before: str | None = arg(default=None)
    after: str | None = arg(default=None)
    into: str | None = arg(default=None, also=("to", "under", "destination", "toSection"))
    to_page: str | None = arg(default=None)
    to_kind: str | None = arg(default=None)
    """The kind in a destination that was given as an object."""
    more: list[str] = arg(default=[], max_length=MAX_LISTED)
    """The rest of a list that was given as `section` or `block`."""
    kind: str | None = arg(default=None, also=("blockType",))
    color: str | None = arg(default=None, also=("colour",))
    nth: int | None = arg(default=None, also=("occurrence",))
    through: str | None = arg(default=None)
    regex: bool = arg(default=False, also=("regexp", "isRegex"))
    column: str | None = arg(default=None)
    set: StyleSpec | None = arg(default=None, also=("style",))
    by: str | None = arg(default=None, also=("sortBy",))
    descending: bool = arg(default=False, also=("desc",))

    @field_validator("op", mode="before")
    @classmethod
    def _known_op(cls, op: Any) -> Any:
        return _op_named(op)

    @model_validator(mode="before")
    @classmethod
    def _implied_op(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if "op" not in given and {"find", "markdown"} <= given.keys():
            return given | {"op": "replace"}
        sides = [side for side in ("before", "after") if given.get(side)]
        is_aimed = any(given.get(target) for target in ("section", "block", "find", "column"))
        if len(sides) == 1 and not is_aimed and given.get("op", "insert") in ("insert", "append", "add", *sides):
            return given | {"op": sides[0], "block": given[sides[0]], sides[0]: None}
        return given

    @classmethod
    def rearranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        """`type` beside `op` may name a kind of block, an order may be a word, and a target may be a list."""
        given = dict(given)
        if "op" in given and isinstance(given.get("type"), str) and not _is_op(given["type"]):
            given["into" if _op_named(given["op"]) == "turnInto" and "into" not in given else "kind"] = given.pop(
                "type"
            )
        if str(given.get("order")).lower() in _IS_DESCENDING:
            given["descending"] = _IS_DESCENDING[given.pop("order").lower()]
        for relation in _RELATIONS if _op_named(given.get("op")) in ("move", "copy") else ():
            if isinstance(given.get(relation), dict):
                given |= _destination(relation, given[relation])
        lists = [
            key
            for key, value in given.items()
            if field_named(cls, key) in ("section", "block") and isinstance(value, list) and len(value) > 1
        ]
        if lists and field_named(cls, lists[-1]) == "section" and any(field_named(cls, k) == "block" for k in given):
            raise InvalidInput("Beside block, section narrows the search, and takes one heading.")
        for key in lists[-1:]:
            given[key], *given["more"] = given[key]
        return given

    @field_validator("nth", mode="before")
    @classmethod
    def _nth_in_words(cls, nth: Any) -> Any:
        return {"first": 1, "last": -1}.get(nth, nth) if isinstance(nth, str) else nth

    @model_validator(mode="after")
    def _check_target(self) -> Self:
        if self.block is not None and self.find is not None:
            raise ValueError("give block or find, not both")
        named = (*_TARGETS, *_RELATIONS, "through", "by")
        if empty := next((name for name in named if getattr(self, name) == ""), None):
            raise ValueError(f"{empty} is empty")
        if not self._given(_TARGETS) and (self.op not in _PAGE_OPS or self.through):
            raise ValueError(f"{self.op} needs a section, block or find, or a kind or color")
        if self.nth is not None and not (self._given(_TARGETS) or self.op == "sort"):
            raise ValueError("nth needs a section, block, find or kind whose matches it counts")
        if self.nth == 0:
            raise ValueError("nth counts from 1, and -1 is the last")
        if self.all and (self.nth or self.through):
            raise ValueError("all takes every match, so it cannot go with nth or through")
        if self.regex and self.find is None:
            raise ValueError("regex:true needs find, which is then the pattern")
        if self.through and (self.op in ("append", "prepend") or (self.column and self.op != "sort")):
            raise ValueError("through names a run of blocks, so it cannot go with append, prepend or column")
        names_a_list = self.block is not None or self._given(_TARGETS) == ["section"]
        if self.more and (not all(self.more) or not names_a_list or self.through or self.column or self.op == "sort"):
            raise ValueError("a list of sections or blocks takes no empty name, and no find, through, column or sort")
        return self

    @model_validator(mode="after")
    def _check_op(self) -> Self:
        relations = self._given(_RELATIONS)
        if self.file is not None and (self.markdown is not None or self.op not in _WRITING_OPS or not self.file):
            raise ValueError("file is a path in place of markdown, for append, prepend, before, after and replace")
        if self.encoding and not self.file:
            raise ValueError("encoding goes with file")
        if self.op in _WRITING_OPS and self.markdown is None and self.file is None:
            raise ValueError(f"{self.op} needs markdown")
        if self.op not in (*_WRITING_OPS, "wrap") and self.markdown:
            raise ValueError(f"{self.op} takes no markdown")
        if self.op in ("move", "copy"):
            if len(relations) > 1 or not (relations or self.to_page):
                raise ValueError(
                    f'{self.op} needs one of before, after or into (a heading, first words, "start" or "end")'
                )
        elif self.op in ("turnInto", "wrap"):
            if relations != ["into"] or self.to_page:
                raise ValueError(f'{self.op} needs into, a kind of block such as "toggle", and no other destination')
        elif relations or self.to_page:
            raise ValueError("before, after, into and toPage are keys of a move only, or of a copy")
        if self.op == "style" and not (self.set and self.set.model_fields_set):
            raise ValueError('style needs set, such as {"color":"red"}; a color beside it chooses the blocks')
        if self.set and self.op not in ("style", "turnInto", "wrap"):
            raise ValueError("set goes with style, turnInto and wrap only")
        if self.op != "sort" and (self.by or self.descending):
            raise ValueError("by and descending are keys of a sort only")
        if self.by and self.column:
            raise ValueError("give by or column, not both")
        return self

    def _given(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    @property
    def replaces_body(self) -> bool:
        return self.op == "replace" and not self._given(_TARGETS)

    @property
    def reaches_anywhere(self) -> bool:
        """Whether the whole page must be read for it, and not just its top level or one section."""
        adds_rows = "|" in (self.markdown or "")[:3]
        is_for_one_section = self._given(_TARGETS) in ([], ["section"]) and not (self.more or self.through)
        stays_there = self.op in (*_WRITING_OPS, "delete", "check", "uncheck")
        return self.replaces_body or adds_rows or not (is_for_one_section and stays_there)


def _destination(relation: str, given: dict[str, Any]) -> dict[str, Any]:
    """A destination may be written like a target: `after: {kind: "columns"}`."""
    names = [given[key] for key in ("section", "block", "find") if key in given]
    if len(names) + ("kind" in given) != len(given) or len(names) > 1 or not given:
        raise InvalidInput(f"{relation} takes a heading or first words, or an object of block or section, and kind.")
    return {relation: names[0] if names else _ANY_OF_ITS_KIND, "to_kind": given.get("kind")}


def _op_named(op: Any) -> Any:
    return _OTHER_OPS.get(squash(op), op) if isinstance(op, str) else op


def _is_op(word: str) -> bool:
    return _op_named(word) in get_args(Op)


async def with_files_read(draft: Draft, specs: Sequence[EditSpec]) -> list[EditSpec]:
    """Each edit that names a file, with the file's text as its `markdown` too."""

    async def read(spec: EditSpec, path: str) -> EditSpec:
        text = await file_text(draft.session, path, spec.encoding, draft.notes)
        return spec.model_copy(update={"markdown": text.replace("\r\n", "\n").removesuffix("\n")})

    return [await read(spec, spec.file) if spec.file else spec for spec in specs]


async def prepare_edit(
    draft: Draft, spec: EditSpec, variables: Variables, other_page: Editor | None = None, present: Sequence[Block] = ()
) -> tuple[Edit, dict[str, Any]]:
    """The edit with its markdown parsed, and the front matter of markdown that replaces a whole body.

    `present` is the body that it edits, whose own export the markdown may be.
    """
    markdown = spec.markdown or ""
    rewords = spec.find and spec.op == "replace" and spec.through is None
    is_placed = spec.op in _WRITING_OPS and not spec.replaces_body
    has_bare_columns = is_placed and _BARE_COLUMNS.fullmatch(markdown) is not None
    if has_bare_columns:  # read on its own, a lone column would become ordinary blocks
        parsed = await read_content(draft, f"<columns as-is>\n{markdown}\n</columns>")
        has_bare_columns = [block.type for block in parsed.blocks] == ["column_list"]
    elif spec.regex and spec.op == "replace" and spec.through is None:  # it is read once its groups are known
        parsed = Parsed([])
    elif spec.file and spec.replaces_body:
        parsed = await file_over(draft.session, spec.file, markdown, present, draft.notes)
    elif spec.file and not rewords:
        kept = present if spec.op == "replace" else ()
        parsed = await file_as_part(draft.session, spec.file, markdown, kept, draft.notes)
    elif present and spec.replaces_body and has_relative_links(markdown):
        parsed = await markdown_over(draft.session, markdown, present, draft.notes)
    else:
        parsed = await read_content(draft, markdown)
    blocks = [] if rewords else parsed.blocks  # the editor reads that in its context
    if parsed.front_matter and not spec.replaces_body:
        blocks = [as_code_block(parsed.front_matter), *blocks]
    variables.in_blocks(blocks)
    await run_queries(draft, blocks)
    await look_up(draft, blocks)
    edit = replace(_edit_of(spec, variables, other_page), blocks=blocks, has_bare_columns=has_bare_columns)
    return edit, parsed.front_matter if spec.replaces_body else {}


def _edit_of(spec: EditSpec, variables: Variables, other_page: Editor | None) -> Edit:
    def filled(text: str | None) -> str | None:
        return text and variables.in_string(text)

    sides: list[tuple[Relation, str | None]] = [("before", spec.before), ("after", spec.after), ("into", spec.into)]
    relation, target = next((side for side in sides if side[1]), ("end", None))
    is_carried = spec.op in ("move", "copy")
    to_kind = kind_named(spec.to_kind) if spec.to_kind else None
    target = None if to_kind and target == _ANY_OF_ITS_KIND else target
    return Edit(
        spec.op,
        section=filled(spec.section),
        block=filled(spec.block),
        find=filled(spec.find),
        markdown=filled(spec.markdown) or "",
        every=spec.all,
        to=Destination(relation, filled(target), other_page, to_kind) if is_carried else None,
        more=tuple(map(variables.in_string, spec.more)),
        kind=kind_named(spec.kind) if spec.kind else None,
        color=color_named(spec.color) if spec.color else None,
        nth=spec.nth,
        through=filled(spec.through),
        pattern=Pattern(spec.find) if spec.find and spec.regex else None,
        column=filled(spec.column or spec.by),
        into=kind_named(spec.into) if spec.into and not is_carried else None,
        style=spec.set.style() if spec.set else None,
        descending=spec.descending,
    )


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
        target = edit.target_name
        times = editor.matches - matches_before
        done = _DEEDS.get(edit.op) or past_tense(edit.op)
        if target:
            done += f' "{shorten(target, 30)}"'
        deeds.append(f"{done} ×{times}" if times > 1 else done)
    return deeds
