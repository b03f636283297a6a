"""The steps of a plan. Each is one request or one change of a file, and also holds its read-back and its inverse.

The journal stores steps by class and field name, so those names are part of its format.
"""

from typing import get_args

from notion_tasks_mcp.changes.steps.base import Bound, ObjectStep
from notion_tasks_mcp.changes.steps.blocks import START, Append, RemoveBlock, UpdateBlock
from notion_tasks_mcp.changes.steps.comments import DeleteComment, EditComment
from notion_tasks_mcp.changes.steps.create import Create
from notion_tasks_mcp.changes.steps.files import LocalStep, MoveFile, SaveState, WriteFile
from notion_tasks_mcp.changes.steps.learning import LearnChildIds, LearnPropertyIds
from notion_tasks_mcp.changes.steps.linked_view import AddLinkedView
from notion_tasks_mcp.changes.steps.move import Move
from notion_tasks_mcp.changes.steps.options import ChangeOptions, SwapInRow, SwapInView
from notion_tasks_mcp.changes.steps.order import BringBack, CheckOrder, SetAside
from notion_tasks_mcp.changes.steps.trash import Restore, Trash
from notion_tasks_mcp.changes.steps.update import Update
from notion_tasks_mcp.changes.steps.upsert import Upsert

__all__ = [
    "START",
    "STEP_TYPES",
    "AddLinkedView",
    "Append",
    "Bound",
    "BringBack",
    "ChangeOptions",
    "CheckOrder",
    "Create",
    "DeleteComment",
    "EditComment",
    "LearnChildIds",
    "LearnPropertyIds",
    "LocalStep",
    "Move",
    "MoveFile",
    "ObjectStep",
    "RemoveBlock",
    "Restore",
    "SaveState",
    "SetAside",
    "Step",
    "SwapInRow",
    "SwapInView",
    "Trash",
    "Update",
    "UpdateBlock",
    "Upsert",
    "WriteFile",
]

Step = (
    Create
    | Update
    | Upsert
    | ChangeOptions
    | SwapInRow
    | SwapInView
    | Trash
    | Restore
    | Move
    | EditComment
    | DeleteComment
    | Append
    | AddLinkedView
    | UpdateBlock
    | RemoveBlock
    | SetAside
    | BringBack
    | CheckOrder
    | LearnChildIds
    | LearnPropertyIds
    | WriteFile
    | MoveFile
    | SaveState
)
STEP_TYPES: dict[str, type[Step]] = {kind.__name__: kind for kind in get_args(Step)}
