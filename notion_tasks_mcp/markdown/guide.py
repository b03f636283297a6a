"""The `markdown` topic of `notion_describe`."""

GUIDE = """\
CommonMark and GFM (tables, `- [ ]` to-dos, ~~strike~~, fences), headings # to ####, $x^2$ and $$ blocks. \
A blank line separates blocks; <br> breaks a line, in cells too. Indent under a list item to nest. \
Links must be absolute. A backslash keeps syntax as text.

In a tag, the first paragraph is the block's text and the rest are its children:
<callout icon="💡" color="blue_bg">Text</callout> (or > [!NOTE])
<toggle>Title

Any blocks
</toggle>
<toggle heading="h2">Title</toggle>
<columns><column ratio="0.3">Left</column><column>Right</column></columns>
<tabs><tab>Label

Content
</tab></tabs>
<p color="red">Text</p>, also <h2>, <quote>, and <p> in a list item; <p/> is an empty line
![caption](URL or local path)
<file src="URL or path">caption</file>, also video, audio, pdf; <bookmark url="…"/>, <embed url="…"/>
<table-of-contents/> <breadcrumb/> <link-to-page page="ID"/>
<synced-block>blocks</synced-block>; <synced-block source="ID"/> mirrors one
<view database="Tasks" type="board" where="Due < today()" sort="Due desc" groupBy="Status"/> is a live linked view, \
not nested; a chart: type="bar|line|donut|number" x="Status" y="sum(Cost)"
```python caption="Text"
An empty header row means no header; wrap a table in <table header-column> for row headers.

In text: <u>, <span color="red">, <mention>@Ada</mention>, <mention>Page title</mention>, \
<date start="2027-03-04" end="…"/>
Colours: gray brown orange yellow green blue purple pink red; add _bg for a background.

A line {{select Name, Due from "Tasks" where Status = 'Open'}} becomes a table of the result, or bullets for one \
column. Values in text, to-dos and loops: topic templates.

A tag with ref="…" (uploaded file, subpage, database, synced or unknown block) stands for an existing block: \
write it back to keep the block, omit it to remove it. <!--id--> marks are ignored.\
"""
