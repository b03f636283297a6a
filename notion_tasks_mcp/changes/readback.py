"""Finding out whether a write that got no clear answer was saved."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.changes.steps import Append, Bound, Create, Move, RemoveBlock, Restore, Step, Trash, Update
from notion_tasks_mcp.document.identity import fingerprint, wording
from notion_tasks_mcp.document.richtext import Json, text_from_api
from notion_tasks_mcp.document.wire import block_from_api
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.ids import parse_id
from notion_tasks_mcp.notion.content import LiveContent
from notion_tasks_mcp.notion.objects import Page, get_if_there, parent_of
from notion_tasks_mcp.rows.comparing import holds_values

# Notion cuts times to the minute, and our estimate of its clock is a second or two out.
CLOCK_MARGIN_SECONDS = 5


def start_of_minute(moment: float) -> str:
    return datetime.fromtimestamp((moment - CLOCK_MARGIN_SECONDS) // 60 * 60, UTC).isoformat()


class ReadBack:
    def __init__(self, api: Api, is_known: Callable[[str], bool]) -> None:
        self._api = api
        self._is_known = is_known
        self.rows_seen: set[str] = set()

    def committed(self, step: Step, details: Mapping[str, Any]) -> Bound | None:
        """What Notion's error reply says was saved."""
        if isinstance(step, Append) and len(ids := _ids(details.get("committed_child_ids"))) == len(step.blocks):
            return step.bind(ids)
        if isinstance(step, Create) and step.kind == "page" and (ids := _ids(details.get("committed_resource_id"))):
            return {step.id: ids[0]}
        return None

    async def copies(self, step: Step, since: float) -> list[Bound]:
        """One entry for each time that the step took effect. Empty also for a step that is safe to send again."""
        match step:
            case Append():
                return await self._appended(step)
            case Create():
                return [step.bound(raw) for raw in await self._created(step, since)]
            case Trash() | RemoveBlock():
                path = step.path if isinstance(step, Trash) else f"blocks/{step.block.id}"
                found = await get_if_there(self._api, path)
                saved = found is None or bool(found.get("in_trash"))
            case Restore():
                saved = (await get_if_there(self._api, step.path) or {}).get("in_trash") is False
            case Move():
                saved = parent_of((await self._api.get(step.path)).get("parent")) == parent_of(step.to)
            case Update(kind="data_source"):
                saved = _has_schema_change(await self._api.get(step.path), step.body)
            case _:
                saved = False
        return [{}] if saved else []

    async def has_live_parent(self, step: Step) -> bool:
        holder = step.thread_on if isinstance(step, Create) else None
        found = await get_if_there(self._api, f"blocks/{holder}") if holder else None
        return found is not None and not found.get("in_trash")

    async def _whole(self, listed: list[Json], path: str, key: str) -> list[Json]:
        """A partial object could be the very one that is looked for, so it must not count as absent."""
        whole = []
        for raw in listed:
            is_enough = key in raw or self._is_known(raw["id"])
            whole.append(raw if is_enough else await self._api.get(f"{path}/{raw['id']}"))
            if not is_enough and key not in whole[-1]:
                raise NotionError("Notion shows this token too little to tell whether the write was saved.")
        return whole

    async def _children(self, parent_id: str) -> list[Json]:
        return await self._whole(await self._api.results("GET", f"blocks/{parent_id}/children"), "blocks", "type")

    async def _appended(self, step: Append) -> list[Bound]:
        siblings = (await self._children(step.parent_id))[step.skip :]
        prints = [None if self._is_known(raw["id"]) else fingerprint(block_from_api(raw)) for raw in siblings]
        wanted = [fingerprint(block) for block in step.blocks]
        found, index = [], 0
        while index < len(siblings):
            is_alike = siblings[index]["id"] not in step.lookalikes and prints[index : index + len(wanted)] == wanted
            if is_alike and await self._ours([siblings[index]]):
                found.append(step.bind([raw["id"] for raw in siblings[index : index + len(wanted)]]))
                index += len(wanted)
            else:
                index += 1
        return found

    async def _created(self, step: Create, since: float) -> list[Json]:
        earliest = datetime.fromisoformat(start_of_minute(since))

        def is_new(raw: Json) -> bool:
            made = raw.get("created_time")
            in_time = made is None or datetime.fromisoformat(made) >= earliest
            return in_time and raw["id"] not in step.lookalikes and not self._is_known(raw["id"])

        return await self._ours(await self._matching(step, since, is_new))

    async def _ours(self, found: list[Json]) -> list[Json]:
        if any("created_by" in raw for raw in found) and (bot := await own_author(self._api)):
            found = [raw for raw in found if raw.get("created_by", {"id": bot})["id"] == bot]
        return found

    async def _matching(self, step: Create, since: float, is_new: Callable[[Json], bool]) -> list[Json]:
        parent = step.body.get("parent") or {}
        if step.kind == "comment":
            holder = step.thread_on or parent.get("page_id") or parent.get("block_id")
            comments = await self._api.results("GET", "comments", query={"block_id": holder})
            comments = await self._whole(comments, "comments", "rich_text")
            said = wording(text_from_api(step.body["rich_text"]))
            return [c for c in comments if is_new(c) and wording(text_from_api(c["rich_text"])) == said]
        if step.kind == "view":
            listed = await self._api.results("GET", "views", query={"data_source_id": step.body["data_source_id"]})
            views = [await self._api.get(f"views/{view['id']}") for view in listed if is_new(view)]
            return [v for v in views if is_new(v) and (v["name"], v["type"]) == (step.body["name"], step.body["type"])]
        if step.kind == "data_source":
            listed = (await self._api.get(f"databases/{parent['database_id']}"))["data_sources"]
            return [source for source in listed if is_new(source) and source["name"] == step.title]
        if step.source_id:
            candidates = list(filter(is_new, await self._rows_since(step, since)))
        else:
            blocks = await self._children(parent["page_id"])
            fresh = [block for block in blocks if block.get("type") == f"child_{step.kind}" and is_new(block)]
            if step.kind == "database":
                titled = [block for block in fresh if block["child_database"]["title"].strip() == step.title.strip()]
                return [await self._api.get(f"databases/{block['id']}") for block in titled]
            candidates = [await self._api.get(f"pages/{block['id']}") for block in fresh]
        candidates = await self._whole(candidates, "pages", "properties")
        pages = [raw for raw in candidates if holds_values(Page(raw), step.body["properties"])]
        return [raw for raw in pages if await self._starts_with_children(raw["id"], step)]

    async def _rows_since(self, step: Create, since: float) -> list[Json]:
        conditions: list[Json] = [
            {"timestamp": "created_time", "created_time": {"on_or_after": start_of_minute(since)}}
        ]
        title = next(value["title"] for value in step.body["properties"].values() if "title" in value)
        if words := [word for item in title if "text" in item for word in item["text"]["content"].split()]:
            conditions.append({"property": "title", "title": {"contains": max(words, key=len)[:100]}})
        columns = {"filter_properties": list(dict.fromkeys(["title", *step.body["properties"]]))[:100]}
        path = f"data_sources/{step.source_id}/query"
        rows = await self._api.results("POST", path, {"filter": {"and": conditions}}, columns)
        self.rows_seen.update(row["id"] for row in rows)
        return [row for row in rows if row["object"] == "page"]

    async def _starts_with_children(self, page_id: str, step: Create) -> bool:
        if not step.children:
            return True
        first = (await LiveContent(self._api).children(page_id))[: len(step.children)]
        return list(map(fingerprint, first)) == list(map(fingerprint, step.children))


async def own_author(api: Api) -> str | None:
    """The bot's id, if Notion credits our writes to it. A personal token acts as its creator."""
    try:
        me = await api.get("users/me")
    except NotionError as error:
        if error.status in (403, 404) and error.code:
            return None
        raise
    owner = (me.get("bot") or {}).get("owner") or {}
    return str(me["id"]) if owner.get("type") == "workspace" else None


def _ids(given: str | list[str] | None) -> list[str]:
    """A value of `additional_data` is a string or a list of them."""
    return [parse_id(item) or item for item in ([given] if isinstance(given, str) else given or ()) if item]


def _has_schema_change(source: Json, body: Json) -> bool:
    """True only if a patch that removes, renames or adds properties shows; any other is safe to send again."""
    if "properties" not in source:
        return False
    names = source["properties"].keys()
    by_key = {key: p for p in source["properties"].values() for key in (p["id"], unquote(p["id"]), p["name"])}
    signs = []
    for key, patch in (body.get("properties") or {}).items():
        if patch is None:
            signs.append(key not in by_key)
        elif key not in by_key:
            signs.append(patch.get("name") in names)
        elif "relation" in patch:
            signs.append(by_key[key]["type"] == "relation")
    return bool(signs) and all(signs)
