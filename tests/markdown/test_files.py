"""Files as people write them. MARKDOWN_SEEDS raises the number of seeds for a longer run."""

import os
import random
import re

import pytest

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import Mention, Span, merged
from notion_tasks_mcp.markdown import parse_file, parse_markdown, to_markdown
from notion_tasks_mcp.markdown.files.links import file_links, resolve_links, wikilinks_in
from tests.markdown.test_properties import KNOWN, assert_valid, garbage
from tests.trees import random_blocks

SEEDS = range(int(os.environ.get("MARKDOWN_SEEDS", "40")))
FILE_SYNTAX = (
    *("[[", "]]", "[[a]]", "![[a.png]]", "==", "==a==", "^^", "%%", "{/*", "*/}", "\\(", "\\)", "\\[", "\\]", "\\pi"),
    *("^2^", "~2~", "[^1]:", "$$", "^a"),
    *(":::", ":::tip", "///", "!!! note", "??? a", '=== "a"', ":tada:", ":x:", "++a++", " ^a", "{#a}", "{: .a}", ": "),
    *(
        "[TOC]",
        'import a from "b"',
        "export const a =",
        "\\begin{a}",
        "\\end{a}",
        "<sup>",
        "</sup>",
        "<Card/>",
        "<Card>",
    ),
    *(
        "</Card>",
        "<center>",
        "</center>",
        "<Tabs>",
        "</Tabs>",
        "<TabItem>",
        "</TabItem>",
        '<a id="a">',
        "</a>",
        "a",
        " ",
    ),
)
WARNING = '<callout icon="⚠️" color="yellow_bg">'
TIP = '<callout icon="💡" color="green_bg">'
TABS = "<tabs>\n<tab>Pots\n\nsow\n</tab>\n<tab>Beds\n\ndig\n</tab>\n</tabs>"


