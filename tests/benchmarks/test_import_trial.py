"""The trial must see each kind of fault."""

from pathlib import PurePosixPath

import pytest

from benchmarks.import_trial.__main__ import compared, trial_of
from benchmarks.import_trial.sources import source_of
from tests.pages import add_page

FILES = {"a.md": "Sow [[b#Care|leeks]] under glass\n\n:::tip\nWater\n:::", "b.md": "x\n\n## Care"}


@pytest.mark.anyio
async def test_a_good_import_passes(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    trial = await trial_of(tmp_path, tmp_path)
    assert (trial.has_passed, trial.counts["internal links"], trial.counts["words"]) == (True, 1, 7)


def test_a_bad_one_is_counted(emulator):
    sources = {PurePosixPath(name): source_of(PurePosixPath(name), text.encode()) for name, text in FILES.items()}
    sources[PurePosixPath("c.md")] = source_of(PurePosixPath("c.md"), b"c")
    b = add_page(emulator, "b", FILES["b.md"])
    a = add_page(emulator, "a", f"Sow [leeks](https://www.notion.so/{b.replace('-', '')})\n\n\\:::tip Water")
    trial = compared(emulator, sources, {"byFile": {"a.md": a, "b.md": b}, "problems": {}})
    faults = ("refused", "words lost", "links broken", "markers unnamed")
    assert ([trial.counts[kind] for kind in faults], trial.has_passed) == ([1, 2, 1, 1], False)
