import pytest

from notion_tasks_mcp.cli import main
from notion_tasks_mcp.emulator import Emulator
from tests.pages import add_page


@pytest.fixture
def emulator(monkeypatch, tmp_path):
    emulator = Emulator()
    monkeypatch.setenv("NOTION_TOKEN", "ntn_test")
    monkeypatch.setenv("NOTION_TASKS_RATE", "0")
    monkeypatch.setenv("NOTION_TASKS_STATE_DIR", str(tmp_path))
    add_page(emulator, "Notes", "Hello", parent=add_page(emulator, "Home"))
    add_page(emulator, "Other")
    with emulator.serve() as url:
        monkeypatch.setenv("NOTION_BASE_URL", url)
        yield emulator


@pytest.fixture
def mirror(emulator, capsys):
    def run(*words):
        status = main(["mirror", *words])
        return status, "".join(capsys.readouterr())

    return run


def test_fill_show_and_clear(mirror, emulator, tmp_path, monkeypatch):
    assert mirror() == (0, f"This token has no mirror in {tmp_path / 'mirrors'}.\n")
    assert mirror("fill", "--root", "Home")[1].startswith("The mirror holds 2 of 2 pages, after ")
    assert mirror("fill")[1].startswith("The mirror holds 3 of 3 pages, after ")
    emulator.log.clear()
    state = mirror()[1]
    assert ("Knows 2 pages" in state, "Holds 3 whole bodies" in state, "at most 1024 MB" in state) == (True,) * 3
    monkeypatch.setenv("NOTION_TOKEN", "ntn_other")
    assert "Other tokens have 2 mirrors" in mirror("clear")[1]
    monkeypatch.delenv("NOTION_TOKEN")
    assert (mirror("clear")[0], mirror("fill")[0]) == (1, 1)
    assert mirror("clear", "--all")[1].startswith("Deleted 2 mirrors")
    assert (list((tmp_path / "mirrors").iterdir()), emulator.log) == ([], [])


def test_fill_shows_its_progress(mirror, monkeypatch):
    monkeypatch.setattr("notion_tasks_mcp.cli.progress.SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr("notion_tasks_mcp.changes.jobs.PROGRESS_INTERVAL_SECONDS", -1)
    assert "0 of 2 pages" in mirror("fill", "--under", "Home")[1].splitlines()


def test_fill_says_when_the_mirror_is_full(mirror, monkeypatch):
    monkeypatch.setattr("notion_tasks_mcp.mirror.store.FULL_SHARE", 0)
    status, said = mirror("fill")
    assert (status, said.splitlines()[1]) == (1, "It is full. Fill a part of the workspace with --under.")


def test_fill_refuses_to_work_for_nothing(mirror, emulator, tmp_path):
    assert mirror("fill", "--mirror", "off")[1].startswith('The mirror is set to "off"')
    assert mirror("clear", "--under", "Home") == (1, "--under is for `mirror fill`.\n")
    (tmp_path / "mirrors").write_text("in the way")
    assert mirror("fill")[1].startswith("The mirror cannot be kept in")
    assert emulator.log == []
