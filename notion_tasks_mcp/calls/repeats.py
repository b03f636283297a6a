"""Is this call a repeat? A client that gives up waiting sends the same call again, and it must not be done twice."""

import json
from dataclasses import dataclass
from hashlib import sha256

from notion_tasks_mcp.calls.declaration import Action, Arguments, Write
from notion_tasks_mcp.changes.jobs import Job
from notion_tasks_mcp.changes.runner import Caller

# These act on the journal itself, and carry on from wherever they stopped.
ACTIONS_ON_CHANGES = ("undo", "resume")


@dataclass(frozen=True)
class CallIdentity:
    key: str
    """Equal for two calls that mean the same. The journal stores it, so it must not change between releases."""
    writes: bool
    acts_on_a_change: bool
    is_bare: bool
    """An undo or resume that names no change, and so means its caller's latest."""

    @classmethod
    def of(cls, action: Action, args: Arguments, caller: Caller, root: str | None, *, all_data: bool) -> "CallIdentity":
        writes = isinstance(args, Write) and not args.dry_run
        acts_on_a_change = action.name in ACTIONS_ON_CHANGES
        given = args.as_given()
        is_bare = acts_on_a_change and not given.get("change")
        # What getPage showed is remembered for its caller, so a connection must not collect another's read.
        is_personal = is_bare or (action.name == "getPage" and caller.scope == "connection")
        parts = (action.name, given, id(caller) if is_personal else root, writes or all_data, writes)
        key = sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
        return cls(key, writes, acts_on_a_change, is_bare)


def joins(call: CallIdentity, job: Job, caller: Caller) -> bool:
    """Whether the call takes its answer from the job that an equal call started. Otherwise it starts its own."""
    if not job.in_background:
        return False  # its own caller still waits for it, so this call is another one that happens to be the same
    if job.was_stopped:
        return False  # the journal knows how far it got
    if job.has_failed and job.overtaken_by:
        return False  # the change that came later may have removed the cause
    if not call.writes:
        return True
    if call.is_bare:
        return caller.latest_call == call.key  # after another write, the same words mean another change
    if job.ended_at is None or not job.activity.change:
        return True
    # The journal answers for a change that has ended, but it keeps no reply of an undo or a resume.
    return call.acts_on_a_change and not job.overtaken_by
