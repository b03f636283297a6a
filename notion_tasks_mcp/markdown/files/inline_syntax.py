"""The inline syntax that files have beyond the dialect's own. Highlights and insertions are mistune's plugins."""

import re

from mistune import InlineState
from mistune.plugins.formatting import parse_insert, parse_mark

from notion_tasks_mcp.markdown.files.foreign_tags import (
    DIVISIONS,
    DRAWING,
    FILE_TAG,
    FRAME,
    TEXT_WRAPPERS,
    VOID_HTML,
    file_attributes,
    is_component,
)
from notion_tasks_mcp.markdown.files.links import WIKILINK
from notion_tasks_mcp.markdown.files.patterns import ATTRIBUTE_LIST, SCRIPT, SHORTCODE_NAME
from notion_tasks_mcp.markdown.files.shortcodes import is_shortcode
from notion_tasks_mcp.markdown.files.tex import TEX, is_equation
from notion_tasks_mcp.markdown.inline_syntax import InlineSyntax, InlineToken, text_token
from notion_tasks_mcp.markdown.scripts import raised_or_lowered
from notion_tasks_mcp.markdown.tags import MENTION_TAGS, PAIRED_INLINE_TAGS, known_name

MARK_START = r"(?<![A-Za-z0-9=])==(?=[^\s=])"
INSERT_START = r"(?<!\^)\^\^(?=[^\s^])"
KEYS = r"(?<![\w+])\+\+(?P<key_names>[a-z0-9-]++(?:\+[a-z0-9-]++)*+)\+\+"
SHORTCODE = rf"(?<![A-Za-z0-9]):(?P<shortcode_name>{SHORTCODE_NAME}):(?![A-Za-z0-9])"
BLOCK_ID = r"(?<![^ \n\]])\^[A-Za-z0-9-]++\Z| \^[0-9a-f]{6}(?=\n)|(?<![^\n])\^[A-Za-z0-9-]++(?=\n)"
COMMENT_START = r"%%|\{/\*"
_COMMENT_ENDS = {"%%": "%%", "{/*": "*/}"}
_HEADING_ID = re.compile(r"\{/\* *+#([\w-]++) *+\*/\}")
_SURELY_ATTRIBUTES = re.compile(r"\{ *+(?:\.|#(?!\d++ *+\})|id=)|\{ [\w-]++=\"")
_OPERAND = re.compile(r"[A-Za-z0-9]")
_OPENING_BRACKET = re.compile(r"!?\[")
_OFTEN_UNCLOSED = ("p", "li", "div", "center", "wbr", "picture", "td", "tr")
_STYLABLE_TOKENS = ("link", "image", "codespan", "run", "shortcode", "mark", "wikilink", "tag")


