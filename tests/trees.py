"""Random block trees that Notion would accept, with text chosen to trip a markdown writer."""

import random

from notion_tasks_mcp.document.blocks import HEADINGS, MEDIA, Block
from notion_tasks_mcp.document.richtext import COLORS, FLAGS, Mention, Span, merged

WORDS = ("sow", "Tomato", "rake", "a", "b", "7", "42", "snake_case", "naïve", "注意：", "这是", "🌱", "notes.md")
HAZARDS = (
    *" \t\n*_~`\\|<>[]()!#&$-+.:=\"'{}/@^\u00a0\u2028",
    *("  ", "\n\n", "\r\n", "**", "__", "~~", "~~~", "```", "$$", "\\|", "](", "![", "- ", "1. ", "2) ", "# ", "> "),
    *("---", "===", "[ ] ", "[x]", "[!NOTE]", "[a]: b", "[^1]", "&amp;", "&#32;", "&copy;", "$5", "$x$", "$HOME/"),
    *("<b>", "</b>", "<br>", "<p/>", "</p>", "<p>", "<callout>", "</callout>", "</toggle>", "<file>", "List<String>"),
    *("<!--", "-->", " <!--0123456789abcdef0123456789abcdef-->", "{{name}}", "{{select 1 from t}}", '{color="red"}'),
    *("https://example.com/a_b", "<https://example.com>", "<ada@example.com>", "|-|-|", "    "),
)
URLS = (
    *("https://example.com/", "https://example.com/a_b?x=1&y=2#top", "https://example.com/wiki/Leek_(plant)"),
    *("https://example.com/a)b", "https://example.com/é|'*`", "https://example.com/?a=1&reg=2&amp;b", "mailto:a@b.co"),
)
EXPRESSIONS = (
    "x^2",
    "E=mc^2",
    r"\frac{a}{b}",
    "a < b",
    "|x|",
    " x ",
    "a$b",
    "a\n\nb",
    "<b>",
    "2 + xy",
    "\\",
    "x_1 * y",
)
ICONS = (
    {"type": "emoji", "emoji": "💡"},
    {"type": "emoji", "emoji": "1️⃣"},
    {"type": "external", "external": {"url": "https://example.com/icon.png"}},
    {"type": "icon", "icon": {"name": "pizza", "color": "blue"}},
)
DATES = (
    Mention("date", "2027-03-04"),
    Mention("date", "2027-03-04", "2027-03-09"),
    Mention("date", "2027-03-04T09:30:00.000+01:00"),
)
LANGUAGES = ("plain text", "python", "c++", "llvm ir", "markdown")
EXTENSIONS = {"image": "png", "video": "mp4", "audio": "mp3", "pdf": "pdf", "file": "txt"}
_COLORS = sorted(COLORS - {"default", "default_background"})
_TEXT_KINDS = (
    *("paragraph",) * 4,
    *("bulleted_list_item", "numbered_list_item") * 2,
    *("to_do", "quote", "toggle", "callout", "heading", "heading"),
)
_OTHER_KINDS = ("code", "code", "equation", "simple", "media", "link", "table", "table", "columns", "tabs", "synced")
_MAX_DEPTH = 5


def random_blocks(rng: random.Random, *, size=12, users=(), pages=()) -> list[Block]:
    """About `size` blocks, nested ones included. Mentions and links go only to the ids in `users` and `pages`."""
    maker = _Maker(rng, size, list(users), list(pages))
    blocks = []
    while maker.left > 0:
        blocks.append(maker.block(()))
    return blocks


def random_text(rng: random.Random, *, users=(), pages=()):
    """Rich text in its canonical form; sometimes empty."""
    return _Maker(rng, 0, list(users), list(pages)).text()


