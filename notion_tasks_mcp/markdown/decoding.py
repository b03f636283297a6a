"""Text files as editors save them."""

import codecs
import re

from notion_tasks_mcp.errors import InvalidInput

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_BINARY_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x1f\x8b")
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_SAMPLE = 8192


def decode_text(data: bytes) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252, with plain newlines and no byte order mark."""
    text = None if data.startswith(_BINARY_SIGNATURES) else _decoded(data)
    if text is None or "\0" in text or len(_CONTROL.findall(text, 0, _SAMPLE)) > 1 + min(len(text), _SAMPLE) // 50:
        raise InvalidInput("The file is binary or damaged, not text. Save it as UTF-8 text.")
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _decoded(data: bytes) -> str | None:
    known = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _unmarked_utf16(data[:_SAMPLE])
    for encoding in (known,) if known else ("utf-8", "cp1252"):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return None


def _unmarked_utf16(sample: bytes) -> str | None:
    """In UTF-16, every ASCII character has a zero byte, always on the same side."""
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) <= max(2 * min(even, odd), len(sample) // 200):
        return None
    encoding = "utf-16-le" if odd > even else "utf-16-be"
    text = sample.decode(encoding, "ignore")
    # One stray zero in 8-bit text would otherwise turn it all into ideographs.
    return encoding if "\n" in text or "\r" in text or max(even, odd) * 8 >= len(sample) else None
