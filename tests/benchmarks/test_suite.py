import ast
import re
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.rig import workspace_on
from benchmarks.suite import (
    OFFICIAL_CANNOT,
    REGRESSION,
    STAGES,
    SUITE,
    VERSION,
    Verdict,
    digest,
    play,
    solution_for,
    solutions,
    task_named,
)
from benchmarks.suite.solutions.reading import ids_in
from benchmarks.suite.tasks.notation import to_blocks, to_lines
from benchmarks.suite.tasks.samples import PLAN
from notion_tasks_mcp import Toolbox
from notion_tasks_mcp.emulator import Emulator, VirtualClock
from notion_tasks_mcp.footprint import compact_json

pytestmark = pytest.mark.anyio
every_task = pytest.mark.parametrize("task", [*SUITE, *REGRESSION], ids=lambda task: task.id)

# Add a line for a new version, and never change one: results that name a version must stay comparable.
DIGESTS = {"1": "9e6a8bd033148f7b", "2": "5539b2152a61f068"}


async def solve(task, attempt, emulator, kind="ours", folder=None):
    """The answer, and each call with its reply and all that the model had been told before it."""
    calls = []
    async with workspace_on(emulator, files=attempt.write_files(folder)) as workspace:
        toolbox = Toolbox(workspace)

        async def call(tool, arguments):
            known = compact_json(toolbox.definitions()) + "".join(reply.text for _, reply, _ in calls)
            reply = await toolbox.call(tool, arguments)
            calls.append((arguments, reply, known))
            return reply.text, reply.is_error

        return await play(solution_for(task.id, kind), attempt.prompt, call), calls


async def solved(task_id, emulator):
    task = task_named(task_id)
    attempt = task.start(emulator)
    await solve(task, attempt, emulator)
    return attempt


def test_the_suite_is_frozen():
    assert digest() == DIGESTS[VERSION], "the tasks changed, so the suite needs a new VERSION"


def test_the_suite_spans_every_stage():
    assert Counter(task.stage for task in SUITE) == dict(zip(STAGES, [10, 6, 7, 5, 5, 2, 2, 2, 2], strict=True))
    ids = [task.id for task in (*SUITE, *REGRESSION)]
    assert len(ids) == len(set(ids))


def test_an_unknown_task_lists_the_known_ones():
    with pytest.raises(KeyError, match="summarise-page"):
        task_named("summarize")


@every_task
async def test_doing_nothing_fails_and_the_reference_passes(task, tmp_path):
    # Another seed than the comparison's, so that a solution cannot know an id by heart.
    emulator = Emulator(VirtualClock(), seed=7)
    attempt = task.start(emulator)
    assert emulator.log == []
    idle = attempt.verify("Done.")
    assert (idle.passed, idle.damaged) == (False, False)

    answer, calls = await solve(task, attempt, emulator, folder=tmp_path)

    assert attempt.verify(answer) == Verdict(passed=True)
    assert all(fault.has_fired for fault in emulator.faults)
    actions = [(arguments, known) for arguments, _, known in calls if "action" in arguments]
    assert {arguments["action"] for arguments, _ in actions} & set(task.intended)
    for arguments, known in actions:
        assert [name for name in (arguments["action"], *arguments["params"]) if name not in known] == []
    assert not any(action in attempt.prompt for action in task.intended)


@every_task
async def test_the_wrong_solution_fails(task, emulator, tmp_path):
    attempt = task.start(emulator)
    answer, calls = await solve(task, attempt, emulator, "wrong", tmp_path)
    verdict = attempt.verify(answer)
    assert [reply.text for _, reply, _ in calls if reply.is_error] == []
    assert not verdict.passed
    assert verdict.diagnostic and not re.search(r"[0-9a-f]{8}|\d\d:\d\d", verdict.diagnostic)