@pytest.mark.parametrize("parse", [parse_markdown, parse_file])
@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        (
            '!!! warning "Frost"\n\n    Cover *them*.\n\nLater',
            f"{WARNING}**Frost**\n\nCover *them*.\n</callout>\n\nLater",
        ),
        ("Above\n!!! tip inline end\n\tWater", f"Above\n\n{TIP}Water</callout>"),
        ("!!! example\n  Sow", "<callout>**Example**: Sow</callout>"),
        ('???+ note "More"\n    - a', "<toggle>More\n\n- a\n</toggle>"),
        ('-   a\n\n    !!! tip ""\n\n        b', f"- a\n\n  {TIP}b</callout>"),
        (":::tip\nWater\n:::", f"{TIP}Water</callout>"),
        (":::tip[Dry *days*]{#x}\n\nWater\n\n:::", f"{TIP}**Dry *days***\n\nWater\n</callout>"),
        ("::: warning Frost\n:::tip\na\n:::\n:::", f"{WARNING}**Frost**\n\n{TIP}a</callout>\n</callout>"),
        (":::tip\n```\n:::\n```\n:::", f"{TIP}<p/>\n\n```\n:::\n```\n</callout>"),
        ("/// tip | Dry\n\nWater\n\n///", f"{TIP}**Dry**\n\nWater\n</callout>"),
        ('=== "Pots"\n\n    sow\n\n=== "Beds"\n    dig', TABS),
        ("//// tab | Pots\nsow\n////\n\n//// tab | Beds\ndig\n////", TABS),
        ("::: Read this\na\n:::", "<callout>**Read this**\n\na\n</callout>"),
        ("??? Read this\n    a", "<toggle>Read this\n\na\n</toggle>"),
        ("!!! Read this first", "\\!!! Read this first"),
        ("::: garden.beds\n\n:::tip", "\\::: garden.beds\n\n\\:::tip"),
    ],
)
def test_admonitions_and_tabs(parse, written, canonical):
    assert parse(written).blocks == parse_markdown(canonical).blocks


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        (r"Area \(\pi r^2\) of \(x\)", r"Area $\pi r^2$ of $x$"),
        ("a\n\\[\nx = 1\n\\]", "a\n\n$$\nx = 1\n$$"),
        ("\\begin{align}\na &= b\n\\end{align}", "$$\n\\begin{align}\na &= b\n\\end{align}\n$$"),
        (r"file\(s\) \(see below\) \[1\] [\[a_b\]](https://a.co)", r"file(s) (see below) [1] [\[a_b\]](https://a.co)"),
        ("==hot **day**== ^^new^^ a==b==c", '<span color="yellow_bg">hot **day**</span> <u>new</u> a==b==c'),
        ("if s[i]==s[j] and a==b", "if s[i]\\==s[j] and a\\==b"),
        ("f(x)=='a' or g(x)=='b'", "f(x)\\=='a' or g(x)\\=='b'"),
        ("(so)==hot==, ==热==的", '(so)<span color="yellow_bg">hot</span>, <span color="yellow_bg">热</span>的'),
        ("[`a`] b", "\\[`a`] b"),
        ("Press ++ctrl+c++ in C++ or C++", "Press `Ctrl+C` in C++ or C++"),
        (":seedling: at 10:30:00, a:x:b `:x:` :nosuch:", "🌱 at 10:30:00, a:x:b `:x:` :nosuch:"),
        ("## Beds {#north}\n\n[a](https://a.co){ .button } b", "## Beds\n\n[a](https://a.co) b"),
        ("[TOC]", "<table-of-contents/>"),
        ("Leek\n:   A plant\n\n    Tall", "Leek\n\n> A plant\n>\n> Tall"),
        ("![[bed.png|300]] ![[a.pdf#page=2]]", '![](bed.png)\n\n<pdf src="a.pdf"/>'),
        ("![Bed|300x200](bed.png?raw=true) ![](a.mp4)", '![Bed](bed.png)\n\n<video src="a.mp4"/>'),
        ('<img src="data:," data-src="https://a.co/b.png">', "![](https://a.co/b.png)"),
        ('<picture>\n  <source srcset="d.png">\n  <img alt="A" src="l.png">\n</picture>', "![A](l.png)"),
        ('<iframe src="https://a.co/v"\n  allowfullscreen></iframe>', '<embed url="https://a.co/v"/>'),
        ('<video controls>\n<source src="a.mp4">\nNo video\n</video>', '<video src="a.mp4"/>'),
        ("10<sup>3</sup> H<sub>2</sub>O <small>a</small> <font color=red>b</font>", "10³ H₂O a b"),
        ("<center>\n\n# A\n\n</center>\n\n<figure><figcaption>b</figcaption></figure>", "# A\n\nb"),
        ('<p align="center">\n  a\n\n</div>\n\nb', "a\n\nb"),
        ("cp <source> <Target> List<String>", "cp <source> <Target> List<String>"),
        ("    <sup>2</sup> [[a]]", "```\n<sup>2</sup> [[a]]\n```"),
        (
            '<Tabs values={[{a: "<"}]}>\n  <TabItem value="p" label="Pots" default>\n    sow\n  </TabItem>\n'
            '  <TabItem value="Beds">dig</TabItem>\n</Tabs>',
            TABS,
        ),
        ('<Admonition type="tip">\nWater\n</Admonition>', f"{TIP}Water</callout>"),
        ("<img src={require('./bed.png').default} />", "![](./bed.png)"),
        ("```mdx-code-block\n<details><summary>a</summary>\n```\nb\n```mdx-code-block\n</details>\n```",
         "<toggle>a\n\nb\n</toggle>"),
        ("<aside>\n💡 Water **now**\n\n</aside>", '<callout icon="💡">Water **now**</callout>'),
        ("<aside>\n💡\n\nWater\n\n- a\n</aside>", '<callout icon="💡">Water\n\n- a\n</callout>'),
        (
            '<aside>\n<img src="https://www.notion.so/icons/sun_red.svg" width="40px" /> Hot\n\n</aside>',
            '<callout icon="https://www.notion.so/icons/sun_red.svg">Hot</callout>',
        ),
        ("---\n---\na", "a"),
        ("$$\n\\pi r^2\n\n= a\n$$", "<equation>\\pi r^2&#10;&#10;= a</equation>"),
        ("So $$a\n+ b\n$$\nholds", "So <math>a&#10;+ b</math> holds"),
        ("Use `$$`:\n$$\na\n$$", "Use `$$`:\n\n$$\na\n$$"),
        ("> [!take away ]\n> Water", "<callout>**Take away**: Water</callout>"),
        ("> [!Why test pH?]\n> Lime", "<callout>**Why test pH?** Lime</callout>"),
        ("> [!注意]\n> 霜", "<callout>**注意**: 霜</callout>"),
        ("## Beds {#2-beds-(north)}", "## Beds"),
        ("![[a.png]]^x\n\n## B\n^y\nc ^12ab34\nd", "![](a.png)\n\n## B\n\nc d"),
        ("5 m^2^ of H~2~O", "5 m² of H₂O"),
        ("> [!tip|wide] Dry\n> Water", "> [!tip] Dry\n> Water"),
        ('## Beds { id="north" }\n\n<b>a</b>{ .wide }', "## Beds\n\n**a**"),
        ("<select><option>a</option></select>", "a"),
    ],
)  # fmt: skip
def test_a_files_syntax_is_converted_without_a_warning(written, canonical):
    document = parse_file(written)
    assert (document.blocks, document.warnings) == (parse_markdown(canonical).blocks, [])


