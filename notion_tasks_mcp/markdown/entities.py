"""Character references such as `&amp;` and `&#32;`, which carry what no other syntax can."""

import re
from html.entities import html5

ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_UNSAFE_IN_BODY = re.compile(rf"(?={ENTITY.pattern})&|[<`\n\r]|\A[ \t]|[ \t\\]\Z")
_NAMED = {"&": "&amp;", "<": "&lt;"}


def entity(character: str) -> str:
    return _NAMED.get(character) or f"&#{ord(character)};"


def encode_body(text: str) -> str:
    """Text made safe between two tags whose content is not read as markdown."""
    return _UNSAFE_IN_BODY.sub(lambda found: entity(found[0]), text)


def encode_attribute(text: str) -> str:
    return encode_body(text).replace('"', "&quot;")


def decode_entities(text: str) -> str:
    """The text with each reference replaced by its character.

    `html.unescape` corrupts `?a=1&reg=2`. mistune's version spares that, but drops `&#11;` and reads `&notit;` as ¬it;.
    """
    return ENTITY.sub(_character, text) if "&" in text else text


def _character(found: re.Match[str]) -> str:
    name = found[0][1:]
    if name[0] != "#":
        return html5.get(name, found[0])
    code = int(name[2:-1], 16) if name[1] in "xX" else int(name[1:-1])
    return chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"
