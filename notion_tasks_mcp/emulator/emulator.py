"""The emulator's public face."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import parse_qs

import httpx

from . import (
    comments,
    databases,
    files,
    inspection,
    loopback,
    membership,
    pages,
    rich_text,
    routes,
    schemas,
    seeding,
    shapes,
    tree,
    uploads,
    users,
)
from .call import Call
from .gateway import Gateway
from .seeding import Block
from .shapes import Json
from .store import DATABASE, PAGE, Node, Source
from .transport import Transport

Value = TypeVar("Value")


@dataclass(frozen=True)
class SeededDatabase:
    id: str
    data_source_id: str


def _detached(value: Value) -> Value:
    """A copy as it would arrive over HTTP, sharing nothing with the original."""
    copy: Value = json.loads(json.dumps(value))
    return copy


class Emulator(Gateway):
    """A stateful local Notion.

    Seeding, inspection and `request` see unshared pages too, and are not logged, limited or failed.
    They act as the integration's bot, or as the person whose id is given as `user`.
    """

    def transport(self) -> Transport:
        """For sync and async httpx clients; it answers whatever the host name."""
        return Transport(self)

    def client(self, **options: Any) -> httpx.AsyncClient:
        return httpx.AsyncClient(transport=self.transport(), **options)

    def serve(self, port: int = 0) -> AbstractContextManager[str]:
        """Serve on loopback from a thread, giving the URL (without `/v1`)."""
        return loopback.serve(self, port)

    def unshare(self, record_id: str) -> None:
        """Hide a page, block, database or data source, and all that is in it, from every token."""
        self.store.unshared.add(shapes.uuid(record_id, "id"))

    def share(self, record_id: str) -> None:
        self.store.unshared.discard(shapes.uuid(record_id, "id"))
        self.store.limited.discard(shapes.uuid(record_id, "id"))

    def limit_access(self, record_id: str) -> None:
        """Unshare a page, database or data source, but leave a stripped hit for it in search."""
        self.unshare(record_id)
        self.store.limited.add(shapes.uuid(record_id, "id"))

    def hide_from_search(self, record_id: str) -> None:
        """Leave a page, database or data source out of the search index. It can still be read and listed."""
        self.store.unindexed.add(shapes.uuid(record_id, "id"))

    def assume(self, **outcomes: str) -> None:
        """Choose what Notion does where that is not known. `OUTCOMES` lists the choices."""
        self.assumptions = self.assumptions.changed(outcomes)

    def revoke(self, token: str) -> None:
        self.revoked.add(token)

    def settle(self) -> None:
        """Finish the background work, such as applying templates, without waiting for the clock."""
        with self.store.lock:
            self.store.run_jobs(until=math.inf)

    def request(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        user: str | None = None,
    ) -> Json:
        """One API request, checked as over HTTP. Raises `ApiError` for an error status."""
        path, _, query_string = path.removeprefix("/").removeprefix("v1/").partition("?")
        with self._acting(user, is_seeding=False) as call:
            call.body = _detached(body or {})
            call.query = parse_qs(f"{query_string}&{httpx.QueryParams(query)}")
            return _detached(routes.dispatch(call, method.upper(), f"/v1/{path}"))

    @contextmanager
    def _acting(self, user: str | None = None, *, is_seeding: bool = True) -> Iterator[Call]:
        with self.store.lock:
            if user is not None and user not in self.store.users:
                raise ValueError(f"no user has the id {user}")
            yield self.new_call(user or self.bot_id, sees_everything=True, is_seeding=is_seeding)

    def add_user(self, name: str, email: str | None = None) -> str:
        with self.store.lock:
            return users.add(self.store, name, "person", {"email": email} if email else {})

    def add_page(
        self,
        parent_id: str | None,
        title: str | list[Json],
        children: Iterable[Block] = (),
        *,
        icon: str | Json | None = None,
        cover: Json | None = None,
        properties: Mapping[str, Any] | None = None,
        user: str | None = None,
    ) -> str:
        """A page under a page, block, wiki or data source, or at the top of the workspace."""
        with self._acting(user) as call:
            parent = None if parent_id is None else self.store.sources.get(parent_id) or _node(call, parent_id)
            page = seeding.add_page(call, parent, *_detached([title, icon, cover]))
            if properties:
                seeding.set_values(call, page, properties)
            seeding.add_blocks(call, page, _detached(list(children)), {})
            return page.id

    def add_blocks(self, parent_id: str, blocks: Iterable[Block], *, user: str | None = None) -> list[str]:
        """Append blocks in the shape of a request or of a reply. A string is a paragraph, and can be any rich text."""
        with self._acting(user) as call:
            parent = _node(call, parent_id)
            added = seeding.add_blocks(call, parent, _detached(list(blocks)), {})
            call.touch(parent)
            return [node.id for node in added]

    def add_file(self, name: str, content: bytes) -> str:
        """The id of a finished upload, which never expires."""
        with self._acting() as call:
            return files.add_uploaded(call, name, content, uploads.guess_type(name)).id

    def add_custom_emoji(self, name: str) -> Json:
        """The emoji, in the shape of an icon."""
        with self._acting() as call:
            emoji = {"id": self.store.new_id(), "name": name, "url": f"https://example.com/emoji/{name}.png"}
            return _detached(files.parse_icon(call, {"custom_emoji": emoji}, "icon"))

    def add_database(
        self,
        parent_id: str | None,
        title: str,
        properties: Mapping[str, Any],
        *,
        icon: str | Json | None = None,
        is_inline: bool = False,
        user: str | None = None,
    ) -> SeededDatabase:
        """A database under a page, block or wiki. A property is Notion's definition, or just the name of its type."""
        with self._acting(user) as call:
            parent = (
                {"type": "page_id", "page_id": parent_id} if parent_id else {"type": "workspace", "workspace": True}
            )
            initial = {"properties": _detached(seeding.schema(properties))}
            call.body = {"parent": parent, "title": title, "is_inline": is_inline, "initial_data_source": initial}
            call.body |= {"icon": icon} if icon else {}
            database = routes.dispatch(call, "POST", "/v1/databases")
            return SeededDatabase(database["id"], database["data_sources"][0]["id"])

    def add_wiki(
        self,
        parent_id: str | None,
        title: str,
        children: Iterable[Block] = (),
        *,
        properties: Mapping[str, Any] | None = None,
    ) -> SeededDatabase:
        """A wiki with `children` on its home, and with `properties` beside those that every wiki has."""
        wiki = self.add_database(parent_id, title, {**seeding.WIKI_PROPERTIES, **(properties or {})})
        with self._acting() as call:
            seeding.make_wiki(_source(call, wiki.data_source_id))
        self.add_blocks(wiki.id, children)
        return wiki

    def limit_relation(self, data_source_id: str, name: str) -> None:
        """Limit a relation to one page, as only Notion's app can. The schema does not show it."""
        with self._acting() as call:
            prop = schemas.require(_source(call, data_source_id).properties, name, "name")
            if prop.type != "relation":
                raise ValueError(f"{name} is a {prop.type} property, not a relation")
            prop.config["is_limited_to_one"] = True

    def archive(self, *page_ids: str) -> None:
        """Archive rows, which queries then leave out unless asked. This is not the trash."""
        with self._acting() as call:
            for page_id in page_ids:
                call.page(shapes.uuid(page_id, "id")).content["is_archived"] = True

    def add_linked_database(self, parent_id: str, data_source_id: str, title: str = "Untitled") -> str:
        """A block that shows another database's rows; only its view tells which."""
        with self._acting() as call:
            content = {**databases.blank_content(), "title": rich_text.from_text(title)}
            linked = tree.new_node(call, DATABASE, content, _node(call, parent_id))
            databases.add_view(call, linked, _source(call, data_source_id))
            return linked.id

    def add_rows(
        self,
        data_source_id: str,
        rows: Iterable[Mapping[str, Any]],
        *,
        user: str | None = None,
        start: float | None = None,
        spacing: float = 60,
    ) -> list[str]:
        """Rows of plain values or Notion's write shapes, created `spacing` seconds apart from `start`.

        By default a data source's first row dates from 60 days ago. No row is dated later than now.
        """
        with self._acting(user) as call:
            return seeding.add_rows(call, _source(call, data_source_id), rows, start, spacing)

    def add_template(
        self,
        data_source_id: str,
        name: str,
        children: Iterable[Block] = (),
        *,
        properties: Mapping[str, Any] | None = None,
        is_default: bool = False,
        icon: str | Json | None = None,
    ) -> str:
        with self._acting() as call:
            source = _source(call, data_source_id)
            template = call.page(self.add_page(None, name, children, icon=icon))
            by_name = {prop.name: prop for prop in source.properties.values()}
            changes = seeding.parse_row(call, by_name, properties or {})
            template.parent = source
            template.values.update((prop.id, stored) for prop, stored in changes)
            source.templates.append(template)
            if is_default:
                source.default_template = template
            return template.id

    def add_comment(
        self, parent_id: str, text: str | list[Json], *, user: str | None = None, discussion_id: str | None = None
    ) -> str:
        """Start a thread on a page or block; or reply, if `parent_id` is a comment or `discussion_id` is given."""
        with self._acting(user) as call:
            if parent_id in self.store.comments:
                discussion_id = self.store.comments[parent_id].discussion_id
            thread = {"discussion_id": discussion_id} if discussion_id else {"parent": {"block_id": parent_id}}
            call.body = {**thread, "rich_text": _detached(text)}
            return str(comments.create(call)["id"])

    def id_of(self, title_or_id: str) -> str:
        """The id of the one live page or database with this title. An id is given back as it is."""
        with self._acting() as call:
            found = [
                node.id
                for node in self.store.nodes.values()
                if node.type in (PAGE, DATABASE) and not node.in_trash
                if title_or_id in (tree.title_text(call, node), node.id, node.id.replace("-", ""))
            ]
        if len(found) != 1:
            raise ValueError(f"{len(found)} pages or databases have the title or id {title_or_id!r}")
        return found[0]

    def tree(self, block_id: str) -> list[Json]:
        """The live blocks under a page or block, each with its `children`. Subpages are not entered."""
        with self._acting() as call:
            return _detached(inspection.tree(call, _node(call, block_id)))

    def rows(self, data_source_id: str) -> list[Json]:
        """The live rows as page objects, oldest first, with nothing cut."""
        with self._acting() as call:
            source = _source(call, data_source_id)
            properties = pages.wanted_properties(call, source)
            rows = membership.live_pages_of(self.store, source)
            return _detached([pages.render(call, row, properties, is_cut=False) for row in rows])

    def file_content(self, url: str) -> bytes:
        """The bytes behind a hosted file's link, expired or not."""
        upload = files.upload_at(self.store, url)
        if upload is None:
            raise ValueError(f"not a file that the emulator hosts: {url}")
        return upload.content

    def snapshot(self) -> Json:
        """All live content by id, without times or signatures, for comparing before and after."""
        with self._acting() as call:
            return _detached(inspection.snapshot(call))


def _node(call: Call, node_id: str) -> Node:
    return call.block(shapes.uuid(node_id, "id"))


def _source(call: Call, source_id: str) -> Source:
    return call.source(shapes.uuid(source_id, "data_source_id"))
