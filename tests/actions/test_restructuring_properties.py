"""Any list of restructuring edits leaves the tree that a plain model of them gives, and `undo` reverses it.

The model shares no code with the editor. It holds a page as nested `Node`s, read from the emulator's own JSON.
"""

import os
import random
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count

import pytest

from tests.pages import block

pytestmark = pytest.mark.anyio

TEXT_KINDS = ("paragraph", "bulleted_list_item", "numbered_list_item", "to_do", "toggle", "quote", "callout")
COLORS = ("red", "blue", "green")


@dataclass
class Node:
    kind: str
    text: str = ""
    children: list = field(default_factory=list)
    color: str = "default"
    bold: bool = False
    cells: list = field(default_factory=list)
    is_folded: bool = False


def read(raws):
    nodes = []
    for raw in raws:
        content = raw[raw["type"]]
        runs = content.get("rich_text", [])
        node = Node(raw["type"], "".join(run["plain_text"] for run in runs), read(raw.get("children") or []))
        node.color, node.is_folded = content.get("color", "default"), content.get("is_toggleable", False)
        node.bold = any(run["annotations"]["bold"] for run in runs)
        node.cells = ["".join(run["plain_text"] for run in cell) for cell in content.get("cells", [])]
        nodes.append(node)
    return nodes


def spots(siblings, above=()):
    """Each node with its siblings and the nodes around it, in reading order."""
    for node in siblings:
        yield node, siblings, above
        yield from spots(node.children, (*above, node))


def position(node, siblings):
    return next(index for index, sibling in enumerate(siblings) if sibling is node)


