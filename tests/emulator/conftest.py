import httpx
import pytest

from notion_tasks_mcp.emulator import Emulator, VirtualClock
from tests.emulator.builders import HEADERS, relation_to


@pytest.fixture
def notion():
    return Emulator(VirtualClock())


@pytest.fixture
def page(notion):
    return notion.add_page(None, "Garden")


@pytest.fixture
def plants(notion, page):
    properties = {
        "Name": "title",
        "Notes": "rich_text",
        "Height": "number",
        "Kind": {"select": ["Tree", "Herb"]},
        "Tags": {"multi_select": ["autumn", "autumn-late"]},
        "Stage": "status",
        "Sown": "date",
        "Hardy": "checkbox",
        "Keeper": "people",
        "Link": "url",
        "Mail": "email",
        "Photos": "files",
        "Added": "created_time",
    }
    return notion.add_database(page, "Plants", properties)


@pytest.fixture
def add_bed(notion, page, plants):
    """Makes a row whose property "Rolled" applies a rollup function to the heights of 30 plants."""

    def add(function):
        rollup = {"relation_property_name": "Plants", "rollup_property_name": "Height", "function": function}
        beds = notion.add_database(page, "Beds", {"Plants": relation_to(plants), "Rolled": {"rollup": rollup}})
        rows = notion.add_rows(plants.data_source_id, [{"Height": height} for height in range(30)])
        return notion.add_page(beds.data_source_id, "South", properties={"Plants": rows})

    return add


@pytest.fixture
def http(notion):
    with httpx.Client(transport=notion.transport(), base_url="http://127.0.0.1/v1/", headers=HEADERS) as client:
        yield client
