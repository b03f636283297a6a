"""The `sql` topic of describe."""

GUIDE = """\
SQL is SQLite's. Databases are tables, by "Title" or id; properties are columns. Text goes in 'quotes'.
`where` is one such clause, and may end in ORDER BY or LIMIT; or it is Notion's filter object.

select Owner, count(*) from "Tasks" where Due < today() and Status != 'Done' group by Owner
select p.Name, sum(t.Points) from "Projects" p left join "Tasks" t on t.Project = p.id group by p.id

It behaves as Notion does:
- Text compares without case. Empty values are NULL; != and NOT keep them, and they sort last.
- Lists (multi-select, people, relation, files): =, IN and CONTAINS test membership; LIKE tests each item; \
an empty list IS NULL; len(Tags) counts items.
- GROUP BY a list groups per item, so a row can count twice; group by text(Tags) for whole combinations. \
json_each(Tags) gives a row per item, in `value`.
- People match by name, e-mail or 'me'; related rows by title or id.
- Dates are ISO. '2027-03-04' matches that whole day and '2027-03' that month. A range is start/end and compares \
by its start; date_end(Due) gives its end. Use today(), now(), date('now','-7 days'), strftime('%Y-%m', Due), \
julianday(Due).
- Checkboxes are true or false. 5/2 is 2.5. median() exists.
- Name REGEXP '^a', regexp_replace(Name, '(\\d+)', '#\\1'), regexp_extract; time('at 3pm') and parse_date read text.
- Every table also has id, url, created_time, last_edited_time, created_by and last_edited_by.
- With no ORDER BY, rows come oldest first; a view's URL gives that view's rows and order.
- The workspace: notion.pages(id, title, path, parent, database, url), notion.blocks(id, page, heading, type, text, \
checked, color, people), notion.links(page, block, target, url), notion.comments(page, block, thread, author, text). \
page, parent and target hold ids, and = also takes a title; page_title names the page. Narrow comments by page.

Counts and sums cover every row. Filters on plain properties are quick; filters on formulas and rollups read \
the whole database, 100 rows a request.
changeRows writes: update "Tasks" set Due = Due + 7, Tags = Tags + 'late' where ...; also INSERT and DELETE.
In markdown that you write, a line {{select ... from "Tasks"}} becomes a table of the result, or bullets for one column.
"""
