import pytest

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown import parse_html, to_markdown


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h1>A # b</h1><p>c\n   <b>d <i>e</i></b> <u>f</u><br>\ng", "# A # b\n\nc **d *e*** <u>f</u><br>g"),
        ("<p>- *a* &lt;b&gt; $c$ 1 < 2</p><p>{{select 1}}", "\\- \\*a\\* \\<b> \\$c$ 1 < 2\n\n\\{{select 1}}"),
        ('<code>a*b*</code> <a href="https://a.com/?a=1&reg=2">c</a>', "`a*b*` [c](https://a.com/?a=1&reg=2)"),
        ("<ul><li><input type=checkbox checked> a<li>b<ol><li>c<li>d</ol></ul>", "- [x] a\n- b\n  1. c\n  2. d"),
        ("<ul><li><p>a</p></li><ul><li>b</li></ul></ul>", "- a\n  - b"),
        (
            '<pre><code class="language-js">a\n\n  <span>b</span> &lt;/p&gt;</code></pre>',
            "```javascript\na\n\n  b </p>\n```",
        ),
        ("<table><thead><tr><th>a|b<th>c<tbody><tr><td>1<td><p>2<p>3</table>", "|a\\|b|c|\n|-|-|\n|1|2<br>3|"),
        ("<details><summary>a</summary>b</details>", "<toggle>a\n\nb\n</toggle>"),
        ("<blockquote><p>a</p><p>b</p></blockquote><hr>", "> a\n>\n> b\n\n---"),
        ('<a href="https://a.com"><h2>a</h2><p>b</p></a>', "## [a](https://a.com)\n\n[b](https://a.com)"),
        ('<b style="font-weight:normal"><p>a <span style="font-weight:700">b</span></p></b>', "a **b**"),
        ('<p>a <img src="b%20c.png" alt="d"> e</p>', "a e\n\n![d](b%20c.png)"),
        ('<video><source src="https://a.com/a.mp4">Cannot play</video>', '<video src="https://a.com/a.mp4"/>'),
        ("10<sup>3</sup> H<sub>2</sub>O <custom-tag>a</custom-tag>", "10³ H₂O a"),
        ("<script>a < b</script><style>p {}</style><!-- c -->notes.md", "notes.md"),
    ],
)
def test_html(html, markdown):
    parsed = parse_html(html)
    assert (to_markdown(parsed.blocks), parsed.warnings) == (markdown, [])


def test_the_title_is_front_matter():
    parsed = parse_html("<!DOCTYPE html><html><head><title>Seeds &amp; soil</title></head><body>a</body></html>")
    assert (parsed.front_matter, to_markdown(parsed.blocks)) == ({"title": "Seeds & soil"}, "a")


def test_omitted_end_tags_do_not_nest():
    assert len(parse_html("<p>a" * 300 + "<ul>" + "<li>b" * 300).blocks) == 600


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<table><tr><td><font>a<tr><td><font>b</table>", "||\n|-|\n|a|\n|b|"),
        ("<ul><li><b>a<li><div>b<li>c</ul>d", "- **a**\n- b\n- c\n\nd"),
        ("<b><p>a</p><p>b</p></b>", "**a**\n\n**b**"),
        ("<h1><p>a</p></h1>", "# a"),
        ("<tr><td>a<td>b", "|||\n|-|-|\n|a|b|"),
        ("x<y and z", "x<y and z"),
    ],
)
def test_sloppy_html_that_other_parsers_misread(html, markdown):
    assert to_markdown(parse_html(html).blocks) == markdown


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<b>a.</b>b", "<b>a.</b>b"),
        ("a <b> b </b>", "a **b**"),
        ("<pre>```\na</pre>", "````\n```\na\n````"),
        ("<pre><div>a</div>\n<div>b<br>c</div></pre>", "```\na\nb\nc\n```"),
        ("<p><span>&nbsp;</span></p><p>a</p>", "a"),
    ],
)
def test_what_markdownify_alone_would_get_wrong(html, markdown):
    assert to_markdown(parse_html(html).blocks) == markdown


def test_a_long_link_around_much_text_is_refused():
    with pytest.raises(InvalidInput, match="too much styled text"):
        parse_html(f'<a href="https://a.com/{"a" * 100_000}">' + "a<br>" * 200)
