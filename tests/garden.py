"""A small workspace with a property of every type, and ways to ask about it."""

import time
from dataclasses import dataclass

import pytest

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.emulator import SeededDatabase
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.workspace import dispatcher_of


@dataclass
class Garden:
    home: str
    plants: SeededDatabase
    beds: SeededDatabase
    people: dict
    ids: dict


def relation(database, reverse=None):
    kind = {"dual_property": {"synced_property_name": reverse}} if reverse else {"single_property": {}}
    return {"relation": {"data_source_id": database.data_source_id, **kind}}


def rollup(via, of, function):
    return {"rollup": {"relation_property_name": via, "rollup_property_name": of, "function": function}}


def plant(emulator):
    """Today is Monday 2027-03-01."""
    names = ("Ada Okafor", "Ben Lindqvist", "Ben Ng")
    people = {name: emulator.add_user(name, f"{name.split()[1].lower()}@garden.example") for name in names}
    ada, ben, _ = people.values()
    home = emulator.add_page(None, "Garden")
    beds = emulator.add_database(home, "Beds", {"Area": "number"})
    bed_rows = [{"Name": "North", "Area": 4}, {"Name": "South, sunny", "Area": 6.5}, {"Name": "Spare"}]
    north, south, spare = emulator.add_rows(beds.data_source_id, bed_rows)
    schema = {
        "Stage": {"select": ["Seed", "Sprout", "Done"]},
        "Status": "status",
        "Tags": {"multi_select": ["autumn", "autumn-late", "herb"]},
        "Height": "number",
        "Sown on": "date",
        "Edible": "checkbox",
        "Notes": "rich_text",
        "Keeper": "people",
        "Bed": relation(beds, "Plants"),
        "Link": "url",
        "Mail": "email",
        "Phone": "phone_number",
        "Photos": "files",
        "Spot": "place",
        "Code": {"unique_id": {"prefix": "PL"}},
        "Cost": {"formula": {"expression": 'prop("Height")'}},
        "Tall": {"formula": {"expression": 'prop("Height") > 9'}},
        "Room": rollup("Bed", "Area", "sum"),
        "Areas": rollup("Bed", "Area", "show_original"),
        "Added": "created_time",
        "By": "created_by",
    }
    plants = emulator.add_database(home, "Plants", schema)
    rows = [
        {
            "Name": "Basil",
            "Stage": "Seed",
            "Tags": ["herb", "autumn"],
            "Height": 9,
            "Sown on": "2027-02-27",
            "Edible": True,
            "Notes": "salt | pepper\nand oil",
            "Keeper": [ada],
            "Bed": [north, south],
            "Link": "https://example.com/basil",
            "Mail": "basil@example.com",
            "Phone": "+1 555 0100",
            "Photos": ["https://example.com/leaf.png", emulator.add_file("root.png", b"png")],
            "Spot": {"lat": 52.52, "lon": 13.405, "name": "Shed", "address": "Berlin, Germany"},
        },
        {
            "Name": "Chive",
            "Stage": "Done",
            "Status": "Done",
            "Tags": ["autumn-late"],
            "Height": 10,
            "Sown on": "2027-03-04T23:30:00-05:00",
            "Edible": True,
            "Keeper": [ada, ben],
            "Bed": [north],
        },
        {"Name": "Éclair rose", "Height": 100, "Sown on": {"start": "2027-03-01", "end": "2027-04-02"}},
        {"Name": "Dill", "Stage": "Sprout", "Status": "In progress", "Tags": ["herb"], "Keeper": [ben], "Bed": [south]},
    ]
    ids = dict(zip((row["Name"] for row in rows), emulator.add_rows(plants.data_source_id, rows), strict=True))
    return Garden(home, plants, beds, people, ids | {"North": north, "South": south, "Spare": spare})


@pytest.fixture
def zone(monkeypatch):
    """Sets the machine's time zone, to UTC at first."""

    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    move_to("UTC")
    yield move_to
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def garden(emulator, zone):
    return plant(emulator)


def session_of(notion):
    return Session(dispatcher_of(notion).shared, Activity())


def queries(emulator):
    return [entry for entry in emulator.log if entry.path.endswith("/query")]


async def cells(notion, sql):
    return [tuple(row.values()) for row in (await notion.run("queryDatabase", {"sql": sql})).data["rows"]]


async def titles(notion, where, database="Plants", **more):
    result = await notion.run("queryDatabase", {"database": database, "where": where, **more})
    return [row["Name"] for row in result.data["rows"]]
