"""From a file's bytes to its text."""

import codecs
from dataclasses import dataclass

from notion_tasks_mcp.errors import InvalidInput, shorten

_UNICODE = ("utf", "ascii")
_WESTERN = "cp1252"
_NEARLY_AS_LIKELY = 0.85
_END_OF_FILE = "\x1a"  # as DOS programs write it


@dataclass(frozen=True)
class Decoded:
    text: str
    """With plain newlines, and no byte order mark."""
    encoding: str

    @property
    def is_unicode(self) -> bool:
        return self.encoding.startswith(_UNICODE)

    @property
    def notes(self) -> list[str]:
        """For the receipt, since any encoding but UTF-8 may be a wrong guess."""
        if self.encoding in ("utf-8", "utf-8-sig", "ascii"):
            return []
        return [f"The file was read as {self.encoding}; if its letters look wrong, give encoding."]


def decode_text(data: bytes, encoding: str | None = None) -> Decoded:
    """Reads the bytes in `encoding`, or else in the one that they declare or seem to be in."""
    chosen = encoding or _detect(data)
    try:
        text = data.decode(chosen)
    except UnicodeError as error:
        raise _not_text(chosen, str(error)) from None
    except (LookupError, ValueError):
        raise InvalidInput(f'encoding "{shorten(chosen)}" is unknown. Give one such as utf-8 or cp1251.') from None
    if "\0" in text or text.startswith("%PDF-"):
        raise _not_text(chosen, "it holds data that no text has")
    text = text.lstrip("\ufeff").removesuffix(_END_OF_FILE).replace("\r\n", "\n").replace("\r", "\n")
    return Decoded(text, codecs.lookup(chosen).name)


def _not_text(encoding: str, cause: str) -> InvalidInput:
    return InvalidInput(
        f"The file is not {encoding} text ({cause}). "
        "Unless it is binary or damaged, give its encoding or save it as UTF-8."
    )


def _detect(data: bytes) -> str:
    # These are slow to import, and most sessions read no file.
    import chardet
    import webencodings
    from bs4.dammit import EncodingDetector

    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        compat_names=False,
    )
    # chardet names no encoding for what it takes for binary, as it does a CSV that starts with "BMI" or "MZ".
    best = guesses[0]["encoding"] or "utf-8"
    if best.startswith(_UNICODE):
        return best
    declared = webencodings.lookup(EncodingDetector.find_declared_encoding(data, is_html=True) or "")
    if declared and not declared.name.startswith("utf"):
        return str(declared.codec_info.name)
    # With only a few accents the code pages score alike, and chardet's winner often turns £ into Ł and ñ into ń.
    close = [each["encoding"] for each in guesses if each["confidence"] >= _NEARLY_AS_LIKELY * guesses[0]["confidence"]]
    return _WESTERN if _WESTERN in close else best
