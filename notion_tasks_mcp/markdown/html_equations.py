"""Equations in HTML, found by the TeX that KaTeX, MathML and MathJax keep beside what they draw."""

import re

from bs4.element import Tag

from notion_tasks_mcp.markdown.html_tree import become, classes_of

_DRAWN = {"katex", "katex-display", "notion-text-equation-token", "mwe-math-element"}
_UNDRAWN = {"math", "arithmatex", "math-tex"}
_DELIMITED = re.compile(r"\\\((?P<inline>.*)\\\)|\\\[(?P<display>.*)\\\]", re.DOTALL)


def mark_equation(node: Tag) -> bool:
    """Turns the node into the dialect's tag if it is an equation, and says whether it was."""
    classes = classes_of(node)
    if node.name == "math" or classes & _DRAWN:
        math = node if node.name == "math" else node.find("math")
        if math is None:
            return False
        annotation = math.find("annotation", encoding="application/x-tex")
        tex = annotation.get_text() if annotation else str(math.get("alttext", ""))
        is_display = "katex-display" in classes or math.get("display") == "block"
        is_display = is_display and "notion-text-equation-token" not in classes
    elif classes & _UNDRAWN and (written := _DELIMITED.fullmatch(node.get_text().strip())):
        tex, is_display = written["inline"] or written["display"] or "", written["display"] is not None
    else:
        return False
    if tex.strip():
        node.clear()
        become(node, "equation" if is_display else "math", tex=tex.strip())
    return bool(tex.strip())