@pytest.mark.parametrize(
    ("written", "canonical", "named"),
    [
        ("import {\n  Tabs,\n} from '@theme/Tabs';\nimport './a.css'\n\na", "a", "@theme/Tabs, ./a.css"),
        ("export const A = () => (\n  1\n\n);\n\nb", "```js\nexport const A = () => (\n  1\n\n);\n```\n\nb", "export"),
        ("a %%b%% c {/* d */}\n\n%%\ne\n\nf\n%%", "a c", "b, d, e f"),
        ("<Hue c='red'>a</Hue> b", "a b", "<Hue>"),
        ('<Card title="A" href="https://a.co">\nb\n</Card>', "[**A**](https://a.co)\n\nb", "<Card>"),
        ('<Chart of="a" />', '```html\n<Chart of="a" />\n```', "<Chart>"),
        ('<template id="a">b</template>', '```html\n<template id="a">b</template>\n```', "<template>"),
        ("[Write](mailto:) [b](http://host:PORT/x)", "Write b", "mailto:, http://host:PORT/x"),
        ('--8<-- "a"\n\n{% raw %} {{ a }}', '--8<-- "a"\n\n{% raw %} {{ a }}', '--8<-- "a", {% raw %}, {{ a }}'),
        ("{{select 1}}", "\\{{select 1}}", "{{select 1}}"),
        (":::tip\n\n::: a.b", "\\:::tip\n\n\\::: a.b", ":::tip, ::: a.b"),
        (":material-check: a", ":material-check: a", ":material-check:"),
        ("---\na: &x 1\nb: *x\n---\nc", "```yaml\na: &x 1\nb: *x\n```\n\nc", "front matter"),
        ("[^1]: a\n\n    b", "<p>[^1]: a\n\nb\n</p>", "footnotes"),
        ("<!-- term -->\n\n:   a\n\n    b", "> a\n>\n> b", "term"),
        ('<Card title={`A "b"`}>\nc\n</Card>', '**A "b"**\n\nc', "<Card>"),
        ("export const A = {\n\nb: 1\n}\n\nc", "```js\nexport const A = {\n\nb: 1\n}\n```\n\nc", "export"),
        ("a **** $$ |---|", "a \\*\\*\\*\\* $$ |---|", "****, $$, |---|"),
        ("a {{`b`}}", "a {{`b`}}", "{{…}}"),
        ("![[]]", "!\\[\\[]]", "[[]]"),
        ("[`a`][] [PEP 8][] int[][]", "\\[`a`]\\[] \\[PEP 8]\\[] int\\[]\\[]", ": […][], [PEP 8][]."),
        ("See issue {#12}", "See issue {#12}", "{#12}"),
        ("** a**b", "\\*\\* a\\*\\*b", "**b"),
        ("---\na: b: c\n---\nd", "```yaml\na: b: c\n```\n\nd", "front matter"),
    ],
)  # fmt: skip
def test_what_is_not_converted_is_named(written, canonical, named):
    document = parse_file(written)
    assert document.blocks == parse_markdown(canonical).blocks
    assert named in " ".join(document.warnings)


@pytest.mark.parametrize("parse", [parse_markdown, parse_file])
@pytest.mark.parametrize(
    ("line", "value"),
    [
        *((text, text) for text in ("{{date}}", "{{date:YYYY-MM-DD}} {{time}}", "[[Leek]]", "[[A]], [[B|b]]")),
        ("\n  - [[A#x]]\n  - '[[B]]'", ["[[A#x]]", "[[B]]"]),
        ("[[1, 2], [3]]", [[1, 2], [3]]),
    ],
)
def test_brackets_in_front_matter_keep_their_source(parse, line, value):
    assert parse(f"---\nkey: {line}\nnext: 1\n---\n").front_matter == {"key": value, "next": 1}


