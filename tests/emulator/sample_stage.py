"""Build the workspace that one recorded exchange needs, from what its request and its reply show."""

import json
import re
from urllib.parse import parse_qsl, unquote, urlencode

import httpx

from notion_tasks_mcp.emulator import Emulator, VirtualClock
from tests.emulator.builders import HEADERS

UUID = re.compile(r"[0-9a-f]{8}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{12}")
FORMULAS = {"date": "now()", "number": "1", "string": '"a"', "boolean": "true"}
COMPUTED = (
    "formula",
    "rollup",
    "unique_id",
    "button",
    "created_time",
    "created_by",
    "last_edited_time",
    "last_edited_by",
)
VERIFIED_UNTIL = {"expired": "2027-01-01T00:00Z", "verified": "2028-01-01T00:00Z"}
LISTED = ("title", "rich_text", "people", "relation")


def entries(value, parent_key=None):
    """Every key and value at any depth, with the key of the object or list that holds them."""
    if isinstance(value, list):
        for item in value:
            yield from entries(item, parent_key)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield parent_key, key, item
            yield from entries(item, key)


def option_as_sent(option, config):
    sent = {"name": option["name"], "color": option["color"]}
    for group, name in zip(config.get("groups", ()), ("To-do", "In progress", "Complete"), strict=False):
        if option["id"] in group["option_ids"]:
            sent["group"] = name
    return sent


