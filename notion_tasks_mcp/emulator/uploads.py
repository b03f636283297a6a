"""The file upload endpoints, and the list of custom emojis."""

import mimetypes
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from pathlib import PurePosixPath

from . import envelopes, files, shapes, times
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import Upload

MIN_PART_BYTES, MAX_PART_BYTES = 5 * 2**20, 20 * 2**20
MAX_NAME_BYTES = 900
_EXTENSIONS = (
    "aac adts mid midi mp3 mpga m4a m4b oga ogg opus wav wma weba flac pdf txt csv tsv json doc dot docx dotx xls xlt "
    "xla xlsx xltx ppt pot pps ppa pptx potx rtf md markdown html htm epub xml css odt ods odp ics yaml yml zip gz tar "
    "7z bz2 rar gif heic jpeg jpg png svg tif tiff webp ico bmp avif apng amv asf wmv avi f4v flv gifv m4v mp4 mkv "
    "webm mov qt mpeg ogv 3gp 3g2"
)
# Where Notion's name for a type is not the one that Python guesses.
_TYPES_BY_EXTENSION = {".wav": "audio/wav", ".mp4": "application/mp4"}


@dataclass
class FilePart:
    """The field of a multipart form that holds a file."""

    filename: str | None
    content_type: str
    content: bytes


def guess_type(filename: str) -> str:
    known = _TYPES_BY_EXTENSION.get(PurePosixPath(filename).suffix.lower())
    return known or mimetypes.guess_type(filename)[0] or "application/octet-stream"


def render(call: Call, upload: Upload) -> Json:
    status, authorship = files.status_of(upload, call.now), envelopes.authorship(upload)
    reply = {
        "object": "file_upload",
        "id": upload.id,
        "created_time": authorship["created_time"],
        "created_by": {"id": upload.created_by, "type": call.store.users[upload.created_by]["type"]},
        "last_edited_time": authorship["last_edited_time"],
        "expiry_time": None if upload.is_attached else times.to_minute(upload.created + files.LIFETIME),
        **envelopes.trash_state(call, upload),
        "status": status,
        "filename": upload.filename,
        "content_type": upload.content_type,
        "content_length": sum(map(len, upload.parts.values())) if upload.parts else None,
    }
    if status == "pending":
        reply["upload_url"] = envelopes.api_url(call, f"file_uploads/{upload.id}/send")
    if upload.mode == "multi_part":
        reply["number_of_parts"] = {"total": upload.part_count, "sent": len(upload.parts)}
        reply["complete_url"] = envelopes.api_url(call, f"file_uploads/{upload.id}/complete")
    if upload.mode == "external_url" and status != "pending":
        error = {"type": "download_error", "code": "file_upload_invalid_url", "message": "Could not fetch the URL."}
        outcome = {"type": "error", "error": error} if status == "failed" else {"type": "success", "success": {}}
        reply["file_import_result"] = {**outcome, "imported_time": times.precise(upload.edited)}
    return reply


def _check_name(filename: str) -> None:
    if len(filename.encode(errors="replace")) > MAX_NAME_BYTES:
        raise invalid(f"The filename is longer than {MAX_NAME_BYTES} bytes.")
    extension = PurePosixPath(filename).suffix.lower().removeprefix(".")
    if extension and extension not in _EXTENSIONS.split():
        raise invalid(f"Provided filename has an extension that is not supported for the File Upload API: .{extension}")


def _check_type(call: Call, content_type: str) -> None:
    media_type = content_type.partition(";")[0].strip().lower()
    refuses_unregistered = call.assumptions.unregistered_content_types == "all_refused"
    if media_type == "audio/x-wav" or (refuses_unregistered and "/x-" in media_type):
        raise invalid(f"The content type {media_type} is not supported for the File Upload API.")