class _Maker:
    def __init__(self, rng, size, users, pages):
        self.rng, self.left, self.users, self.pages = rng, size, users, pages

    def chance(self, probability):
        return self.rng.random() < probability

    def words(self):
        pieces = [self.rng.choice(HAZARDS if self.chance(0.5) else WORDS) for _ in range(self.rng.randint(1, 4))]
        return self.rng.choice(("", " ")).join(pieces)

    def span(self):
        style = {flag: True for flag in FLAGS if self.chance(0.25)} if self.chance(0.5) else {}
        if self.chance(0.08):
            style["color"] = self.rng.choice(_COLORS)
        if self.chance(0.07):
            return Span(self.rng.choice(EXPRESSIONS), equation=True, **style)
        if self.chance(0.07):
            mention = self.rng.choice(
                [*DATES, *(Mention("user", id) for id in self.users), *(Mention("page", id) for id in self.pages)]
            )
            return Span(mention.value if mention.kind == "date" else self.words(), mention=mention, **style)
        link = self.rng.choice(URLS) if self.chance(0.12) else None
        return Span(link if link and self.chance(0.4) else self.words(), link=link, **style)

    def text(self):
        return merged(self.span() for _ in range(self.rng.choice((0, 1, 1, 1, 2, 2, 3, 5))))

    def caption(self):
        return self.text() if self.chance(0.5) else ()

    def color(self):
        return {"color": self.rng.choice(_COLORS)} if self.chance(0.15) else {}

    def flags(self, *names):
        return {name: True for name in names if self.chance(0.5)}

    def children(self, path, at_least=0):
        wanted = self.rng.randint(1, 3) if self.left > 0 and len(path) < _MAX_DEPTH and self.chance(0.4) else 0
        return [self.block(path) for _ in range(max(wanted, at_least))]

    def block(self, path):
        self.left -= 1
        kind = self.rng.choice(_TEXT_KINDS if self.left < 0 or self.chance(0.7) else _OTHER_KINDS)
        if kind in path and kind in ("columns", "tabs", "synced"):
            kind = "paragraph"
        return self.text_block(kind, (*path, kind)) if kind in _TEXT_KINDS else getattr(self, kind)((*path, kind))

    def text_block(self, kind, path):
        block = Block(self.rng.choice(HEADINGS) if kind == "heading" else kind, self.text(), self.color())
        if kind == "heading":
            block.props |= self.flags("is_toggleable")
        elif kind == "to_do":
            block.props |= self.flags("checked")
        elif kind == "callout":
            block.props["icon"] = self.rng.choice(ICONS)
        if block.takes_children:
            block.children = self.children(path)
        return block

    def code(self, path):
        lines = "\n".join(self.words() for _ in range(self.rng.randint(0, 3)))
        text = self.text() if self.chance(0.15) else merged([Span(lines)])
        return Block("code", text, {"language": self.rng.choice(LANGUAGES)}, caption=self.caption())

    def equation(self, path):
        return Block("equation", props={"expression": self.rng.choice((*EXPRESSIONS, self.words()))})

    def simple(self, path):
        kind = self.rng.choice(("divider", "breadcrumb", "table_of_contents"))
        return Block(kind, props=self.color() if kind == "table_of_contents" else {})

    def media(self, path):
        kind = self.rng.choice((*MEDIA, "image"))
        props = {"url": f"https://example.com/{self.rng.choice(('a', 'a_(1)', 'é'))}.{EXTENSIONS[kind]}"}
        return Block(
            kind, props=props | ({"name": self.words()[:90]} if kind == "file" else {}), caption=self.caption()
        )

    def link(self, path):
        if self.pages and self.chance(0.4):
            return Block("link_to_page", props={"page_id": self.rng.choice(self.pages)})
        kind = self.rng.choice(("bookmark", "embed"))
        return Block(kind, props={"url": self.rng.choice(URLS[:-1])}, caption=self.caption())

    def table(self, path):
        width, height = self.rng.randint(1, 3), self.rng.randint(1, 3)
        rows = [Block("table_row", cells=tuple(self.text() for _ in range(width))) for _ in range(height)]
        props = {"table_width": width} | self.flags("has_column_header", "has_row_header")
        return Block("table", props=props, children=rows)

    def columns(self, path):
        ratios = self.rng.choice(((None, None), (None, None, None), (0.25, 0.75)))
        columns = [
            Block("column", props={"width_ratio": ratio} if ratio else {}, children=self.children(path, at_least=1))
            for ratio in ratios
        ]
        return Block("column_list", children=columns)

    def tabs(self, path):
        tabs = [self.text_block("paragraph", path) for _ in range(self.rng.randint(1, 2))]
        if self.chance(0.5):
            tabs[0].props["icon"] = self.rng.choice(ICONS)
        return Block("tab", children=tabs)

    def synced(self, path):
        return Block("synced_block", children=self.children(path, at_least=1))