class Stage:
    def __init__(self, sample):
        self.notion = Emulator(VirtualClock(), max_upload_bytes=2**30)
        self.sample, self.request, self.reply = sample, sample["request"] or {}, sample["response"]
        self.path, _, query = sample["path"].removeprefix("/v1/").partition("?")
        self.query = parse_qsl(query)
        self.ids, self.form = {}, {}
        self.home = self.notion.add_page(None, "Home")
        self.related = self.notion.add_database(self.home, "Related", {"Tags": "multi_select"})
        if sample["status"] == 200:
            self._add_what_is_named([self.request, self.reply])
            getattr(self, f"_prepare_{self.path.partition('/')[0]}")()

    def send(self, client):
        headers = {"Authorization": "Bearer test", "Notion-Version": self.sample["version"]}
        url = self.translated(f"http://127.0.0.1/v1/{self.path}?{urlencode(self.query)}")
        body = self.form or {"json": self.translated(self.sample["request"])}
        return client.request(self.sample["method"], url, headers=headers, **body)

    def translated(self, value):
        return json.loads(UUID.sub(lambda found: self.ids.get(found[0].replace("-", ""), found[0]), json.dumps(value)))

    def _stand_in(self, recorded_id, new_id):
        self.ids[recorded_id.replace("-", "")] = new_id

    def _stand_in_for_path(self, new_id):
        self._stand_in(UUID.search(self.path)[0], new_id)

    def _add_what_is_named(self, value):
        for holder, key, item in entries(value):
            if isinstance(item, str) and UUID.fullmatch(item) and (new_id := self._add_one(holder, key)):
                self._stand_in(item, new_id)

    def _add_one(self, holder, key):
        match holder, key:
            case ("link_to_page" | "parent", "page_id") | ("page", "id"):
                return self.home
            case (_, "database_id") | ("database", "id"):
                return self.related.id
            case "relation", "data_source_id":
                return self.related.data_source_id
            case "relation", "id":
                return self.notion.add_page(self.related.data_source_id, "Related row")
            case "people" | "user", "id":
                return self.notion.add_user("Ada", "ada@example.com")
            case "file_upload", "id":
                return self.notion.add_file("a.png", b"png")
            case "after_block", "id":
                return self.notion.add_blocks(self.home, ["Before"])[0]
            case "synced_from", "block_id":
                original = {"synced_block": {"synced_from": None}, "children": ["Shared"]}
                return self.notion.add_blocks(self.notion.add_page(None, "Original"), [original])[0]
        return None

    def _container_for(self, item):
        """A page or a block, whichever the recorded item was in."""
        page = self.notion.add_page(None, "Holder")
        if item["parent"]["type"] == "block_id":
            return self.notion.add_blocks(page, [{"toggle": {"rich_text": "Holder"}}])[0]
        return page

    def _author(self, cells, key):
        """A person if the recorded values name one under this key, or else None for the bot."""
        is_person = any(holder == key and item == "person" for holder, _, item in entries(cells))
        return self.notion.add_user("Ada", "ada@example.com") if is_person else None

    def _follow_cursor(self, first_id):
        self.query = [(name, first_id if name == "start_cursor" else value) for name, value in self.query]

    def _prepare_blocks(self):
        blocks = self.translated(self.reply.get("results", [self.reply]))
        parent = self._container_for(blocks[0])
        if "results" not in self.reply:
            self._stand_in_for_path(self.notion.add_blocks(parent, blocks)[0])
            return
        self._stand_in_for_path(parent)
        if self.sample["method"] == "GET":
            self.notion.add_blocks(parent, blocks)
            return
        # The reply to an append runs on into the blocks that were already there.
        if after := self.request.get("position", {}).get("after_block"):
            self._stand_in(after["id"], self.notion.add_blocks(parent, ["Before"])[0])
        self.notion.add_blocks(parent, blocks[len(self.request["children"]) :])

    def _definitions(self, cells):
        """A schema for the values of a page."""
        schema = {}
        for name, cell in cells.items():
            kind, config = cell["type"], {}
            if kind == "status":
                config = {"options": [{"name": cell[kind]["name"]}]} if cell[kind] else {}
            elif kind == "relation":
                config = {"data_source_id": self.related.data_source_id, "single_property": {}}
            elif kind == "formula":
                config = {"expression": FORMULAS[cell[kind]["type"]]}
            elif kind == "unique_id":
                config = {"prefix": cell[kind]["prefix"]}
            elif kind == "rollup":
                schema["Rolled"] = {"relation": {"data_source_id": self.related.data_source_id, "single_property": {}}}
                config = {"relation_property_name": "Rolled", "rollup_property_name": "Tags"}
                config["function"] = cell[kind]["function"]
            schema[name] = {kind: config}
        return schema

    def _add_row(self, source_id, cells):
        values = {}
        for name, cell in self.translated(cells).items():
            kind, value = cell["type"], cell[cell["type"]]
            if kind == "rollup":
                values["Rolled"] = self.notion.add_rows(self.related.data_source_id, [{"Tags": "Tag"}])
            elif kind == "multi_select":
                values[name] = [option["name"] for option in value]
            elif kind in ("select", "status"):
                values[name] = value and value["name"]
            elif kind == "verification":
                values[name] = {"state": "verified", "date": {**value["date"], "end": VERIFIED_UNTIL[value["state"]]}}
            elif kind not in COMPUTED:
                values[name] = value
        creator = self._author(cells, "created_by") or self._author(cells, "verified_by")
        [row] = self.notion.add_rows(source_id, [values], user=creator)
        self.notion.request("PATCH", f"pages/{row}", user=self._author(cells, "last_edited_by"))
        return row

    def _add_source_of(self, cells):
        return self.notion.add_database(self.home, "Rows", self._definitions(cells)).data_source_id

    def _add_page(self, page):
        cells, kind = page["properties"], page["parent"]["type"]
        if kind in ("data_source_id", "database_id"):
            page_id = self._add_row(self._add_source_of(cells), cells)
        else:
            parent = None if kind == "workspace" else self._container_for(page)
            page_id = self.notion.add_page(parent, cells["title"]["title"])
        self._decorate(page_id, page)
        return page_id

    def _decorate(self, page_id, page):
        editor = self._author(page["properties"], "last_edited_by")
        for key in ("icon", "cover"):
            if picture := page[key]:
                is_hosted = picture["type"] == "file"
                sent = {"file_upload": {"id": self.notion.add_file("a.png", b"png")}} if is_hosted else picture
                self.notion.request("PATCH", f"pages/{page_id}", {key: sent}, user=editor)

    def _prepare_pages(self):
        if "/properties/" in self.path:
            self._prepare_property()
        elif self.path.endswith("/markdown"):
            edit = self.request[self.request["type"]]
            selected = edit.get("after") or edit.get("content_range", "")
            body = {
                "parent": {"page_id": self.home},
                "markdown": f"{selected}\nText",
            }
            self._stand_in_for_path(self.notion.request("POST", "pages", body)["id"])
        elif "parent" in self.request:
            self._prepare_destination()
        else:
            self._stand_in_for_path(self._add_page(self.reply))

    def _prepare_destination(self):
        if recorded_id := self.request["parent"].get("data_source_id"):
            source_id = self._add_source_of(self.reply["properties"])
            self._stand_in(recorded_id, source_id)
            template = self.notion.add_template(source_id, "Template", is_default=True)
            self._stand_in(self.request.get("template", {}).get("template_id", ""), template)
        if self.path.endswith("/move"):
            self._stand_in_for_path(self.notion.add_page(None, "Moved"))

    def _prepare_property(self):
        """The property is named after its recorded id, since the emulator draws ids of its own."""
        name, cell = unquote(self.path.rpartition("/")[2]), self.reply.get("property_item", self.reply)
        if cell["type"] in LISTED:
            items = [item[cell["type"]] for item in self.reply["results"]]
            if cell["type"] == "rich_text":  # runs of one style would merge
                items = [{**item, "annotations": {"bold": index % 2 == 0}} for index, item in enumerate(items)]
            unseen = [{"equation": {"expression": "x"}}] if cell["type"] == "rich_text" and cell["next_url"] else []
            cell = {**cell, cell["type"]: [*items, *unseen]}
        self._stand_in_for_path(self._add_row(self._add_source_of({name: cell}), {name: cell}))
        self._follow_cursor("item-0")

    def _schema_of(self, properties):
        """A schema for the one that was read or sent."""
        schema = {}
        for name, prop in properties.items():
            kind, config = prop["type"], prop[prop["type"]]
            if "options" in config:
                config = {"options": [option_as_sent(option, config) for option in config["options"]]}
            elif kind == "relation":
                config = {"data_source_id": self.related.data_source_id, config["type"]: {}}
            elif kind == "formula":
                config = {"expression": "now()"}
            elif kind == "rollup":
                config = {key: config[key] for key in ("relation_property_name", "rollup_property_name", "function")}
            schema[name] = {kind: config, "description": prop.get("description")}
        return schema

    def _add_rolled_properties(self):
        rolled = {
            name: {"number": {}}
            for _, key, name in entries([self.request, self.reply])
            if key == "rollup_property_name"
        }
        self.notion.request("PATCH", f"data_sources/{self.related.data_source_id}", {"properties": rolled})

    def _add_database(self, recorded, schema):
        title = "".join(part["plain_text"] for part in recorded["title"])
        database = self.notion.add_database(self.home, title, schema, icon=recorded["icon"])
        settings = {key: recorded[key] for key in ("description", "cover") if recorded.get(key)}
        self.notion.request("PATCH", f"databases/{database.id}", settings)
        return database

    def _prepare_databases(self):
        self._add_rolled_properties()
        if self.sample["method"] != "POST":
            self._stand_in_for_path(self._add_database(self.reply, {}).id)

    def _prepare_data_sources(self):
        self._add_rolled_properties()
        if self.path.endswith("/query"):
            self._prepare_query()
        elif self.path.endswith("/templates"):
            source_id = self.related.data_source_id
            self._stand_in_for_path(source_id)
            first, _ = (self.notion.add_template(source_id, name) for name in ("First", "Second"))
            self._follow_cursor(first)
        elif self.sample["method"] != "POST":
            schema = self._schema_of(self.reply["properties"])
            for name, change in self.request.get("properties", {}).items():
                if change is None or "name" in change:
                    schema[name] = schema.pop(change["name"]) if change else "number"
                else:
                    del schema[name]
            self._stand_in_for_path(self._add_database(self.reply, schema).data_source_id)

    def _prepare_query(self):
        rows = self.reply["results"]
        cells = rows[0]["properties"]
        source_id = self._add_source_of(cells)
        self._stand_in_for_path(source_id)
        statuses = {row["properties"][name]["status"]["name"] for row in rows for name in self._named(cells, "status")}
        options = {"status": {"options": [{"name": name} for name in sorted(statuses)]}}
        changes = dict.fromkeys(self._named(cells, "status"), options)
        if wanted := self.request.get("filter"):
            changes[wanted["property"]] = {
                "select": {"options": [{"name": name} for name in wanted["select"]["equals"]]}
            }
        self.notion.request("PATCH", f"data_sources/{source_id}", {"properties": changes})
        # Unsorted rows come newest first. One more goes at each end that the recorded page did not reach.
        before = rows[:1] if "start_cursor" in self.request else []
        after = rows[-1:] if self.reply["has_more"] else []
        for row in reversed([*before, *rows, *after]):
            self._decorate(self._add_row(source_id, row["properties"]), row)
        if before:
            first_page = self.notion.request("POST", f"data_sources/{source_id}/query", {"page_size": 1})
            self._stand_in(self.request["start_cursor"], first_page["next_cursor"])
        names = {unquote(cell["id"]): name for name, cell in cells.items()}
        self.query = [(key, names[value]) for key, value in self.query]

    @staticmethod
    def _named(cells, kind):
        return [name for name, cell in cells.items() if cell["type"] == kind]

    def _prepare_search(self):
        self._add_rolled_properties()
        for hit in reversed(self.reply["results"]):
            self._add_database(hit, self._schema_of(hit["properties"]))

    def _prepare_comments(self):
        comments = self.reply.get("results", [self.reply])
        parent = self._container_for(comments[0])
        made = [self.notion.add_comment(parent, self.translated(comment["rich_text"])) for comment in comments]
        self._stand_in(comments[0]["id"], made[0])
        self._stand_in(comments[0]["discussion_id"], self.notion.request("GET", f"comments/{made[0]}")["discussion_id"])
        self._stand_in(dict(self.query).get("block_id", ""), parent)

    def _prepare_users(self):
        users = self.reply.get("results", [self.reply])
        for user in users:
            if user["type"] == "person":
                self._stand_in(user["id"], self.notion.add_user(user["name"], user["person"].get("email")))

    def _prepare_file_uploads(self):
        if self.path == "file_uploads":
            return
        body, parts = {"filename": self.reply["filename"]}, self.reply.get("number_of_parts", {"sent": 1})
        if "total" in parts:
            body |= {"mode": "multi_part", "number_of_parts": parts["total"]}
        elif "file_import_result" in self.reply:
            body |= {"mode": "external_url", "external_url": "https://example.com/a"}
        upload_id = self.notion.request("POST", "file_uploads", body)["id"]
        self._stand_in_for_path(upload_id)
        file = (self.reply["filename"], bytes(5 * 2**20), self.reply["content_type"])
        forms = [{"files": {"file": file}, "data": {"part_number": n + 1}} for n in range(parts["sent"])]
        if self.path.endswith("/send"):
            self.form = forms.pop()
        if "total" in parts:
            with httpx.Client(transport=self.notion.transport(), headers=HEADERS) as client:
                for form in forms:
                    client.post(f"http://127.0.0.1/v1/file_uploads/{upload_id}/send", **form).raise_for_status()
