"""Character references such as `&amp;` and `&#32;`, which carry what no other syntax can."""

import re
from html.entities import html5

from notion_tasks_mcp.markdown.patterns import NOTE_START

ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
TEMPLATE_BRACE = re.compile(r"\{(?=\{\s*+(?:(?i:select|with|for|end|endfor|/for)\b|\Z))")
"""The brace that must be escaped, so that text which is written back is not run as a template."""
NOTHING = "&nothing;"
"""An empty value. It keeps the markers around it from forming other syntax, as `****` would."""
_UNSAFE_IN_BODY = re.compile(rf"(?={ENTITY.pattern})&|[<`\n\r]|\A[ \t]|[ \t\\]\Z|{TEMPLATE_BRACE.pattern}")
_UNSAFE_IN_VALUE = re.compile(r"[^0-9A-Za-z\x80-\U0010ffff]|[\s\ufeff]")
# A value's references are padded to seven digits, which tells them from any that the caller wrote.
_IN_VALUE = re.compile(rf"&#0[0-9]{{6}};|{NOTHING}")
_NAMED = {"&": "&amp;", "<": "&lt;"}


def entity(character: str) -> str:
    return _NAMED.get(character) or f"&#{ord(character)};"


def encode_body(text: str) -> str:
    """Text made safe between two tags whose content is not read as markdown."""
    return _UNSAFE_IN_BODY.sub(lambda found: entity(found[0]), text)


def encode_attribute(text: str) -> str:
    return encode_body(text).replace('"', "&quot;")


def escape_templates(text: str) -> str:
    """For a reply that shows text without markdown's other escapes."""
    return TEMPLATE_BRACE.sub(r"\\{", text)


def read_note(text: str) -> str:
    """A remark within a page's markdown, which is passed over when that is written back."""
    words = escape_templates(" ".join(text.split())).replace("-->", "--&gt;").replace("--!>", "--!&gt;")
    return f"{NOTE_START}{words}-->"


def encode_value(text: str, *, from_the_start: bool = False) -> str:
    """Text that forms no syntax wherever it stands. `from_the_start` hides its first letter or digit too."""
    head = text[:1] if from_the_start else ""
    return "".join(map(_padded, head)) + _UNSAFE_IN_VALUE.sub(lambda found: _padded(found[0]), text[len(head) :])


def _padded(character: str) -> str:
    return f"&#{ord(character):07};" if ord(character) < 10**6 else character


def decode_values(markdown: str) -> str:
    """For markdown that is taken literally, as in code: only what `encode_value` wrote is turned back."""
    return _IN_VALUE.sub(_character, markdown)


def decode_entities(text: str) -> str:
    """The text with each reference replaced by its character.

    `html.unescape` corrupts `?a=1&reg=2`. mistune's version spares that, but drops `&#11;` and reads `&notit;` as ¬it;.
    """
    return ENTITY.sub(_character, text) if "&" in text else text


def _character(found: re.Match[str]) -> str:
    name = found[0][1:]
    if found[0] == NOTHING:
        return ""
    if name[0] != "#":
        return html5.get(name, found[0])
    code = int(name[2:-1], 16) if name[1] in "xX" else int(name[1:-1])
    return chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"
