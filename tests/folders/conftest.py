import pytest

from tests.pages import add_page


@pytest.fixture
def files(tmp_path):
    (tmp_path / "files").mkdir()
    return tmp_path / "files"


@pytest.fixture
def notion(connect, files):
    return connect(files=files)


@pytest.fixture
def home(emulator):
    return add_page(emulator, "Home")


@pytest.fixture
def save(files):
    def write(contents, folder="in"):
        for name, content in contents.items():
            path = files / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder

    return write


@pytest.fixture
def imported(notion, home, save):
    """Saves files, and imports their folder."""

    async def run(contents, **params):
        return await notion.run("importPages", {"path": save(contents), "parent": home} | params)

    return run
