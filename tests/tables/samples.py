"""Making table files, and reading back what an import made of them."""

import io
import zipfile

from openpyxl import Workbook

from notion_tasks_mcp.properties.values import plain_value


def workbook(*sheets, formats=None):
    """Each sheet is a name and its rows. `formats` are number formats of the first, by cell."""
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets:
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cell, shape in (formats or {}).items():
        book.worksheets[0][cell].number_format = shape
    book.save(data := io.BytesIO())
    return data.getvalue()


def rewritten(data, change):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out := io.BytesIO(), "w", 8, compresslevel=1) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith("sheet1.xml") else old.read(name))
    return out.getvalue()


def stored(emulator, source_id):
    rows = emulator.rows(source_id)
    return [{name: plain_value(value, {}) for name, value in row["properties"].items()} for row in rows]


class Importer:
    def __init__(self, emulator, notion, folder):
        self.emulator, self.notion, self.folder = emulator, notion, folder
        self.home = emulator.add_page(None, "Home")

    async def __call__(self, table, name="table.csv", **more):
        """Bytes go through a file."""
        given = {"table": table}
        if isinstance(table, bytes):
            (self.folder / name).write_bytes(table)
            given = {"file": name}
        self.result = await self.notion.run("importTable", {"parent": self.home, "title": "Seeds", **given, **more})
        self.text, self.types = self.result.text, self.result.data["types"]
        return stored(self.emulator, self.result.data["dataSourceId"])

    def schema(self):
        return self.emulator.request("GET", f"data_sources/{self.result.data['dataSourceId']}")["properties"]
