"""Files that a document holds in its own text, as `data:` URLs."""

import mimetypes
import re
from base64 import b64decode
from urllib.parse import unquote_to_bytes

_START = re.compile(r"data:(?P<type>[\w.+-]++/[\w.+-]++)(?P<options>[^,]{0,100}+),", re.IGNORECASE)


def is_data_url(target: str) -> bool:
    return _START.match(target) is not None


def data_url_file(url: str) -> tuple[str, bytes]:
    """A name for the file, and its bytes. Raises `ValueError` if they are damaged."""
    start = _START.match(url)
    if start is None:
        raise ValueError("not a data: URL")
    content = unquote_to_bytes(url[start.end() :])
    if start["options"].lower().endswith(";base64"):
        content = b64decode(b"".join(content.split()).rstrip(b"=") + b"==")
    if not content:
        raise ValueError("no content")
    family, _, subtype = start["type"].lower().partition("/")
    return family + (mimetypes.guess_extension(f"{family}/{subtype}") or f".{subtype}"), content
