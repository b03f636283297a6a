"""Superscripts and subscripts, which Notion lacks."""

_SCRIPTABLE = "0123456789+-"
SCRIPT_TAGS = {"sup": "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "sub": "₀₁₂₃₄₅₆₇₈₉₊₋"}


def raised_or_lowered(text: str, tag: str) -> str:
    """10<sup>3</sup> must not become 103. Words stay as they are."""
    if tag not in SCRIPT_TAGS or text.strip(_SCRIPTABLE):
        return text
    return text.translate(str.maketrans(_SCRIPTABLE, SCRIPT_TAGS[tag]))
