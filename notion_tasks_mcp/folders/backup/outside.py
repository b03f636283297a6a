"""Fitting a backup to where it is restored.

It names people, custom emoji, and pages that it does not hold. Notion refuses a whole request for one that it does not
know, so each is looked for first, and becomes its counterpart there, or text that says what it was.
"""

import json
from collections.abc import Iterator

from anyio.to_thread import run_sync

from notion_tasks_mcp.document.richtext import Json, Span, text_to_api
from notion_tasks_mcp.folders.backup.contents import Contents
from notion_tasks_mcp.folders.backup.destination import Destination, Named
from notion_tasks_mcp.folders.backup.format import Manifest, Record, mention_in, original_of
from notion_tasks_mcp.folders.backup.gaps import Gaps
from notion_tasks_mcp.ids import ANY_ID, compact, parse_link, url_of
from notion_tasks_mcp.notion.objects import ObjectKind, Page, Source
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.rows.visible_schema import whole_schema

NO_PERSON = "Not found in this workspace, so their mentions are text and no property names them"
BY_NAME = "Taken to be the people of the same name here"
NO_EMOJI = "Custom emoji that this workspace lacks are text, or as icons linked images"
NO_PAGE = "Neither in the backup nor within reach, so mentions of them are plain links"
NO_ROW = "Links to rows that are not restored, or not within reach, are left out of"
NO_ORIGINAL = "A synced block whose original is not within reach is an original itself, in"
NO_VIEW = "Not restored, as it filters by someone who is not in this workspace"
REORDERED = "A two-way relation has all its links, but perhaps in another order"
TO_THE_HOLDER = "Links to a linked database lead to the page that holds it, in"
_LINKABLE: tuple[ObjectKind, ...] = ("page", "database", "comment")


class Outside:
    def __init__(self, contents: Contents, manifest: Manifest, destination: Destination, gaps: Gaps) -> None:
        self._contents = contents
        self._records = contents.records
        self._manifest = manifest
        self._destination = destination
        self._gaps = gaps
        linked = {record.id for record in self._records.values() if not (record.is_page or record.data_sources)}
        self._restored = self._records.keys() - linked
        """A linked database is made last, and only if its data is there, so nothing can name it."""
        placed = ((block["id"], record) for record in self._records.values() for block in record.subpages())
        self._holders = {block_id: record for block_id, record in placed if block_id in linked}
        """The page on which each linked database stands."""

    async def fit(self) -> None:
        """Changes the records."""
        await self._destination.find_objects(await run_sync(self._originals_and_sources))
        await run_sync(self._settle_mirrors)
        await run_sync(self._forget_lost_relations)
        named = await run_sync(self._named)
        await self._destination.find_objects(named.objects)
        await self._destination.find_people(named.users, named.groups)
        await self._destination.find_emoji(named.emoji)
        for name in self._destination.found_by_name:
            self._gaps.add(BY_NAME, name)
        await run_sync(self._rewrite)

    def _originals_and_sources(self) -> set[Named]:
        blocks = list(self._contents.blocks())
        originals = set(filter(None, map(original_of, blocks))) - {block["id"] for block in blocks}
        schemas = [whole_schema(Source(source.data_source)) for source in self._contents.sources()]
        targets = {field.target for schema in schemas for field in schema.fields if field.target}
        outside: set[Named] = {("data_source", target) for target in targets - {schema.id for schema in schemas}}
        return outside | {("block", original) for original in originals}

    def _settle_mirrors(self) -> None:
        """Where the original is lost, the first mirror takes its place, with the content that it showed."""
        restored = {block["id"] for block in self._contents.blocks()}
        heirs: dict[str, str] = {}
        for record in self._records.values():
            for block in Contents({record.id: record}).blocks():
                if (original := original_of(block)) is None:
                    continue
                if original in heirs or original in restored or ("block", original) in self._destination.objects:
                    block["synced_block"]["synced_from"]["block_id"] = heirs.get(original, original)
                    block["children"] = []
                elif "children" in block:
                    heirs[original], block["synced_block"]["synced_from"] = block["id"], None
                    self._gaps.add(NO_ORIGINAL, f'"{record.title}"')

    def _forget_lost_relations(self) -> None:
        """The copy leaves out a relation whose database is not there, so its rows need not be looked for."""
        restored = {source.data_source["id"]: set(source.rows) for source in self._contents.sources()}
        for source in self._contents.sources():
            rows = [Page(self._records[row_id].object) for row_id in source.rows]
            for field in (each for each in whole_schema(Source(source.data_source)).fields if each.type == "relation"):
                if field.target in restored:
                    self._keep_links_among(restored[field.target], field, rows)
                elif ("data_source", field.target) not in self._destination.objects:
                    for row in rows:
                        del row.properties[field.name]

    def _keep_links_among(self, targets: set[str], relation: Field, rows: list[Page]) -> None:
        """A relation to a restored database can name only its restored rows, even where the original of another is."""
        for row in rows:
            links = row.value(relation)["relation"]
            self._keep_links(row, relation.name, [link for link in links if link["id"] in targets])
            if len(links) > 1 and "dual_property" in relation.config:
                self._gaps.add(REORDERED, relation.name)

    def _keep_links(self, row: Page, name: str, kept: list[Json]) -> None:
        links = row.properties[name]["relation"]
        if len(kept) < len(links):
            self._gaps.add(NO_ROW, f"{name} of {row.label}")
        links[:] = kept

    def _named(self) -> "_Named":
        named = _Named()
        for record in self._records.values():
            named.add(record, self._manifest)
        named.objects = {(kind, item_id) for kind, item_id in named.objects if item_id not in self._records}
        return named

    def _rewrite(self) -> None:
        for record in self._records.values():
            self._rewrite_values(Page(record.object))
            record.views = [view for old in record.views for view in self._with_present_people(record, old)]
            for part in record.parts():
                self._lead_past_linked_database(part, record)
                if mention := mention_in(part):
                    self._rewrite_mention(part, mention)
                elif _emoji_of(part.get("icon")):
                    part["icon"] = self._icon(part["icon"]["custom_emoji"])
                elif (target := _link_target(part)) and not self._is_there(target):
                    self._gaps.add(NO_PAGE, compact(target[1]))
                    link = text_to_api([Span(url_of(target[1]), link=url_of(target[1]))])
                    part.update(type="paragraph", paragraph={"rich_text": link}, link_to_page=None)

    def _lead_past_linked_database(self, part: Json, record: Record) -> None:
        """`part` may be a mention, a link block or whatever has an address."""
        if not self._holders:
            return
        target = mentioned(mention_in(part) or {}) or _link_target(part)
        link = parse_link(part["url"]) if isinstance(part.get("url"), str) and "object" not in part else None
        holder = self._holders.get(target[1] if target else link.id if link else "")
        if holder is None:
            return
        self._gaps.add(TO_THE_HOLDER, f'"{record.title}"')
        if link:
            part["url"] = url_of(holder.id)
        elif mention_in(part):
            as_text(part, url_of(holder.id))
        else:
            part["link_to_page"] = {"type": "page_id", "page_id": holder.id}

    def _is_there(self, target: Named) -> bool:
        return target[1] in self._restored or target in self._destination.objects

    def _rewrite_values(self, page: Page) -> None:
        for people in page.bodies("people").values():
            people[:] = [user | {"id": found} for user in people if (found := self._person(user))]
        for name, links in page.bodies("relation").items():
            self._keep_links(page, name, [link for link in links if self._is_there(("page", link["id"]))])

    def _person(self, user: Json) -> str | None:
        found = self._destination.people.get(user["id"])
        if found is None:
            person = self._manifest.people.get(user["id"])
            self._gaps.add(NO_PERSON, person.name if person else user.get("name") or compact(user["id"]))
        return found

    def _with_present_people(self, record: Record, view: Json) -> Iterator[Json]:
        found = self._destination.people
        if not _people_in(view, self._manifest) <= found.keys():
            self._gaps.add(NO_VIEW, f'the view "{view.get("name")}" of "{record.title}"')
            return
        yield json.loads(ANY_ID.sub(lambda named: found.get(named[0], named[0]), json.dumps(view)))

    def _rewrite_mention(self, run: Json, mention: Json) -> None:
        if user := mention.get("user"):
            if found := self._person(user):
                user["id"] = found
            else:
                as_text(run)
        elif emoji := _emoji_of(mention):
            if found := self._emoji(emoji):
                emoji["id"] = found
            else:
                as_text(run)
        elif (target := mentioned(mention)) and not self._is_there(target):
            self._gaps.add(NO_PAGE, f'"{run.get("plain_text")}"')
            as_text(run, url_of(target[1]))

    def _emoji(self, emoji: Json) -> str | None:
        found = self._destination.emoji.get(emoji["id"])
        if found is None:
            self._gaps.add(NO_EMOJI, f":{emoji.get('name')}:")
        return found

    def _icon(self, emoji: Json) -> Json | None:
        if found := self._emoji(emoji):
            return {"type": "custom_emoji", "custom_emoji": {"id": found}}
        return {"type": "external", "external": {"url": emoji["url"]}} if emoji.get("url") else None


