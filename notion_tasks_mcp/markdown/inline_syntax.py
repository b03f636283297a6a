"""mistune's inline parser, with the dialect's rules for emphasis, equations, URLs and tags.

mistune reads escapes, code spans, links and images. `emphasis`, `entities` and `patterns` say why the rest is ours.
"""

import re
from typing import Any

from mistune import InlineParser, InlineState

from notion_tasks_mcp.markdown import patterns
from notion_tasks_mcp.markdown.emphasis import DELIMITER_RUN, pair_runs, run_at
from notion_tasks_mcp.markdown.entities import ENTITY, decode_entities, decode_values
from notion_tasks_mcp.markdown.tags import MENTION_TAGS, TAG, known_name, read_attributes

InlineToken = dict[str, Any]
"""A piece of a block's text, in mistune's form: a `type`, and keys that depend on it."""

_VERBATIM_BODY = re.compile(r"((?:[^<]|<(?![A-Za-z/]))*+)</([\w-]++)\s*+>")
_LINE_END = re.compile(r"[ \t]*+\n[ \t]*+")


class InlineSyntax(InlineParser):
    """Emphasis and tags come out as flat tokens, for the reader to turn into styles."""

    rule_starts = r"\\`*_~!\[\]<&$h\n "
    """The characters at which a rule can match."""

    def __init__(self, *, keep_whitespace: bool = False) -> None:
        super().__init__()
        self._keep_whitespace = keep_whitespace
        self._scanner: re.Pattern[str] | None = None
        self.specification |= {
            "emphasis": DELIMITER_RUN.pattern,
            "auto_link": patterns.AUTOLINK.pattern,
            "auto_email": patterns.EMAIL_AUTOLINK.pattern,
            # mistune's breaks swallow every kind of space after them, even the wide one that indents CJK text.
            "linebreak": r"(?:\\|(?<! ) {2,}+)\n[ \t]*+",
            "softbreak": r"(?:(?<! ) )?\n[ \t]*+",
        }
        if keep_whitespace:
            self.rules = [rule for rule in self.rules if rule not in ("linebreak", "softbreak")]
        self.register("entity", ENTITY.pattern, InlineSyntax.parse_entity)
        self.register("math", patterns.MATH.pattern, InlineSyntax.parse_math)
        self.register("bare_url", rf"(?<![A-Za-z0-9]){patterns.BARE_URL.pattern}", InlineSyntax.parse_bare_url)

    def compile_sc(self, rules: list[str] | None = None) -> re.Pattern[str]:
        # The lookahead spares ordinary characters from being tried against every rule. mistune's `start_chars`
        # would too, but it makes a token of every `h`, which costs half as much memory again.
        self._scanner = self._scanner or re.compile(f"(?=[{self.rule_starts}])(?:{super().compile_sc().pattern})")
        return self._scanner

    def finalize_tokens(self, tokens: list[InlineToken], depth: int) -> list[InlineToken]:
        pair_runs(token["run"] for token in tokens if token["type"] == "run")
        return tokens

    def parse_emphasis(self, m: re.Match[str], state: InlineState) -> int:
        run = run_at(m)
        state.append_token({"type": "run", "run": run} if run.can_open or run.can_close else text_token(m[0]))
        return m.end()

    def parse_entity(self, m: re.Match[str], state: InlineState) -> int:
        state.append_token(text_token(decode_entities(m[0])))
        return m.end()

    def parse_math(self, m: re.Match[str], state: InlineState) -> int:
        expression = m["plain_math"] or m["quoted_math"] or m["display_math"].strip()
        state.append_token({"type": "math", "raw": expression} if expression else text_token(m[0]))
        return m.end()

    def parse_bare_url(self, m: re.Match[str], state: InlineState) -> int:
        written = patterns.trimmed_url(m[0])
        if decode_values(f"{written};") != f"{decode_values(written)};":  # that semicolon ends a template's value
            written += ";"
        url = decode_values(written)
        state.append_token({"type": "url", "raw": url, "url": url, "source": url})
        return m.start() + len(written)

    def parse_auto_link(self, m: re.Match[str], state: InlineState) -> int:
        # mistune would percent-encode the URL, and forget the brackets that text like `<std::vector>` needs.
        state.append_token({"type": "url", "raw": m[0][1:-1], "url": m[0][1:-1], "source": m[0]})
        return m.end()

    parse_auto_email = parse_auto_link

    def parse_inline_html(self, m: re.Match[str], state: InlineState) -> int | None:
        """A comment or one of our tags. mistune would also take `List<String>` for a tag."""
        source, start = state.src, m.start()
        if source.startswith("<!--", start):
            if (close := state.delimiters.find("-->", start + 2)) is None:
                return None
            state.append_token({"type": "comment", "raw": source[start : close + 3]})
            return close + 3
        tag = TAG.match(source, start)
        name = tag and known_name(tag)
        if not tag or not name:
            return None
        token: InlineToken = {"type": "tag", "name": name, "closing": bool(tag["closing"]), "body": None}
        end = tag.end()
        if tag["empty"]:
            token["body"] = ""
        elif (name in MENTION_TAGS or name in ("math", "equation")) and not tag["closing"]:
            body = _VERBATIM_BODY.match(source, end)
            if body and body[2].lower() == tag["name"].lower():
                token["body"], end = decode_entities(body[1]), body.end()
        state.append_token(token | {"raw": source[start:end], "attributes": read_attributes(tag["attributes"])})
        if name == "br" and not self._keep_whitespace and (line_end := _LINE_END.match(source, end)):
            return line_end.end()
        return end


def text_token(text: str) -> InlineToken:
    return {"type": "text", "raw": text}
