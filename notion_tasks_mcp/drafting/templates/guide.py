"""The `templates` topic of `notion_describe`."""

GUIDE = """\
Write from data without reading it first. In any markdown, and {{select}} also in a title or comment:
We have {{select count(*) from "Tasks"}} tasks: the single value, also in a heading or cell
{{select Name, Due from "Tasks"}} on its own line: a table, or bullets for one column
- {{select Name from "Tasks"}} or 1. {{select …}}: an item for each row
- [ ] {{select Name, Done from "Tasks"}}: to-dos; a last, boolean column ticks them

A loop repeats the blocks or table rows between two lines of their own, and can nest:
{{for select Name, Owner, Due from "Projects"}}
## {{Name}} ({{Owner}})
<mention url="page://{{id}}"/> is due <date start="{{Due}}"/>
- [ ] {{select Name, Done from "Tasks" where Project = :Name}}
{{end}}
{{Column}} is the row's value and {{id}} its page. In SQL write :Column or :"Due date", unquoted; \
in (:Tags) takes a list. Name computed columns with AS.

forEach on any write, batch too, makes the call once for each row (at most 200), as one change:
{"action":"createPage","params":{"forEach":"select Name from Clients","parent":"Reports",\
"title":"{{Name}} report","markdown":"{{select Name, Amount from Deals where Client = :Name}}"}}
{"action":"editPage","params":{"forEach":"select Name from Clients where Active","page":"{{id}}",\
"edits":[{"op":"append","markdown":"Reviewed for {{Name}}"}]}}
In values, "{{Tags}}" alone keeps its type. If one row fails, all are undone. dryRun shows the first rows.

A value is always text, never markdown or SQL. Nothing is filled in code, front matter or files; \\{{ is literal. \
The result is written once and does not update.\
"""