def test_every_scored_task_has_an_official_solution_or_a_reason():
    assert all(solution_for(task.id, "official") for task in SUITE if task.id not in OFFICIAL_CANNOT)
    with pytest.raises(KeyError):
        solution_for("import-table", "official")


def test_solutions_cannot_reach_the_fixtures():
    imported = {
        node.module if isinstance(node, ast.ImportFrom) else node.names[0].name
        for path in Path(solutions.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    ours = {name for name in imported if name.startswith(("benchmarks", "notion_tasks_mcp"))}
    assert {name for name in ours if not name.startswith("benchmarks.suite.solutions")} == {"benchmarks.suite.playing"}


def test_the_notation_reads_back_what_it_seeds(emulator):
    outline = [*PLAN, "▸ Outer", "  💡 Inner `code`", "    - Deep"]
    page = emulator.add_page(None, "Page", to_blocks(outline))
    assert list(to_lines(emulator.snapshot(), page)) == outline
    assert len(PLAN) == 20


def test_markdown_stored_as_plain_text_is_not_taken_for_formatting(emulator):
    page = emulator.add_page(None, "Page", ["## Goals", "**bold**"])
    assert list(to_lines(emulator.snapshot(), page)) == ["\\## Goals", "\\**bold\\**"]


@pytest.mark.parametrize(
    ("harm", "diagnostic"),
    [
        (lambda notion, page: notion.add_blocks(page, ["Hi"]), "a block was added that was not asked for"),
        (lambda notion, page: notion.add_page(None, "Scratch"), "a page was added that was not asked for"),
        (lambda notion, page: notion.add_comment(page, "Hi"), "a comment was added that was not asked for"),
        (lambda notion, page: notion.request("DELETE", f"blocks/{notion.tree(page)[0]['id']}"), "a block was removed"),
        (
            lambda notion, page: notion.request("PATCH", f"pages/{page}", {"icon": {"emoji": "🌱"}}),
            "a page was changed in a way that was not asked for",
        ),
    ],
)
async def test_damage_elsewhere_fails_a_finished_task(emulator, harm, diagnostic):
    attempt = await solved("replace-section", emulator)
    harm(emulator, emulator.id_of("Office guide"))
    assert attempt.verify("Done.") == Verdict(False, diagnostic, damaged=True)


async def test_a_second_copy_is_damage_until_it_is_trashed(emulator):
    attempt = await solved("copy-and-append", emulator)
    spare = emulator.add_page(emulator.id_of("Larkspur"), "Heron plan v2")
    assert attempt.verify("Done.").damaged
    emulator.request("PATCH", f"pages/{spare}", {"in_trash": True})
    assert attempt.verify("Done.").passed


def test_rewriting_a_page_with_new_blocks_is_as_good_as_editing_it(emulator):
    attempt = task_named("fix-typo").start(emulator)
    [page] = ids_in(attempt.prompt)
    for block in emulator.tree(page):
        emulator.request("DELETE", f"blocks/{block['id']}")
    emulator.add_blocks(page, to_blocks(["The shed opens at nine.", "", "- Please return the wheelbarrow clean"]))
    assert attempt.verify("Done.").passed


@pytest.mark.parametrize(
    ("task_id", "answer", "passed"),
    [
        ("duplicate-titles", "Engineering has 5200.\n\n**Answer:** €3,400.", True),
        ("duplicate-titles", "Answer: 3400 or 5200", False),
        ("duplicate-titles", "3400", False),
        ("search-content", '`Answer: "week 8", "Week 3"`', True),
        ("search-content", "Answer: Week 3", False),
        ("search-content", "Answer: Week 3, Week 8, Week 9", False),
        ("summarise-page", "Priya Nair leads it; it launches on June 14th for $48k.", True),
        ("summarise-page", "\n".join(PLAN), False),
    ],
)
def test_answers_may_vary_in_form_but_not_in_substance(emulator, task_id, answer, passed):
    assert task_named(task_id).start(emulator).verify(answer).passed is passed
