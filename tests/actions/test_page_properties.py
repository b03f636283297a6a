"""Seeded properties of reading, editing, copying and undoing. PAGE_SEEDS=1000 runs more."""

import os
import random

import pytest

from notion_tasks_mcp import InvalidInput
from notion_tasks_mcp.actions.edit_list import EditSpec
from notion_tasks_mcp.calls.arguments import parse_arguments
from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.document.wire import block_to_api
from notion_tasks_mcp.editing.edit import Destination, Edit
from notion_tasks_mcp.editing.editor import Editor
from notion_tasks_mcp.markdown import parse_markdown, to_markdown
from tests.pages import body, tree, writes
from tests.trees import random_blocks

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("seed", range(int(os.environ.get("PAGE_SEEDS", "10"))))]


class Scene:
    def __init__(self, emulator, seed):
        self.emulator, self.rng = emulator, random.Random(seed)
        self.home = emulator.add_page(None, "Home")
        self.user = emulator.add_user("Ada", "ada@example.com")
        self.page = self.stored(self.blocks(25))

    def blocks(self, size):
        return random_blocks(self.rng, size=size, users=[self.user], pages=[self.home])

    def stored(self, blocks):
        return self.emulator.add_page(self.home, "Doc", [block_to_api(block) for block in blocks])

    def as_stored(self, blocks):
        """With Notion's own normalising of labels, links and dates."""
        return tree(self.emulator, self.stored(blocks))

    def edit(self, blocks):
        """A random edit that is valid for these blocks, and the same as the editor takes it."""
        rng, every = self.rng, [block for block in walk(blocks) if block.id]
        op = rng.choice(["append", "prepend", "before", "after", "replace", "replace", "delete", "move", "check"])
        spec, target = {"op": op}, rng.choice(every) if every else None
        if target and rng.random() < 0.9:
            aims = [{"block": target.id}] * 2 + [{"section": target.id}] * 3 * bool(target.heading_level)
            spec |= rng.choice(
                aims + [{"find": word, "all": True} for word in target.words.split()[:1] if word.isalnum()]
            )
        if op == "move" and every:
            spec[rng.choice(["before", "after", "into"])] = rng.choice(every).id
        elif op not in ("delete", "check"):
            spec["markdown"] = "new words" if rng.random() < 0.3 else "\n" + to_markdown(self.blocks(rng.randint(1, 8)))
        parsed = parse_arguments(EditSpec, spec)
        to = next((Destination(r, spec[r]) for r in ("before", "after", "into") if r in spec), None)
        markdown = spec.get("markdown", "")
        content = parse_markdown(markdown).blocks
        return spec, Edit(op, parsed.section, parsed.block, parsed.find, markdown, content, parsed.all, to)

    def edits(self, count):
        """Valid edits of the page, and the tree that they make."""
        original, specs, edits = tree(self.emulator, self.page), [], []
        blocks = original
        while len(specs) < count:
            try:
                spec, edit = self.edit(blocks)
                editor = Editor(original, "Doc", [])
                for each in (*edits, edit):
                    editor.apply(each)
            except InvalidInput:
                continue
            specs, edits, blocks = [*specs, spec], [*edits, edit], editor.blocks
        return specs, blocks


async def apply(notion, page, edits):
    """None if the edit is refused for a reason that the design gives."""
    try:
        return await notion.run("editPage", {"page": page, "edits": edits, "overwrite": True})
    except InvalidInput as error:
        assert "synced original" in str(error)
        return None


async def test_writing_back_what_was_read_sends_no_write(notion, emulator, seed):
    scene = Scene(emulator, seed)
    shown = await notion.run("getPage", {"page": scene.page, "maxChars": 1_000_000, "ids": seed % 2 == 0})
    assert await apply(notion, scene.page, [{"op": "replace", "markdown": shown.text}])
    assert writes(emulator) == []


async def test_a_created_page_and_its_copy_hold_the_tree(notion, emulator, seed):
    scene = Scene(emulator, seed)
    blocks = scene.blocks(60)
    made = await notion.run(
        "createPage", {"parent": scene.home, "title": "New", "markdown": "\n" + to_markdown(blocks)}
    )
    copied = await notion.run("copyAndModify", {"page": made.data["id"]})
    assert tree(emulator, made.data["id"]) == tree(emulator, copied.data["id"]) == scene.as_stored(blocks)


async def test_any_edits_leave_exactly_the_edited_tree(notion, emulator, seed):
    scene = Scene(emulator, seed)
    edits, expected = scene.edits(scene.rng.randint(1, 5))
    if await apply(notion, scene.page, edits):
        assert tree(emulator, scene.page) == scene.as_stored(expected)
    else:
        assert writes(emulator) == []


async def test_replacing_the_body_gives_the_new_body(notion, emulator, seed):
    scene = Scene(emulator, seed)
    blocks = tree(emulator, scene.page) + scene.blocks(6)
    blocks = [b for b in scene.rng.sample(blocks, len(blocks) * 3 // 4) if "synced" not in to_markdown([b])]
    assert await apply(notion, scene.page, [{"op": "replace", "markdown": "\n" + to_markdown(blocks)}])
    assert tree(emulator, scene.page) == scene.as_stored(blocks)


async def test_edits_undone_in_reverse_restore_content_and_order(connect, emulator, seed):
    scene, history = Scene(emulator, seed), []
    for _ in range(4):
        before = body(emulator, scene.page), tree(emulator, scene.page)
        result = await apply(connect(), scene.page, scene.edits(scene.rng.randint(1, 3))[0])
        history += [(result.change, before)] if result and result.change else []
    displaced = False
    for change, (markdown, blocks) in reversed(history):
        receipt = (await connect().run("undo", {"change": change})).text
        assert "Left alone" not in receipt
        displaced = displaced or "at the end of its parent" in receipt
        if displaced:
            assert sorted(repr(b.alone().text) for b in walk(tree(emulator, scene.page))) == sorted(
                repr(b.alone().text) for b in walk(blocks)
            )
        else:
            assert tree(emulator, scene.page) == blocks, markdown