class FileInlineSyntax(InlineSyntax):
    rule_starts = InlineSyntax.rule_starts + r"=^%{+:"

    def __init__(self) -> None:
        super().__init__()
        self.register("tex", TEX.pattern, FileInlineSyntax.parse_tex, before="escape")
        self.register("wikilink", WIKILINK.pattern, FileInlineSyntax.parse_wikilink, before="link")
        self.register("mark", MARK_START, FileInlineSyntax.parse_highlight)
        self.register("insert", INSERT_START, parse_insert)
        self.register("script", SCRIPT, FileInlineSyntax.parse_script, before="emphasis")
        self.register("keys", KEYS, FileInlineSyntax.parse_keys)
        self.register("shortcode", SHORTCODE, FileInlineSyntax.parse_shortcode)
        self.register("block_id", BLOCK_ID, FileInlineSyntax.parse_block_id)
        self.register("hidden", COMMENT_START, FileInlineSyntax.parse_hidden)
        self.register("attribute_list", ATTRIBUTE_LIST, FileInlineSyntax.parse_attribute_list)

    def parse_tex(self, m: re.Match[str], state: InlineState) -> int:
        expression = m["tex_inline"] or m["tex_display"]
        is_in_label = bool(state.brackets) and m["tex_display"] is not None
        if is_in_label or not is_equation(m):
            state.append_token(text_token(m[0][1]))
            return m.start() + 2
        state.append_token({"type": "math", "raw": expression.strip()})
        return m.end()

    def parse_wikilink(self, m: re.Match[str], state: InlineState) -> int | None:
        inside = m["wiki_inside"]
        is_code = inside[0] == inside[-1] == " " or inside.startswith(("[", ":")) or "],[" in inside.replace(" ", "")
        if is_code or not inside.strip("#|^"):  # as in the shell's `[[ -f x ]]`
            return self.parse_link(_OPENING_BRACKET.match(state.src, m.start()) or m, state)
        state.append_token({"type": "wikilink", "raw": m[0]})
        return m.end()

    def parse_highlight(self, m: re.Match[str], state: InlineState) -> int | None:
        """Two comparisons, as in `a[i]==b and c==d`, are none."""
        close = state.delimiters.find("==", m.end(), formatting=True)
        follows_operand = state.src[m.start() - 1 : m.start()] in ("]", ")")
        if close is None or _OPERAND.match(state.src, close + 2) or (follows_operand and state.src[close - 1] in "])"):
            return None
        return parse_mark(self, m, state)

    def parse_script(self, m: re.Match[str], state: InlineState) -> int:
        state.append_token(text_token(raised_or_lowered(m[0][1:-1], "sup" if m[0][0] == "^" else "sub")))
        return m.end()

    def parse_keys(self, m: re.Match[str], state: InlineState) -> int:
        state.append_token({"type": "codespan", "raw": m["key_names"].title()})
        return m.end()

    def parse_shortcode(self, m: re.Match[str], state: InlineState) -> int | None:
        if not is_shortcode(m["shortcode_name"]):
            return None
        state.append_token({"type": "shortcode", "raw": m["shortcode_name"]})
        return m.end()

    def parse_block_id(self, m: re.Match[str], state: InlineState) -> int:
        state.append_token({"type": "anchor", "raw": m[0].lstrip()})
        has_own_line = state.src[m.start() - 1 : m.start()] in ("", "\n")
        return m.end() + 1 if has_own_line and m.end() < len(state.src) else m.end()

    def parse_hidden(self, m: re.Match[str], state: InlineState) -> int | None:
        """A comment of Obsidian's or of MDX."""
        if heading_id := _HEADING_ID.match(state.src, m.start()):
            state.append_token({"type": "anchor", "raw": heading_id[1]})
            return heading_id.end()
        closer = _COMMENT_ENDS[m[0]]
        follows_number = state.src[m.start() - 1 : m.start()].isdigit()  # printf's `100%%`
        if follows_number or (close := state.delimiters.find(closer, m.end())) is None:
            return None
        state.append_token({"type": "hidden", "raw": state.src[m.end() : close]})
        return close + len(closer)

    def parse_attribute_list(self, m: re.Match[str], state: InlineState) -> int | None:
        """It styles what it follows. Where it has no class or id and follows plain words, it may be meant as text."""
        follows_markup = bool(state.tokens) and state.tokens[-1]["type"] in _STYLABLE_TOKENS
        ends_text = m.end() == len(state.src) and _SURELY_ATTRIBUTES.match(m[0]) is not None
        if not (follows_markup or ends_text or m[0].startswith("{:")):
            return None
        state.append_token({"type": "attribute_list", "raw": m[0]})
        return m.end()

    def parse_inline_html(self, m: re.Match[str], state: InlineState) -> int | None:
        tag = FILE_TAG.match(state.src, m.start())
        if tag is None:
            return super().parse_inline_html(m, state)
        own_name = None if is_component(tag["name"]) else known_name(tag)
        if own_name in (*MENTION_TAGS, "math", "equation", "br"):
            return super().parse_inline_html(m, state)
        name = own_name or (tag["name"] if is_component(tag["name"]) else tag["name"].lower())
        token: InlineToken = {"name": name, "raw": tag[0], "closing": bool(tag["closing"])}
        token |= {"body": "" if tag["empty"] else None, "attributes": file_attributes(tag["attributes"])}
        if name in (*PAIRED_INLINE_TAGS, "img") and own_name:
            state.append_token(token | {"type": "tag"})
            return tag.end()
        is_html = own_name or name in (*TEXT_WRAPPERS, *DIVISIONS, *VOID_HTML, DRAWING, FRAME)
        if not (is_html or is_component(name)):
            return None
        close = None if tag["closing"] or tag["empty"] else state.delimiters.find(f"</{tag['name']}>", tag.end())
        is_bare = not (tag["closing"] or tag["empty"] or "=" in tag["attributes"])
        if is_bare and close is None and name not in _OFTEN_UNCLOSED:
            return None  # a placeholder, as in `cp <source> <Target>`
        state.append_token(token | {"type": "foreign_tag"})
        return close + len(f"</{name}>") if name == DRAWING and close is not None else tag.end()
