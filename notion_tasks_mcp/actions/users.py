"""The workspace's people."""

from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import LongRead, action, arg
from notion_tasks_mcp.calls.paging import page_of_lines
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import shorten
from notion_tasks_mcp.ids import compact, parse_link
from notion_tasks_mcp.notion.people import People, email_of
from notion_tasks_mcp.result import Result


class GetUsers(LongRead):
    query: str = arg("part of a name or e-mail, an id, or me", default="", also=("name", "email", "user", "id"))


@action(example={"query": "ada"}, also=("listUsers", "getUser", "getPeople", "getSelf", "whoami"))
async def get_users(ctx: Context, args: GetUsers) -> Result:
    """List the workspace's people, and this connection's bot."""
    people = People(ctx)
    bot = await people.bot()
    if link := parse_link(args.query):
        users = [await ctx.api.get(f"users/{link.id}")]
    elif fold(args.query) == "me":
        users = [bot, *filter(None, [((bot.get("bot") or {}).get("owner") or {}).get("user")])]
    else:
        everyone = {user["id"]: user for user in [*await people.everyone(), bot] if user}
        users = [u for u in everyone.values() if fold(args.query) in fold(f"{u.get('name') or ''} {email_of(u)}")]
    records = [
        {"id": user["id"], "name": user.get("name") or "Unnamed", "email": email_of(user), "type": user.get("type")}
        for user in users
    ]
    lines = [
        " ".join(filter(None, ["-", r["name"], r["email"], _role(r, bot), compact(r["id"])])) for r in records
    ] or [f'Nobody matches "{shorten(args.query)}".']
    if not link and fold(args.query) != "me" and not people.can_list:
        lines.append("This token may not list users, so people are missing. They can still be named in values.")
    return Result(page_of_lines(lines, args), {"users": records})


def _role(record: Json, bot: Json) -> str:
    if record["id"] == bot.get("id"):
        return "(this connection)"
    return "(bot)" if record["type"] == "bot" else ""