def create(call: Call) -> Json:
    body = call.body
    needs = {"single_part": (), "multi_part": ("number_of_parts", "filename"), "external_url": ("external_url",)}
    mode = shapes.choice(body.get("mode", "single_part"), "body.mode", needs)
    shapes.record(body, "body", needs[mode], ("mode", "filename", "content_type"))
    filename, content_type = (
        shapes.string(body[key], f"body.{key}", 1) if key in body else None for key in ("filename", "content_type")
    )
    _check_name(filename or "")
    _check_type(call, content_type or "")
    upload = Upload(**call.stamp(), filename=filename, content_type=content_type, mode=mode)
    upload.content_type = content_type or (filename and guess_type(filename))
    upload.part_count = shapes.integer(body.get("number_of_parts", 1), "body.number_of_parts", 1, 10_000)
    if mode == "external_url":
        url = shapes.string(body["external_url"], "body.external_url")
        if not url.startswith("https://") or filename is None:
            raise invalid("Importing a file needs an HTTPS external_url and a filename.")
        call.store.schedule(0, lambda: _finish_import(call, upload, url))
    call.store.uploads[upload.id] = upload
    return render(call, upload)


def _finish_import(call: Call, upload: Upload, url: str) -> None:
    """Nothing is fetched. Notion's own signed links fail, since they do not answer the HEAD that it checks with."""
    if files.upload_at(call.store, url):
        upload.status = "failed"
    else:
        upload.status, upload.parts = "uploaded", {1: f"stand-in for {url}".encode(errors="replace")}


def _pending(call: Call, upload_id: str) -> Upload:
    upload = call.find(call.store.uploads, "file upload", upload_id)
    if (status := files.status_of(upload, call.now)) != "pending":
        raise invalid(f"File upload with ID {upload_id} is not pending; its status is `{status}`.")
    return upload


def send(call: Call, upload_id: str) -> Json:
    upload = _pending(call, upload_id)
    is_multi_part = upload.mode == "multi_part"
    form = shapes.record(call.body, "body", ("file", "part_number") if is_multi_part else ("file",), ("part_number",))
    if not isinstance(part := form["file"], FilePart):
        raise shapes.mismatch("body.file", "a file in a multipart form", part)
    given = str(form.get("part_number", 1))
    number = shapes.integer(int(given) if given.isdecimal() else given, "body.part_number", 1, upload.part_count)
    size = len(part.content)
    others = sum(len(content) for other, content in upload.parts.items() if other != number)
    if size > MAX_PART_BYTES or size + others > call.max_upload_bytes:
        raise invalid(f"The file is too large: the limit is {min(MAX_PART_BYTES, call.max_upload_bytes)} bytes.")
    if number < upload.part_count and size < MIN_PART_BYTES:
        raise invalid(f"Every part but the last must have at least {MIN_PART_BYTES} bytes.")
    _check_name(filename := upload.filename or part.filename or "file")
    _check_type(call, part.content_type)
    upload.filename, upload.content_type = filename, upload.content_type or part.content_type
    upload.parts[number], upload.edited = part.content, call.now
    if not is_multi_part:
        upload.status = "uploaded"
    return render(call, upload)


def complete(call: Call, upload_id: str) -> Json:
    upload = _pending(call, upload_id)
    if upload.mode != "multi_part" or len(upload.parts) < upload.part_count:
        raise invalid(f"Expected {upload.part_count} parts of a multi-part upload, but got {len(upload.parts)}.")
    upload.status = "uploaded"
    return render(call, upload)


def retrieve(call: Call, upload_id: str) -> Json:
    return render(call, call.find(call.store.uploads, "file upload", upload_id))


def list_all(call: Call) -> Json:
    found = [upload for upload in reversed(call.store.uploads.values()) if upload.created_by == call.user_id]
    if status := call.parameter("status"):
        shapes.choice(status, "query.status", ("pending", "uploaded", "expired", "failed"))
        found = [upload for upload in found if files.status_of(upload, call.now) == status]
    shown, cursor = envelopes.one_page(call, found, attrgetter("id"))
    return envelopes.listing("file_upload", [render(call, upload) for upload in shown], cursor)


def list_custom_emojis(call: Call) -> Json:
    found = [emoji for emoji in call.store.custom_emojis.values() if call.parameter("name") in (None, emoji["name"])]
    shown, cursor = envelopes.one_page(call, found, itemgetter("id"))
    reply = envelopes.listing("custom_emoji", list(shown), cursor)
    del reply["custom_emoji"]
    return reply
