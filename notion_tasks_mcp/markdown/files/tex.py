r"""Equations between `\(` and `\)`, or `\[` and `\]`. Other tools write the same for plain brackets."""

import re

TEX = re.compile(
    r"(?<![A-Za-z0-9\\])\\\((?P<tex_inline>(?:[^\\]|\\[^()])++)\\\)"
    r"|\\\[(?P<tex_display>(?:[^\\]|\\[^\[\]])++)\\\]"
)
_COMMAND = re.compile(r"\\[A-Za-z]{2}|[\^_]\{|\w\^\w")
_WORD_OR_ESCAPE = re.compile(r"[^\W\d_]{4}|\\")
_ARITHMETIC = re.compile(r"[\w)] ?[=^_<>+] ?[\w(-]|\A ?[A-Za-z](?:\(\w\))? ?\Z")


def is_tex(text: str) -> bool:
    """True of `\\pi r^2`, `a = b` and `x`, but not of `see below` or `1`."""
    return bool(_COMMAND.search(text) or (_ARITHMETIC.search(text) and not _WORD_OR_ESCAPE.search(text)))


def is_equation(found: re.Match[str]) -> bool:
    """For a match of `TEX` in a sentence, where square brackets are far more often text."""
    return is_tex(found["tex_inline"]) if found["tex_inline"] else _COMMAND.search(found["tex_display"]) is not None
