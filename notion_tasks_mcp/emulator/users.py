"""People and bots."""

from operator import itemgetter

from . import envelopes
from .call import Call
from .errors import ApiError
from .shapes import Json
from .store import Store


def add(store: Store, name: str, kind: str, details: Json) -> str:
    user_id = store.new_id()
    store.users[user_id] = {"object": "user", "id": user_id, "name": name, "avatar_url": None, "type": kind}
    store.users[user_id][kind] = details
    return user_id


def render(call: Call, user_id: str) -> Json:
    """A user as it appears inside another object."""
    known = call.store.users.get(user_id) if call.sees_user_details else None
    return known or {"object": "user", "id": user_id}


def name_of(call: Call, user_id: str) -> str:
    return str(render(call, user_id).get("name", "Anonymous"))


def require(call: Call, user_id: str) -> str:
    if user_id not in call.store.users and not call.is_seeding:
        message = (
            f"Could not find user with ID: {user_id}. Make sure your integration has capabilities to read user "
            "information. With those capabilities, only members and guests in the integration's workspace are visible."
        )
        raise ApiError(404, "object_not_found", message, integration_id=call.user_id)
    return user_id


def retrieve(call: Call, user_id: str) -> Json:
    user = call.store.users[require(call, user_id)]
    if user_id != call.user_id or user["type"] != "bot":
        return user
    bot = {
        "owner": {"type": "workspace", "workspace": True},
        "workspace_name": "Emulated workspace",
        "workspace_id": call.store.workspace_id,
        "workspace_limits": {"max_file_upload_size_in_bytes": call.max_upload_bytes},
    }
    return {**user, "bot": bot}


def me(call: Call) -> Json:
    return retrieve(call, call.user_id)


def list_all(call: Call) -> Json:
    people_first = sorted(call.store.users.values(), key=lambda user: user["type"] == "bot")
    shown, cursor = envelopes.one_page(call, people_first, itemgetter("id"))
    return envelopes.listing("user", [retrieve(call, user["id"]) for user in shown], cursor)
