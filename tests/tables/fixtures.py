import pytest

from tests.tables.samples import Importer


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    return tmp_path / "files"


@pytest.fixture
def notion(connect, folder):
    return connect(files=folder)


@pytest.fixture
def imported(emulator, notion, folder):
    return Importer(emulator, notion, folder)