class _Named:
    """What records name and do not hold. Their authors are not among it, since nothing is written as them."""

    def __init__(self) -> None:
        self.objects: set[Named] = set()
        self.users: set[str] = set()
        self.groups: set[str] = set()
        self.emoji: dict[str, str] = {}

    def add(self, record: Record, manifest: Manifest) -> None:
        page = Page(record.object)
        for user in (user for people in page.bodies("people").values() for user in people):
            (self.groups if user.get("object") == "group" else self.users).add(user["id"])
        self.objects.update(("page", link["id"]) for links in page.bodies("relation").values() for link in links)
        self.users.update(user_id for view in record.views for user_id in _people_in(view, manifest))
        for part in record.parts():
            mention = mention_in(part) or {}
            if target := mentioned(mention) or _link_target(part):
                self.objects.add(target)
            elif "user" in mention:
                self.users.add(mention["user"]["id"])
            elif emoji := _emoji_of(part):
                self.emoji[emoji["id"]] = emoji.get("name", "")


def mentioned(mention: Json) -> Named | None:
    """The page or database, if it is the mention of one."""
    return next(((kind, mention[kind]["id"]) for kind in _LINKABLE if mention.get("type") == kind), None)


def as_text(run: Json, link: str | None = None) -> None:
    """Turns a mention into its label, in the same style."""
    del run["mention"]
    run.update(type="text", text={"content": run.get("plain_text") or link or "", "link": link and {"url": link}})


def _emoji_of(part: object) -> Json | None:
    return part["custom_emoji"] if isinstance(part, dict) and part.get("type") == "custom_emoji" else None


def _link_target(part: Json) -> Named | None:
    target = part["link_to_page"] if part.get("type") == "link_to_page" else {}
    return next(((kind, target[f"{kind}_id"]) for kind in _LINKABLE if f"{kind}_id" in target), None)


def _people_in(view: Json, manifest: Manifest) -> set[str]:
    filters = json.dumps([view.get("filter"), view.get("quick_filters")])
    return manifest.people.keys() & ANY_ID.findall(filters)
