"""The action reference in the docs: `python -m notion_tasks_mcp.actions.reference`."""

from notion_tasks_mcp.actions.registry import all_actions
from notion_tasks_mcp.calls.declaration import Action
from notion_tasks_mcp.calls.describe import describe_action, example, signature

INTRODUCTION = """\
# Actions

<!-- Written by `make reference` from the declarations in notion_tasks_mcp/actions/. -->

Send a read to `notion_read` and a write to `notion_write`, as `{"action": "getPage", "params": {"page": "Plan"}}`.
`notion_describe` gives a model the text below, for the actions that it names. A `batch` sent to `notion_read` runs up
to ten reads together; one that fails leaves the replies of the others.

A page, row or database is named by its id, any Notion URL, its exact title (case ignored) or a `Parent/Child` path.
Several matches are an error that lists them. Where a title has [too many hits to check](performance.md#names), a write
is refused with the candidates, and a read says which page it took. Notion's search can also miss a page without saying
so: only an id is certain. `collection://ID`, `view://ID` and `user://ID` are understood, also in double braces. A
linked database stands for all the rows of its original, if Notion tells which that is; its view's address applies the
view's filter.

People go by name, e-mail, id or `me`; `me` needs a token that belongs to a person.
Obvious spellings such as `pageId` or `content` are accepted, and any other unknown key is an error.
"""


def reference() -> str:
    parts = [INTRODUCTION]
    for title, writes in (("Reading", False), ("Writing", True)):
        parts += [f"## {title}\n", *(_entry(action) for action in all_actions() if action.writes == writes)]
    return "\n".join(parts)


def _entry(action: Action) -> str:
    arguments = describe_action(action).partition(action.doc)[2].rpartition("Example: ")[0].strip()
    prose = "\n\n".join(filter(None, [action.doc, arguments])).replace("<", "\\<").replace("*", "\\*")
    return f"### {action.name}\n\n`{signature(action)}`\n\n{prose}\n\n```json\n{example(action)}\n```\n"


if __name__ == "__main__":
    print(reference(), end="")
