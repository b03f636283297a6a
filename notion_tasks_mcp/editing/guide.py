"""The text of the topic `edits`."""

GUIDE = r"""
# Edits
For editPage and copyAndModify, applied in order. Restructure with these instead of retyping.
## Targets
section: a heading's text. block: first words, id or ref. Either may be a list.
find: exact text; regex:true makes it a pattern, with \1 in markdown.
kind (callout, todo, bullet, h2, table, columns, column…), color: blocks of that type or colour.
Beside block: the nearest such block that holds it. A section narrows any of them.
Several matches need all:true or nth (-1: last). through: up to that later sibling, or "end".
## Ops
append, prepend, before, after, replace: with markdown, or file (a path under --files). delete, check, uncheck.
move, copy: with before, after or into (words, "start", "end" or {kind}); toPage?
turnInto: into a kind, keeping text and children. A section into "toggle" folds under its heading, up to any divider.
style set:{color,icon,bold,italic,underline,strikethrough,code,link,language,ratio,url,headerRow,headerColumn}.
With find, styles that text; by color, coloured text too.
wrap: into toggle, callout (markdown: its title; set?) or columns (one for each target).
sort: a list, or a table by a column; descending?; to-dos by "checked".
column: a table's column by header, with delete, move, or before/after (markdown: a cell a line, header first).
A lone <column> before or after anything in a column is a new column beside it.
## Examples
{"op":"turnInto","section":"Steps","kind":"bullet","all":true,"into":"todo"}
{"op":"style","kind":"callout","nth":1,"set":{"color":"red_bg","icon":"⚠️"}}
{"op":"wrap","section":["Pros","Cons"],"into":"columns"}
{"op":"move","block":"Dig","through":"Sow","after":"Water"}
{"op":"after","column":"Name","markdown":"Owner\nAda\nBob"}
{"op":"replace","find":"(\\d+) USD","regex":true,"markdown":"$\\1","all":true}
"""
