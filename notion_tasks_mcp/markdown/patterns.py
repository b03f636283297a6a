"""Syntax that the reader looks for, and that the writer therefore has to escape."""

import re

from notion_tasks_mcp.markdown.emphasis import CJK

AUTOLINK = re.compile(r"<[A-Za-z][A-Za-z0-9.+-]{1,31}:[^<>\x00-\x20]*+>")
EMAIL_AUTOLINK = re.compile(r"<[\w.!#$%&'*+/=?^`{|}~-]++@[A-Za-z0-9][A-Za-z0-9.-]*+>")
# mistune's `url` plugin takes the closing markers of `**https://a.com**` into the link.
BARE_URL = re.compile(rf"https?://(?![{CJK}])\w(?:(?![{CJK}]|~~)[\w.,;:!?#%&'()+/=@~-])*+")

# Dollars are far more often money or shell variables. mistune's `math` plugin finds an equation in `$HOME/$USER`.
MATH = re.compile(
    r"\$\$(?P<display_math>[^$`]++)(?<!\\)\$\$"
    r"|\$`(?P<quoted_math>[^`\n]++)`\$"
    r"|(?<![A-Za-z0-9])\$(?![\s,.;:)/])(?!\d[^$\\=^+_<>\s]*+\s[^$\\=^+_<>]*+\$)"
    r"(?P<plain_math>[^$`\n]++)(?<![\s\\/(])\$(?![A-Za-z0-9{(])"
)

NOTE_START = "<!--note: "
ID_MARK = re.compile(r"<!--[0-9a-f]{32}-->")
QUERY_START = r"\{\{\s*+(?i:select|with)[\s*(]"
DIVIDER = r"(?:(?:-[ \t]*+){3,}+|(?:_[ \t]*+){3,}+|(?:\*[ \t]*+){3,}+)$"
HEADING_START = r"#{1,6}(?![^ \t\n])"
LIST_MARKER = r"(?:[-+*]|[0-9]{1,9}[.)])(?![^ \t\n])"
VERBATIM_HTML_START = r"<(?P<verbatim_name>script|style|textarea)(?![^ \t\n>])"
CHECKBOX = r"\[[ xX]\](?![^ \t\n])"
# Obsidian takes any words as the kind, and lets a style follow a bar.
ALERT = r"\[![^\W\d_][^\[\]|\n*`$<\\]*+(?:\|[\w |-]*+)?\](?!\()"
ADMONITION_START = r"(?:!!!|\?\?\?\+?) *+[A-Za-z]"
TAB_START = r"===[!+]{0,2} ++[\"']"
CONTAINER_FENCE = r"(?::{3,}+|/{3,}+)"
TRAILING_ATTRIBUTES = re.compile(r"\{((?:(?:color|toggle)=\"\w*+\" ?){1,2})\}\Z")


def trimmed_url(url: str) -> str:
    """A bare URL without the punctuation of the sentence around it."""
    end, unopened = len(url), url.count(")") - url.count("(")
    while url[end - 1] in ".,;:!?'_~" or (url[end - 1] == ")" and unopened > 0):
        if url[end - 1] == ")":
            unopened -= 1
        end -= 1
    return url[:end]