class Model:
    """Each edit method changes `page` and returns the edit that should do the same, or None if it has no target."""

    def __init__(self, rng):
        self.rng, self.page = rng, []
        self._numbers = count()

    def word(self):
        return f"{self.rng.choice('abcdefg')}{next(self._numbers):03}"

    def blocks(self, depth=0):
        made = []
        for _ in range(self.rng.randint(2, 4)):
            kind = self.rng.choice(TEXT_KINDS)
            children = self.blocks(depth + 1) if depth < 1 and self.rng.random() < 0.3 else []
            made.append(block(kind, self.word(), children, color=self.rng.choice(["default", *COLORS])))
        return made

    def first_page(self):
        rows = [block("table_row", cells=[self.word() for _ in range(3)]) for _ in range(4)]
        table = block("table", children=rows, table_width=3, has_column_header=True)
        return [block("heading_2", self.word()), *self.blocks(), table, block("heading_2", self.word()), *self.blocks()]

    def target(self):
        """A text block, and one of the ways to name it."""
        every = [spot for spot in spots(self.page) if spot[0].kind in TEXT_KINDS]
        node, siblings, above = self.rng.choice(every)
        ways = [({"block": node.text}, "text"), ({"kind": node.kind}, "kind")]
        keys, attribute = self.rng.choice(ways)
        alike = [other for other, _, _ in spots(self.page) if getattr(other, attribute) == getattr(node, attribute)]
        index = position(node, alike)
        return node, siblings, above, keys | {"nth": self.rng.choice([index + 1, index - len(alike)])}

    def run(self):
        node, siblings, _, keys = self.target()
        start = position(node, siblings)
        following = siblings[start + 1] if start + 1 < len(siblings) else None
        if following and following.kind in TEXT_KINDS and self.rng.random() < 0.6:
            return siblings, slice(start, start + 2), keys | {"through": following.text}
        return siblings, slice(start, start + 1), keys

    def turn(self):
        siblings, run, keys = self.run()
        kind = self.rng.choice(TEXT_KINDS)
        for node in siblings[run]:
            node.kind = kind
        return keys | {"op": "turnInto", "into": kind}

    def fold(self):
        headings = [node for node in self.page if node.kind == "heading_2"]
        heading = self.rng.choice(headings)
        if heading.is_folded:
            return None
        start = position(heading, self.page) + 1
        while start < len(self.page) and self.page[start].kind != "heading_2":
            heading.children.append(self.page.pop(start))
        heading.is_folded = True
        return {"op": "turnInto", "section": heading.text, "into": "toggle"}

    def style(self):
        siblings, run, keys = self.run()
        color, bold = self.rng.choice(COLORS), self.rng.random() < 0.5
        for node in siblings[run]:
            node.color, node.bold = color, bold
        return keys | {"op": "style", "set": {"color": color, "bold": bold}}

    def recolor(self):
        old, new = self.rng.sample(COLORS, 2)
        colored = [node for node, _, _ in spots(self.page) if node.color == old]
        for node in colored:
            node.color = new
        return {"op": "style", "color": old, "all": True, "set": {"color": new}} if colored else None

    def wrap(self):
        siblings, run, keys = self.run()
        if len(siblings[run]) == 2 and self.rng.random() < 0.7:
            siblings[run] = [Node("column_list", children=[Node("column", children=[n]) for n in siblings[run]])]
            return keys | {"op": "wrap", "into": "columns"}
        kind, title = self.rng.choice(["toggle", "callout"]), self.word()
        siblings[run] = [Node(kind, title, siblings[run])]
        return keys | {"op": "wrap", "into": kind, "markdown": title}

    def add_page_column(self):
        _, _, above, keys = self.target()
        depths = [depth for depth, node in enumerate(above) if node.kind == "column"]
        if not depths:
            return None
        row, text = above[depths[-1] - 1].children, self.word()
        row.insert(position(above[depths[-1]], row) + 1, Node("column", children=[Node("paragraph", text)]))
        return keys | {"op": "after", "markdown": f"<column>{text}</column>"}

    def copy(self):
        siblings, run, keys = self.run()
        self.page += deepcopy(siblings[run])
        return keys | {"op": "copy", "into": "end"}

    def sort_list(self):
        node, siblings, _, keys = self.target()
        if node.kind not in ("bulleted_list_item", "numbered_list_item", "to_do") or "block" not in keys:
            return None
        if sum(other.text == node.text for other, _, _ in spots(self.page)) > 1:
            return None
        start = stop = position(node, siblings)
        while start and siblings[start - 1].kind == node.kind:
            start -= 1
        while stop < len(siblings) and siblings[stop].kind == node.kind:
            stop += 1
        siblings[start:stop] = sorted(siblings[start:stop], key=lambda item: item.text, reverse=True)
        return {"op": "sort", "block": node.text, "descending": True}

    def reword(self):
        letter = self.target()[0].text[0]
        for node, _, _ in spots(self.page):
            node.text, *node.cells = (f"z{t[1:]}" if t[:1] == letter else t for t in (node.text, *node.cells))
        return {"op": "replace", "find": rf"^{letter}(\d+)", "regex": True, "markdown": r"z\1", "all": True}

    def edit_table(self):
        [rows] = [node.children for node, _, _ in spots(self.page) if node.kind == "table"]
        index = self.rng.randrange(len(rows[0].cells))
        header, op = rows[0].cells[index], self.rng.choice(["sort", "before", "move", "delete"])
        if op == "sort":
            rows[1:] = sorted(rows[1:], key=lambda row: row.cells[index])
            return {"op": op, "kind": "table", "by": header}
        if op == "before":
            for row in rows:
                row.cells.insert(index, self.word())
            return {"op": op, "column": header, "markdown": "\n".join(row.cells[index] for row in rows)}
        if len(rows[0].cells) == 1:
            return None
        for row in rows:
            cell = row.cells.pop(index)
            if op == "move":
                row.cells.append(cell)
        return {"op": op, "column": header} | ({"into": "end"} if op == "move" else {})

    def edits(self, how_many):
        kinds = [self.turn, self.fold, self.style, self.recolor, self.wrap, self.wrap, self.add_page_column]
        kinds += [self.copy, self.sort_list, self.reword, self.edit_table]
        made = []
        while len(made) < how_many:
            made += filter(None, [self.rng.choice(kinds)()])
        return made


@pytest.mark.parametrize("seed", range(int(os.environ.get("PAGE_SEEDS", "25"))))
async def test_any_list_of_edits_leaves_the_intended_tree_and_is_undone(notion, emulator, seed):
    model = Model(random.Random(seed))
    page = emulator.add_page(None, "Doc", model.first_page())
    original, model.page = read(emulator.tree(page)), read(emulator.tree(page))
    edits = model.edits(model.rng.randint(2, 8))

    await notion.run("editPage", {"page": page, "edits": edits})
    assert read(emulator.tree(page)) == model.page, edits
    if model.page != original:
        await notion.run("undo", {})
        assert read(emulator.tree(page)) == original, edits