def test_links_to_other_files_wait_to_be_resolved():
    document = parse_file("[a](../My%20bed.md?x#n) [[Leek]] [[Plants/Kale#Care|kale]] ![[Pea]] [b](#top) [[ -f a ]]")
    links = list(file_links(document.blocks))
    assert [(link.path, link.anchor, link.may_be_mention) for link in links] == [
        ("../My bed.md", "n", False),
        ("Leek", "", True),
        ("Plants/Kale", "Care", False),
        ("Pea", "", True),
        ("", "top", False),
    ]
    targets = {"Leek": Mention("page", "1" * 32), "Kale": "https://a.co"}
    assert resolve_links(document.blocks, lambda link: targets.get(link.name)) == [links[0], links[3], links[4]]
    mention = f'<mention url="page://{"1" * 32}">Leek</mention>'
    assert to_markdown(document.blocks) == f"a {mention} [kale](https://a.co) Pea b [[ -f a ]]"
    assert [link.name for link in wikilinks_in(["[[A]]", "[[x/B.md|b]], [[C]]"])] == ["A", "B", "C"]
    assert wikilinks_in("see [[A]]") == []


@pytest.mark.parametrize(
    ("anchor", "index"),
    [("n", 0), ("north--south", 0), ("North & South", 0), ("^p1", 1), ("care", 2), ("old", 2), ("care-1", 3),
     ("care_1", 3), ("Beds#Care", 2), ("^list", 4)],
)  # fmt: skip
def test_anchors_name_their_blocks(anchor, index):
    document = parse_file('# North & South {#n}\n\nText ^p1\n\n<a name="old"></a>\n\n## Care\n## Care\n- a\n\n^list')
    assert to_markdown(document.blocks) == "# North & South\n\nText\n\n## Care\n\n## Care\n\n- a"
    assert document.block_at(anchor) is document.blocks[index]
    assert document.block_at("nowhere") is None


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_block_knows_its_lines(line_end):
    lines = ["---", "a: 1", "---", "", "One", "two ![](a.png)", "", "<!-- c -->", "- a", "  - b", "", "- c", ""]
    lines += ['=== "A"', "    a", "", '=== "B"', "    b", "", "", "```", "", "```"]
    document = parse_file(line_end.join(lines))
    assert document.body_line == 3
    assert [(each.start, each.stop) for each in document.lines] == [
        (4, 6),
        (4, 6),
        (8, 10),
        (11, 12),
        (13, 18),
        (20, 23),
    ]


def test_what_is_a_wikilink():
    document = parse_file("[[A]]([[B]]) [[ C|c]] ![[D|300]] [[1]](https://a.co)")
    assert [link.name for link in file_links(document.blocks)] == ["A", "B", "C", "D"]
    assert document.blocks[0].words == "A(B) c D [1]"


def test_a_vault_keeps_its_newlines():
    assert parse_file("a\n**b\nc**", keeps_newlines=True).blocks[0].words == "a\nb\nc"


def test_what_is_written_for_a_file_reads_back():
    for seed in SEEDS:
        rng = random.Random(seed)
        tree = random_blocks(rng, **KNOWN)
        for _ in range(8):
            styles = ({}, {}, {}, {"bold": True}, {"code": True}, {"link": "https://a.co"})
            words = ("".join(rng.choices(FILE_SYNTAX, k=rng.randint(1, 3))) for _ in range(rng.randint(1, 3)))
            text = merged(Span(each, **rng.choice(styles)) for each in words)
            tree.append(Block(rng.choice(("paragraph", "paragraph", "heading_1", "to_do", "toggle", "quote")), text))
        assert parse_file(to_markdown(tree, in_file=True), keeps_newlines=seed % 2 == 0).blocks == tree, seed
        assert parse_markdown(to_markdown(tree)).blocks == tree, seed


def test_no_garbage_is_refused():
    for seed in SEEDS:
        rng = random.Random(seed)
        parts = (rng.choice((*FILE_SYNTAX, "\n", "\n\n", "\n    ")) + rng.choice(("", "\n")) for _ in range(12))
        source = "".join(part + (garbage(rng, 3) if rng.random() < 0.3 else "") for part in parts)
        document = parse_file(source)
        assert_valid(document.blocks)
        assert len(document.lines) == len(document.blocks), seed
        assert all(a == b or a.stop <= b.start for a, b in zip(document.lines, document.lines[1:], strict=False)), seed
        spans = [span for block in walk(document.blocks) for text in block.texts() for span in text]
        assert not any(span.mention and span.mention.kind == "anchor" for span in spans), seed
        written = to_markdown(document.blocks)
        assert document.warnings or document.anchors or all(w in written for w in re.findall(r"w\d+w", source)), seed


@pytest.mark.parametrize(
    "unit",
    [
        "[[",
        "\\(",
        "==a ",
        "%% \n\n{/*",
        "\n:::a\n",
        "<A b={",
        "<Card>\n",
        "{#a ",
        ":a",
        "$$\n+ a",
        "\n\nexport let a = {",
    ],
)
def test_syntax_that_never_closes(unit):
    assert parse_file(f"# a{unit * 3000}b").blocks[0].type == "heading_1"
