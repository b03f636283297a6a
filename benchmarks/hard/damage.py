"""Whether anything changed that a request did not touch."""

from collections import Counter

from benchmarks.hard.matching import edited
from benchmarks.hard.outline import read
from benchmarks.hard.request import Request
from benchmarks.hard.site import Relation
from benchmarks.hard.workspace import Workspace
from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.notation import Json
from benchmarks.suite.tasks.outcome import Outcome, parent_of


def damage(request: Request, workspace: Workspace, outcome: Outcome) -> str | None:
    before, after = (_essence(request, workspace, outcome, snapshot) for snapshot in (outcome.before, outcome.after))
    return _allowance(request, workspace).damage(Outcome(before, after, "")) or _loss(request, workspace, outcome)


def _allowance(request: Request, workspace: Workspace) -> Goal:
    ids = workspace.ids
    gains = [
        *((ids | workspace.sources)[page.parent] for page in request.pages),
        *(ids[database.parent] for database in request.databases),
        *(ids[view.linked_on] for view in request.views if view.linked_on),
        *(ids[key] for key in request.comments),
    ]
    return Goal(
        request.prompt,
        bodies={ids[key]: () for key in request.edits},
        values={ids[key]: values for key, values in request.cells.items()},
        creates=Counter(gains),
        moves={ids[key]: ids[to] for key, to in request.moves.items()},
        trashes=[ids[key] for key in request.trashes],
        columns={workspace.sources[name]: list(columns) for name, columns in request.columns.items()},
    )


def _essence(request: Request, workspace: Workspace, outcome: Outcome, snapshot: Json) -> Json:
    """Without the views that are asked about, and without cells that only follow from other changes."""
    views = {*request.dropped_views, *(view.name for view in request.views if not view.linked_on)}
    following = {
        source_id: _following(request, workspace, outcome, name) for name, source_id in workspace.sources.items()
    }
    kept = {}
    for item_id, item in snapshot.items():
        if item["object"] == "page" and (source_id := parent_of(item)) in following:
            cells = item["properties"].items()
            kept[item_id] = item | {
                "properties": {name: cell for name, cell in cells if name not in following[source_id]}
            }
        elif item["object"] != "view" or item["name"] not in views:
            kept[item_id] = item
    return kept


def _following(request: Request, workspace: Workspace, outcome: Outcome, database: str) -> set[str]:
    """Computed columns, the far sides of relations, and columns that were asked to come or go."""
    source_id = workspace.sources[database]
    old, new = (snapshot.get(source_id, {}).get("properties", {}) for snapshot in (outcome.before, outcome.after))
    columns = [column for other in request.site.databases.values() for column in other.schema.values()]
    return {
        *(name for name, column in old.items() if column["type"] in ("formula", "rollup")),
        *(column.back for column in columns if isinstance(column, Relation) and column.target == database),
        *(name for name in request.columns.get(database, ()) if (name in old) != (name in new)),
    }


def _loss(request: Request, workspace: Workspace, outcome: Outcome) -> str | None:
    for key, edits in request.edits.items():
        before, after = (Counter(map(str.strip, read(s, workspace.ids[key]))) for s in (outcome.before, outcome.after))
        if (before & Counter(map(str.strip, edited(request.site.pages[key], edits)))) - after:
            return f'"{key}" lost content that was to stay'
    return None
