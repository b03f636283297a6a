import pytest

from tests.pages import block


@pytest.fixture
def handbook(emulator):
    """A page of four toggles, last edited an hour ago."""
    toggles = [block("toggle", f"Topic {number}", [f"Answer {number}"]) for number in range(4)]
    page = emulator.add_page(None, "Handbook", toggles)
    emulator.clock.advance(3600)
    return page


@pytest.fixture
def ask(emulator):
    """Gives a call's text, and the number of requests that it made."""

    async def run(notion, action, **params):
        start = len(emulator.log)
        result = await notion.run(action, params)
        return result.text, len(emulator.log) - start

    return run


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "state" / "mirrors"


@pytest.fixture
def on_disk(folder):
    """Every byte of every mirror's files."""
    return lambda: b"".join(path.read_bytes() for path in folder.glob("*"))
