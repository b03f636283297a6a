"""References to files (media, icons, covers), and the signed links of hosted ones."""

import hashlib
import re
import unicodedata
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from . import rich_text, shapes, times
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import Store, Upload

LIFETIME = 3600  # seconds, of a signed link and of an upload that is not attached
_STORAGE_ORIGIN = "https://prod-files-secure.s3.us-west-2.amazonaws.com"
_SIGNING_TIME = "%Y%m%dT%H%M%S%z"
_ICON_COLORS = ("lightgray", *shapes.OPTION_COLORS[1:])
_BUILT_IN_ICON = re.compile(rf"https://www\.notion\.so/icons/(?P<name>[^/]+)_(?P<color>{'|'.join(_ICON_COLORS)})\.svg")
_EMOJI_SEQUENCE = re.compile(
    r"[#*0-9]\ufe0f?\u20e3|[\U0001f1e6-\U0001f1ff]{2}"
    r"|.[\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*(\u200d.[\ufe0f\U0001f3fb-\U0001f3ff]*)*"
)


def status_of(upload: Upload, now: float) -> str:
    is_expired = not upload.is_attached and upload.status != "failed" and now >= upload.created + LIFETIME
    return "expired" if is_expired else upload.status


def hosted(upload_id: str) -> Json:
    return {"type": "file", "file": {"upload_id": upload_id}}


def upload_of(call: Call, file: Json) -> Upload:
    return call.store.uploads[file["file"]["upload_id"]]


def add_uploaded(call: Call, name: str, content: bytes, content_type: str | None) -> Upload:
    upload = Upload(**call.stamp(), filename=name, content_type=content_type, status="uploaded", is_attached=True)
    upload.parts[1] = content
    call.store.uploads[upload.id] = upload
    return upload


def attach(call: Call, upload_id: str) -> Json:
    upload = call.find(call.store.uploads, "file upload", upload_id)
    if (status := status_of(upload, call.now)) != "uploaded":
        raise invalid(f"File upload with ID {upload_id} has an invalid status of `{status}`; it must be `uploaded`.")
    if not upload.is_attached:
        upload.is_attached = True
        call.rollbacks.append(lambda: setattr(upload, "is_attached", False))
    return hosted(upload_id)


def kinds(call: Call) -> tuple[str, ...]:
    return ("external", "file_upload", "file") if call.is_seeding else ("external", "file_upload")


def parse(call: Call, kind: str, content: Any, at: str, purpose: str) -> Json:
    """A file given as `external`, `file_upload` or (where that is allowed) `file`."""
    at = f"{at}.{kind}"
    if kind == "file_upload":
        return attach(call, shapes.reference(content, at))
    if kind == "external":
        url = shapes.string(shapes.record(content, at, ("url",))["url"], f"{at}.url", 1)
        return {"type": kind, kind: {"url": url if call.is_seeding else shapes.link(url, f"{at}.url", purpose)}}
    url = shapes.string(shapes.record(content, at, ("url",), ("expiry_time",))["url"], f"{at}.url")
    if upload := upload_at(call.store, url):
        return hosted(upload.id)
    if not call.is_seeding:
        raise invalid(f"{at}.url is not the URL of a file hosted by Notion. Use `external` instead.")
    name = urlsplit(url).path.rpartition("/")[2] or "file"
    return hosted(add_uploaded(call, name, f"stand-in for {name}".encode(), None).id)


def parse_cover(call: Call, value: Any, at: str) -> Json:
    return parse(call, *shapes.variant(value, at, kinds(call)), at, "cover")


def parse_icon(call: Call, value: Any, at: str) -> Json:
    if call.is_seeding and isinstance(value, str):
        value = {"emoji": value}
    kind, content = shapes.variant(value, at, ("emoji", "custom_emoji", "icon", *kinds(call)))
    if kind == "emoji":
        if not is_emoji(shapes.string(content, f"{at}.emoji")):
            raise shapes.mismatch(f"{at}.emoji", "an emoji", content)
    elif kind == "custom_emoji":
        content = rich_text.custom_emoji(call, content, f"{at}.{kind}")
    elif kind == "icon":
        name = shapes.string(shapes.record(content, f"{at}.icon", ("name",), ("color",))["name"], f"{at}.icon.name", 1)
        content = {"name": name, "color": shapes.choice(content.get("color", "gray"), f"{at}.icon.color", _ICON_COLORS)}
    else:
        file = parse(call, kind, content, at, "icon")
        built_in = _BUILT_IN_ICON.fullmatch(content["url"]) if kind == "external" else None
        return {"type": "icon", "icon": built_in.groupdict()} if built_in else file
    return {"type": kind, kind: content}


def parse_decorations(call: Call, *, can_clear: bool) -> Json:
    """The icon and cover in the request's body, where given."""
    parsers = {"icon": parse_icon, "cover": parse_cover}
    return {
        key: None if can_clear and call.body[key] is None else parser(call, call.body[key], f"body.{key}")
        for key, parser in parsers.items()
        if key in call.body
    }


def is_emoji(text: str) -> bool:
    if not _EMOJI_SEQUENCE.fullmatch(text):
        return False
    return len(text) > 1 or unicodedata.category(text) == "So" or "\U0001f300" <= text <= "\U0001faff"


def render(call: Call, file: Json | None) -> Json | None:
    if file is None or file.get("type") != "file":
        return file
    return {**file, "file": signed_link(call, upload_of(call, file))}


def signed_link(call: Call, upload: Upload) -> Json:
    store = call.store
    # Each read by a client gets a link of its own; looking on from Python does not change them.
    store.links_signed += not call.sees_everything
    query = {
        "X-Amz-Date": datetime.fromtimestamp(call.now, UTC).strftime("%Y%m%dT%H%M%SZ"),
        "X-Amz-Expires": str(LIFETIME),
        "X-Amz-Security-Token": str(0 if call.sees_everything else store.links_signed),
    }
    query["X-Amz-Signature"] = _signature(upload, query)
    path = f"/{store.workspace_id}/{upload.id}/{quote(upload.filename or 'file', safe='', errors='replace')}"
    expiry = times.precise(call.now + LIFETIME).replace("+00:00", "Z")
    return {"url": f"{call.origin or _STORAGE_ORIGIN}{path}?{urlencode(query)}", "expiry_time": expiry}


def _signature(upload: Upload, query: dict[str, str]) -> str:
    signed = [query.get(f"X-Amz-{name}") for name in ("Date", "Expires", "Security-Token")]
    return hashlib.sha256(f"{upload.id}{signed}".encode()).hexdigest()


def upload_at(store: Store, url: str) -> Upload | None:
    found = re.search(f"/{store.workspace_id}/([^/]+)/", url)
    return store.uploads.get(found[1]) if found else None


def refusal_of_link(upload: Upload, url: str, now: float) -> str | None:
    query = dict(parse_qsl(urlsplit(url).query))
    if query.get("X-Amz-Signature") != _signature(upload, query):
        return "Access Denied"
    signed_at = datetime.strptime(query["X-Amz-Date"], _SIGNING_TIME).timestamp()
    return "Request has expired" if now >= signed_at + LIFETIME else None
