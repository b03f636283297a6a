"""What the workspace that a backup is restored into has of all that the backup only names."""

from collections import defaultdict
from collections.abc import Iterable

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.folders.backup.format import Manifest, Person
from notion_tasks_mcp.ids import parse_id
from notion_tasks_mcp.notion.objects import Item, ObjectKind
from notion_tasks_mcp.notion.people import People, email_of
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.rows.views import unless_refused

Named = tuple[ObjectKind, str]


async def workspace_of(session: Session) -> str:
    """A personal token is not told its workspace's id, so its own stands for that."""
    me = await People(session).bot()
    return str((me.get("bot") or {}).get("workspace_id") or me["id"])


class Destination:
    """Each `find` asks Notion, and fills the attribute that answers from then on."""

    def __init__(self, session: Session, manifest: Manifest) -> None:
        self.objects: set[Named] = set()
        self.people: dict[str, str] = {}
        """By their ids in the backup, as are the emoji."""
        self.emoji: dict[str, str] = {}
        self.found_by_name: list[str] = []
        self._session = session
        self._manifest = manifest

    async def get(self, kind: ObjectKind, item_id: str) -> Item | None:
        """None unless the token can see it, within the root and outside the trash."""
        item = await unless_refused(self._session.objects.get(kind, item_id)) if parse_id(item_id) else None
        return item if item and not item.in_trash and await self._session.reach.holds(item) else None

    async def find_objects(self, wanted: Iterable[Named]) -> None:
        named = sorted(set(wanted))
        found = await each(lambda one: self.get(*one), named)
        self.objects.update(one for one, item in zip(named, found, strict=True) if item)

    async def find_emoji(self, wanted: dict[str, str]) -> None:
        """`wanted` has the name of each, by its id."""
        if not wanted:
            return
        listed = await unless_refused(self._session.api.results("GET", "custom_emojis")) or []
        ids, by_name = {emoji["id"] for emoji in listed}, {emoji["name"]: emoji["id"] for emoji in listed}
        for emoji_id, name in wanted.items():
            if found := by_name.get(name) or (emoji_id if emoji_id in ids else None):
                self.emoji[emoji_id] = found

    async def find_people(self, user_ids: set[str], group_ids: set[str]) -> None:
        if not (user_ids or group_ids):
            return
        people = People(self._session)
        await people.everyone()
        await people.names_of(filter(parse_id, user_ids))  # the list leaves guests out
        directory = _Directory(await people.everyone())
        is_same_workspace = await workspace_of(self._session) == self._manifest.workspace
        for user_id in sorted(user_ids):
            person = self._manifest.people.get(user_id)
            found = directory.same(user_id, person)
            if person and not found and (found := directory.namesake(person)):
                self.found_by_name.append(person.name)
            # A token that may not look at people can still name those of its own workspace.
            if found := found or (user_id if is_same_workspace and not people.can_list else None):
                self.people[user_id] = found
        if is_same_workspace:
            self.people |= {group_id: group_id for group_id in group_ids}


class _Directory:
    def __init__(self, users: list[Json]) -> None:
        self._by_id = {user["id"]: user for user in users}
        self._by_email = {fold(email_of(user)): user["id"] for user in users if email_of(user)}
        self._by_name: defaultdict[str, list[Json]] = defaultdict(list)
        for user in users:
            self._by_name[fold(user["name"])].append(user)

    def same(self, user_id: str, person: Person | None) -> str | None:
        """By e-mail, or else by id."""
        found: str | None = self._by_email.get(fold(person.email)) if person else None
        return found or (user_id if user_id in self._by_id else None)

    def namesake(self, person: Person) -> str | None:
        """The only one of that name, unless their e-mail shows them to be someone else."""
        named = self._by_name[fold(person.name)]
        is_doubtful = len(named) != 1 or (person.email and email_of(named[0]))
        return None if is_doubtful else str(named[0]["id"])
