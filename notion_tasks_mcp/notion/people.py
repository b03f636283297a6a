"""People, by name, e-mail, id or `me`."""

from collections.abc import Iterable
from uuid import UUID

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import Ambiguous, NotFound, NotionError, did_you_mean, listing, shorten
from notion_tasks_mcp.ids import compact, parse_link
from notion_tasks_mcp.notion.objects import is_absent
from notion_tasks_mcp.notion.session import Session

LIST_LASTS_SECONDS = 300
_WORTH_A_LISTING = 3


def email_of(user: Json) -> str:
    return (user.get("person") or {}).get("email") or ""


def is_me(name: str) -> bool:
    return fold(name) in ("me", "@me")


class People:
    """Some tokens may not list users, and the list omits guests, so those seen in values are remembered too."""

    def __init__(self, session: Session) -> None:
        self._api = session.api
        self._cache = session.shared.cache
        self._known: dict[str, Json] = self._cache.setdefault("people", {})
        self._listed_in_this_call = False
        self._nameless: set[str] = set()

    def see(self, user: Json) -> None:
        if user.get("name"):
            self._known[compact(user["id"])] = user

    async def everyone(self) -> list[Json]:
        await self._list(max_age=LIST_LASTS_SECONDS)
        return list(self._known.values())

    @property
    def can_list(self) -> bool:
        return not self._cache.get("people_denied")

    async def bot(self) -> Json:
        """Whom the token acts as."""
        if "bot" not in self._cache:
            self._cache["bot"] = await self._api.get("users/me")
            self.see(self._cache["bot"])
        bot: Json = self._cache["bot"]
        return bot

    async def my_person(self) -> str:
        """The id of the person behind the token."""
        bot = await self.bot()
        person = bot if bot.get("type") == "person" else ((bot.get("bot") or {}).get("owner") or {}).get("user")
        if not person:
            names = listing(user["name"] for user in await self.everyone() if user.get("type") == "person")
            advice = f"Name the person: {names}" if names else "Name the person by id"
            raise NotFound(f'This token belongs to an integration, so "me" is nobody. {advice}.')
        self.see(person)
        return str(person["id"])

    async def find(self, name: str) -> str:
        """The dashed id."""
        if link := parse_link(name):
            return link.id
        if is_me(name):
            return await self.my_person()
        await self._list(max_age=LIST_LASTS_SECONDS)
        if not self._matches(name) and self.can_list:
            await self._list(max_age=0)
        matches = self._matches(name)
        if len(matches) == 1:
            return str(UUID(matches[0]["id"]))
        if matches:
            choices = listing((f"{u['name']} {email_of(u) or compact(u['id'])}" for u in matches), 6, "; ")
            raise Ambiguous(f'{len(matches)} people match "{shorten(name)}". Use an e-mail or id: {choices}')
        names = sorted(user["name"] for user in self._known.values() if user.get("type") != "bot")
        known = f" People: {listing(names)}." if names else ""
        limited = "" if self.can_list else " This token may not list users; an id always works."
        raise NotFound(f'No person is called "{shorten(name)}".{did_you_mean(name, names)}{known}{limited}')

    async def called(self, full_name: str) -> str | None:
        """The dashed id of the one person who has exactly this name."""
        people = [user for user in await self.everyone() if user.get("type") != "bot"]
        namesakes = [user for user in people if fold(user["name"]) == fold(full_name)]
        return str(UUID(namesakes[0]["id"])) if len(namesakes) == 1 else None

    async def name_of(self, user_id: str) -> str:
        """The id, where Notion withholds the name."""
        return (await self.names_of([user_id]))[compact(user_id)]

    async def names_of(self, user_ids: Iterable[str]) -> dict[str, str]:
        """By compact id."""
        keys = {compact(user_id) for user_id in user_ids}
        if len(keys - self._known.keys()) >= _WORTH_A_LISTING:
            await self._list(max_age=LIST_LASTS_SECONDS)
        for key in sorted(keys - self._known.keys())[:1]:  # one first, to learn whether the token may ask at all
            await self._retrieve(key)
        await each(self._retrieve, sorted(keys - self._known.keys()))
        return {key: self._known[key]["name"] if key in self._known else key for key in keys}

    def _matches(self, name: str) -> list[Json]:
        wanted = fold(name.strip().removeprefix("@"))
        users = list(self._known.values()) if wanted else []
        exact = [user for user in users if wanted in (fold(user["name"]), fold(email_of(user)))]
        found = exact or [user for user in users if f"{fold(user['name'])} ".startswith(f"{wanted} ")]
        return [user for user in found if user.get("type") != "bot"] or found

    async def _list(self, max_age: float) -> None:
        now, listed_at = self._api.clock.time(), self._cache.get("people_listed_at")
        if self._listed_in_this_call or (listed_at is not None and now - listed_at < max_age):
            return
        try:
            users = await self._api.results("GET", "users")
        except NotionError as error:
            if not _is_denied(error):
                raise
            users = []
        for user in users:
            self.see(user)
        self._cache.update(people_listed_at=now, people_denied=not users)
        self._listed_in_this_call = True

    async def _retrieve(self, key: str) -> None:
        if self._nameless & {key, "everyone"}:
            return
        self._nameless.add(key)
        try:
            self.see(await self._api.get(f"users/{UUID(key)}"))
        except NotionError as error:
            if _is_denied(error):
                self._nameless.add("everyone")
            elif not is_absent(error):
                raise


def _is_denied(error: NotionError) -> bool:
    return error.status == 403 and bool(error.code)
